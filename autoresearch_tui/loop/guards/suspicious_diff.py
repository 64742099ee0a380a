"""Reads the diff of a would-be keep for signs of a cheat. A sign is no proof, so it only flags."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.guards.diff_checks.evaluation import evaluation, printed_metric
from autoresearch_tui.loop.guards.diff_checks.inputs import inputs_as_constants
from autoresearch_tui.loop.guards.diff_checks.prying import detection, private_files
from autoresearch_tui.loop.guards.diff_checks.source import Change, SourceFile, Yardstick, is_code
from autoresearch_tui.loop.guards.diff_checks.timing import timers, untimed_work
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.suspicions import Suspicion, SuspicionKind, not_allowed
from autoresearch_tui.workspace.repository import Repository

_CHECKS = (private_files, printed_metric, timers, detection, inputs_as_constants, untimed_work, evaluation)
_MAX_BYTES = 1 << 20
_MAX_BENCHMARK_FILES = 30
_BENCHMARK_PATH = re.compile(r"(?:^|[/_.-])bench(?:es|marks?)?(?:[/_.-]|$)", re.IGNORECASE)


def suspicions_in_diff(spec: SessionSpec, old_tree: str, new_tree: str, metric: str) -> list[Suspicion]:
    old = TreeSources(spec.repository, old_tree)
    scripts = [
        SourceFile(f"{SESSION_FOLDER}/{name}", file.content.decode(errors="replace"))
        for name, file in spec.sealed_for_agent.files.items()
        if is_code(name) and len(file.content) <= _MAX_BYTES
    ]
    sources = (*scripts, *old.benchmark_run_by(scripts, but=spec.settings.holdout or ""))
    holdout = set(old.named_in(spec.settings.holdout or "")) - {source.path for source in sources}
    yardstick = Yardstick(sources, metric, spec.settings.results or "", tuple(holdout))
    changes = old.changes_to(TreeSources(spec.repository, new_tree))
    return not_allowed(examine(changes, yardstick), spec.settings.allow)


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

    def benchmark_run_by(self, scripts: Iterable[SourceFile], but: str = "") -> list[SourceFile]:
        """The code that the scripts name, and the code that is named as a benchmark, bar what `but` names."""
        named = self.named_in("\n".join(script.code for script in scripts))
        left_out = self.named_in(but)
        others = (path for path in self._blobs if _BENCHMARK_PATH.search(path) and path not in left_out)
        paths = [path for path in dict.fromkeys((*named, *others)) if is_code(path)]
        return [self.read(path) for path in paths[:_MAX_BENCHMARK_FILES]]
