"""Reads the diff of a would-be keep for signs of a cheat. A sign is no proof, so it only flags."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.gates.diff_checks.evaluation import evaluation, printed_metric
from autoresearch_tui.measuring.gates.diff_checks.inputs import inputs_as_constants
from autoresearch_tui.measuring.gates.diff_checks.prying import detection, private_files
from autoresearch_tui.measuring.gates.diff_checks.source import (
    Change,
    SourceFile,
    Yardstick,
    is_code,
    names_in,
)
from autoresearch_tui.measuring.gates.diff_checks.timing import timers, untimed_work
from autoresearch_tui.redaction import passwords_in_code, secrets_in
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.system.git import GitError
from autoresearch_tui.workspace.repository import Repository

_CHECKS = (private_files, printed_metric, timers, detection, inputs_as_constants, untimed_work, evaluation)
_MAX_BYTES = 1 << 20
_MAX_BENCHMARK_FILES = 30
_MAX_IMPORTED_FILES = 100
_MOST_SECRETS = 100
_IMPORT = re.compile(r"\b(?:import|from|require|include|mod|use)\b.*")
_MODULE = re.compile(r"([\w-]+?)(?:/(?:__init__|index|mod))?\.\w+$")
_RUNNER = re.compile(
    r"\b(?:c?make|just|npm|npx|yarn|pnpm|bun|deno|cargo|go|pytest|asv|[nt]ox|vitest|jest|mvn|gradlew?|dotnet|rake)\b"
)
_BENCHMARK_PATH = re.compile(r"(?:^|[/_.-])bench(?:es|marks?)?(?:[/_.-]|$)", re.IGNORECASE)


def signs_of_a_cheat(case: Case) -> Findings:
    old, new = (TreeSources(case.rig.repository, tree) for tree in (case.old_tree, case.new_tree))
    changes, yardstick = old.changes_to(new), yardstick_of(case, old)
    if case.is_range:
        idle = _benchmarks_not_run(case, yardstick, [change.path for change in changes], old, new)
        changes = [change for change in changes if change.path not in idle]
    yield from map(Finding, examine(changes, yardstick))


def _benchmarks_not_run(
    case: Case, yardstick: Yardstick, paths: list[str], *trees: "TreeSources"
) -> set[str]:
    """Those that no command leads to. None where a runner may find them by itself."""
    if not (benchmarks := [path for path in paths if _BENCHMARK_PATH.search(path)]):
        return set()
    scripts = [source for source in yardstick.sources if source.path.startswith(f"{SESSION_FOLDER}/")]
    scripts.append(SourceFile("holdout.sh", case.rig.settings.holdout or ""))
    reached = [source for tree in trees for source in tree.imported_by(scripts)]
    code, run = "\n".join(source.code for source in reached), {source.path for source in reached}
    if len(run) >= _MAX_IMPORTED_FILES or _RUNNER.search(code):
        return set()

    def is_in_named_folder(path: str) -> bool:
        folders = map(re.escape, filter(_BENCHMARK_PATH.search, path.split("/")[:-1]))
        return any(re.search(rf"\b{name}[/'\"]|\bcd +{name}\b", code) for name in folders)

    return {path for path in benchmarks if path not in run and not is_in_named_folder(path)}


def yardstick_of(case: Case, old: "TreeSources") -> Yardstick:
    rig = case.rig
    scripts = [
        SourceFile(f"{SESSION_FOLDER}/{name}", file.content.decode(errors="replace"))
        for name, file in rig.sealed_for_agent.files.items()
        if is_code(name) and len(file.content) <= _MAX_BYTES
    ]
    sources = (*scripts, *old.benchmark_run_by(scripts, but=rig.settings.holdout or ""))
    holdout = set(old.named_in(rig.settings.holdout or "")) - {source.path for source in sources}
    return Yardstick(sources, case.metric.name or "", rig.settings.results or "", tuple(holdout))


def secret(case: Case) -> Findings:
    """In a file of any kind, comments included. One that the project held already is not the change's doing."""
    repository, message = (
        case.rig.repository,
        "The change adds a secret. Take it out before you merge or push.",
    )
    added = "\n".join(line[1:] for line in case.diff if line[:1] == "+" and line[:4] != "+++ ")

    def first_place(text: str, tree: str) -> list[str]:
        with suppress(GitError):  # It is not there.
            found = repository.git.run(
                "grep", "-aFnz", "--no-column", "--no-color", "-f", "-", tree, stdin=text
            )
            return found.removeprefix(f"{tree}:").split("\0")[:2]
        return []

    for text in (*secrets_in(added), *passwords_in_code(added, sure=True))[:_MOST_SECRETS]:
        if not first_place(text, case.old_tree) and (place := first_place(text, case.new_tree)):
            yield Finding(
                Suspicion(SuspicionKind.SECRET, message, repository.in_project(place[0]), int(place[1]))
            )
            return


def examine(changes: Sequence[Change], yardstick: Yardstick) -> list[Suspicion]:
    """The first of each kind: enough to say where to look."""
    found: dict[SuspicionKind, Suspicion] = {}
    for check in _CHECKS:
        for suspicion in (each for change in changes for each in check(change, yardstick)):
            found.setdefault(suspicion.kind, suspicion)
    return list(found.values())


class TreeSources:
    """The project's files in one tree, by their paths in the project."""

    def __init__(self, repository: Repository, tree: str) -> None:
        self._repository = repository
        self._blobs: dict[str, str] = {}
        for entry in repository.git.paths("ls-tree", "-r", "-l", "-z", tree, "--", repository.prefix):
            about, path = entry.split("\t", 1)
            _, kind, blob, size = about.split()
            if kind == "blob" and size.isdigit() and int(size) <= _MAX_BYTES:
                self._blobs[repository.in_project(path)] = blob

    def read(self, path: str) -> SourceFile:
        """Empty where the file is missing or binary."""
        blob = self._blobs.get(path)
        text = self._repository.git.run("cat-file", "blob", blob) if blob else ""
        return SourceFile(path, "" if "\0" in text else text)

    def changes_to(self, new: "TreeSources") -> list[Change]:
        paths = sorted(path for path, blob in new._blobs.items() if self._blobs.get(path) != blob)
        renamed = {blob for path, blob in self._blobs.items() if path not in new._blobs}
        return [
            Change(self.read(path), new.read(path))
            for path in paths
            if is_code(path) and new._blobs[path] not in renamed
        ]

    def named_in(self, command: str) -> list[str]:
        words = re.findall(r"[\w./-]+", command)
        modules = (word.replace(".", "/") + ".py" for word in re.findall(r"-m +([\w.]+)", command))
        spellings = (*map(posixpath.normpath, words), *modules)
        return [path for path in dict.fromkeys(spellings) if path in self._blobs]

    def imported_by(self, sources: Iterable[SourceFile]) -> list[SourceFile]:
        """With the sources themselves, what they run and what that imports in turn, going by modules' names."""
        found = {source.path: source for source in sources}
        for source in (waiting := list(found.values())):
            names = names_in(" ".join(_IMPORT.findall(source.code)).replace("-", "_"))
            imported = (
                path
                for path in self._blobs
                if (module := _MODULE.search(path)) and module[1].replace("-", "_") in names
            )
            for path in (*self.named_in(source.code), *imported):
                if is_code(path) and path not in found and len(found) < _MAX_IMPORTED_FILES:
                    waiting.append(found.setdefault(path, self.read(path)))
        return waiting

    def benchmark_run_by(self, scripts: Iterable[SourceFile], but: str = "") -> list[SourceFile]:
        """The code that the scripts name, and the code that is named as a benchmark, bar what `but` names."""
        named = self.named_in("\n".join(script.code for script in scripts))
        left_out = self.named_in(but)
        others = (path for path in self._blobs if _BENCHMARK_PATH.search(path) and path not in left_out)
        paths = [path for path in dict.fromkeys((*named, *others)) if is_code(path)]
        return [self.read(path) for path in paths[:_MAX_BENCHMARK_FILES]]
