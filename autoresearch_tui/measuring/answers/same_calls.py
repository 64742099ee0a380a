"""Compares the answers to calls into the scope, in Python and JavaScript. See docs/reference/verdicts.md."""

import difflib
import json
import os
import re
import shlex
import shutil
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePosixPath
from types import CodeType

from pydantic import BaseModel

from autoresearch_tui.callbacks import never
from autoresearch_tui.contract.paths import Access
from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.measuring.answers.calls import Input
from autoresearch_tui.measuring.answers.comparison import Comparison
from autoresearch_tui.measuring.answers.recording import Run, Runtime, record
from autoresearch_tui.measuring.answers.replay import Line, Probe
from autoresearch_tui.measuring.answers.search import Search
from autoresearch_tui.measuring.commands import Command
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.phases import Phase
from autoresearch_tui.redaction import secrets_in
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workspace.repository import digest

_LANGUAGES = {"python": re.compile(r"\.py$"), "node": re.compile(r"(?<!\.d)\.[cm]?[jt]sx?$")}
_CALLER = re.compile(
    r"(^|/)(tests?|specs?|__tests__|bench(marks?)?|\.autoresearch)/"
    r"|(^|[/_.-])(tests?|spec|bench(marks?)?|conftest)([_.-][^/]*)?\.\w+$"
)
_NO_CODE = re.compile(r"\s*(//|/\*|\*|[\])};,\s]*$|(export )?(type|interface) )")
_BUILT = (".py", ".so", ".js", ".cjs", ".mjs", ".node", ".wasm")
_CURE = "Give `--answers` a command that prints the answers."
_LARGEST_FILE = 2_000_000
_RECORDING_SECONDS = 60
_STORED = 50


@dataclass(frozen=True)
class Change:
    ready: Callable[[Side], Path]
    """The folder that holds this side's code, until the other side is asked for."""
    files: Mapping[Side, Mapping[str, str]]
    """Those that git knows, each with a hash of its content."""
    in_scope: Callable[[str], bool]
    commands: Sequence[str]
    """The check and the benchmark."""
    run: Run
    store: Path
    """The file for the recorded calls, and the inputs that once differed."""
    seconds: float = 8.0
    """Of CPU time for each side, unless a busy machine makes that too long. Recording and shrinking come on top."""
    cancelled: Callable[[], bool] = never
    owner: str = ""

    @property
    def changed(self) -> list[str]:
        old, new = self.files[Side.BEST], self.files[Side.CANDIDATE]
        paths = (path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
        return sorted(path for path in paths if _is_code(path) and not _CALLER.search(path))

    def levels(self, side: Side) -> dict[str, int]:
        files = filter(_is_code, self.files[side])
        return {path: 0 if _CALLER.search(path) else 1 + self.in_scope(path) for path in files}


class _Store(BaseModel):
    key: str = ""
    runtimes: dict[str, Runtime] = {}
    differed: dict[str, list[Input]] = {}


def same_calls(case: Case) -> Comparison:
    benchmark, trees = case.benchmark, (case.old_tree, case.new_tree)
    tried, benchmark.tried_calls = benchmark.tried_calls, {}
    if case.verdict and trees in tried:  # The diff seeds the search, so it would ask the same again.
        return tried[trees]
    comparison = compare_calls(change_of(case))
    benchmark.listener.raise_if_cancelled()
    if not case.measured and comparison.inputs and not comparison.difference:
        benchmark.tried_calls[trees] = comparison
    return comparison


def change_of(case: Case) -> Change:
    rig, benchmark, repository = case.rig, case.benchmark, case.rig.repository
    name = f"{SESSION_FOLDER}/{rig.files.benchmark.name}"

    def files(tree: str) -> dict[str, str]:
        listing = repository.git.paths("ls-tree", "-rz", tree, "--", repository.prefix)
        entries = (each.split("\t", 1) for each in listing)
        return {repository.in_project(path): about for about, path in entries}

    def run(folder: Path, script: str, env: Mapping[str, str]) -> None:
        benchmark.listener.enter(Phase.EXAMINING, "recording calls")
        text, env = shlex.join(["bash", "-c", script, name]), {"AUTORESEARCH_SEED": "1", **env}
        benchmark.runner.run(Command(Role.BENCHMARK, text, folder, "calls", _RECORDING_SECONDS, env=env))

    # The script runs as its own file, unless it would overwrite the variables that load our probes.
    script = rig.script if re.search("PYTHONPATH=|NODE_OPTIONS=", rig.script) else f"bash {name} # {rig.seal}"
    return Change(
        benchmark.ready,
        {Side.BEST: files(case.old_tree), Side.CANDIDATE: files(case.new_tree)},
        lambda path: rig.guard.judge(path) is Access.ALLOWED,
        [*filter(None, [rig.settings.check]), script],
        run,
        repository.private_folder / "calls.json",
        cancelled=benchmark.listener.cancelled,
        owner=rig.owner,
    )


def compare_calls(change: Change) -> Comparison:
    if not change.changed:
        return Comparison()
    store, files = _Store(), change.files[Side.BEST]
    with suppress(OSError, ValueError):
        store = _Store(**json.loads(change.store.read_bytes()))
    levels = change.levels(Side.BEST)
    # The calls stay the same while their callers do, and the names that they use.
    key = digest(change.commands, sorted((path, files[path]) for path in levels if levels[path] < 2))
    for is_new in (store.key != key, True):
        if is_new:
            store.key, store.runtimes = (
                key,
                record(change.ready(Side.BEST), change.commands, change.run, levels),
            )
        searches, changed, is_seen = _search(change, store) if store.runtimes else ({}, set(), False)
        if is_new or not any(search.is_outdated for search in searches.values()):
            break
    for language, search in searches.items():
        if search.found and not search.found[1].doubt:
            earlier = [each for each in store.differed.get(language, []) if each != search.found[0]]
            store.differed[language], is_new = [search.found[0], *earlier][:_STORED], True
    # Redacted calls would not replay, so those that hold a secret are recorded each time.
    if is_new and not change.cancelled() and not secrets_in(stored := json.dumps(store.model_dump())):
        write_atomically(change.store, stored.encode(), 0o600)
    return _summary(list(searches.values()), changed, is_seen=is_seen)


def _search(change: Change, store: _Store) -> tuple[dict[str, Search], set[Line], bool]:
    """With the changed lines, and whether it could be seen which were reached."""
    modules = {module for runtime in store.runtimes.values() for module in runtime.modules}
    built = {module for module in modules if module not in change.files[Side.BEST]}
    searches, changed = {}, set()
    is_seen = all(path.endswith((".py", "js")) for path in change.changed)  # Compiling moves the lines.
    with tempfile.TemporaryDirectory(prefix="autoresearch-calls-", ignore_cleanup_errors=True) as name:
        copies = [Path(name).resolve() / side for side in ("old", "new")]
        for side, copy in zip((Side.BEST, Side.CANDIDATE), copies, strict=True):
            folder = change.ready(side).resolve()
            for command in change.commands if built else ():
                change.run(folder, command, {})
            _copy(folder, copy, change.files[side], built)
        for copy in copies:
            _link_packages(folder, copy)
        for language in _LANGUAGES:
            lines, diff = _changes(change.changed, copies, language)
            changed |= lines
            if diff and (runtime := store.runtimes.get(language)):
                old, new = (Probe(language, runtime, copy, change.cancelled, change.owner) for copy in copies)
                search = searches[language] = Search(old, new, lines, diff)
                search.run(store.differed.get(language, []), change.seconds / len(store.runtimes))
                is_seen &= new.sees_lines and bool(search.reached or not built)
    return searches, changed, is_seen


def _copy(folder: Path, copy: Path, tracked: Collection[str], built: Collection[str]) -> None:
    """The code and its small files. The two sides may take turns in one folder, and it may be the user's own."""
    places = {folder / PurePosixPath(path).parent for path in tracked}
    tops = {folder / PurePosixPath(path).parts[0] for path in built}
    beside = [each for place in places for each in place.glob("*")] + [
        each for top in tops for each in top.rglob("*")
    ]
    copy.mkdir()
    for path in set(beside):
        name = path.relative_to(folder).as_posix()
        with suppress(OSError):
            if path.suffix in _BUILT or (name in tracked and path.lstat().st_size < _LARGEST_FILE):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy / name, follow_symlinks=False)


def _link_packages(folder: Path, copy: Path) -> None:
    """A project in a larger repository may have its Node packages further up."""
    found = [each / "node_modules" for each in (folder, *folder.parents)]
    for path in [*found, *(each.parent for each in folder.glob("*/pyvenv.cfg"))]:
        link = (copy if path.parent == folder else copy.parent) / path.name
        if path.is_dir() and not os.path.lexists(link):
            link.symlink_to(path.resolve())


def _summary(searches: list[Search], changed: set[Line], *, is_seen: bool) -> Comparison:
    inputs, others = sum(each.compared for each in searches), sum(each.not_comparable for each in searches)
    found = min((each.found[1] for each in searches if each.found), key=lambda each: each.doubt, default=None)
    if not searches:
        return Comparison(
            limit=f"No call into the scope was recorded from the check or the benchmark. {_CURE}"
        )
    if not inputs and not found:
        trouble = one_line(next(filter(None, (each.trouble for each in searches)), ""), 150)
        why = f"could not be replayed ({trouble})" if trouble else "gave no answer that can be compared"
        return Comparison(limit=f"The recorded calls {why}. {_CURE}")
    missed = changed.difference(*(each.reached for each in searches))
    limits = [f"The answers to {counted(others, 'more input')} could not be compared."] * bool(others)
    limits += ["Which lines they reached could not be seen."] * (not is_seen)
    return Comparison(
        inputs,
        changed_lines=len(changed),
        lines_reached=len(changed - missed) if is_seen else None,
        not_reached=list(_ranges(changed, missed)) if is_seen else (),
        difference=found,
        limit=" ".join(limits),
    )


def _ranges(changed: set[Line], missed: set[Line]) -> Iterator[str]:
    for (path, is_missed), lines in groupby(sorted(changed), lambda line: (line[0], line in missed)):
        first, *rest = (number for _, number in lines)
        if is_missed:
            yield f"{path}:{first}" + (f"-{rest[-1]}" if rest else "")


def _is_code(path: str) -> bool:
    return any(pattern.search(path) for pattern in _LANGUAGES.values())


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _changes(paths: Iterable[str], folders: Sequence[Path], language: str) -> tuple[set[Line], str]:
    """The changed lines that can run, and the text in and around the changes. A removal counts as its next line."""
    lines, text = set(), []
    for path in paths:
        if _LANGUAGES[language].search(path):
            old, new = (_text(folder / path).split("\n") for folder in folders)
            can_run = _can_run(new, language)
            for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(4):
                for kind, a, b, c, d in group:
                    text += old[a:b] + new[c:d]
                    if kind != "equal":
                        lines |= {(path, n) for n in range(c + 1, max(d, c + 1) + 1) if n in can_run}
    return lines, "\n".join(text)


def _can_run(lines: list[str], language: str) -> set[int]:
    def of(code: CodeType) -> Iterator[int]:
        yield from (line for _, _, line in code.co_lines() if line)
        for inner in code.co_consts:
            yield from of(inner) if isinstance(inner, CodeType) else ()

    if language == "python":
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return set(of(compile("\n".join(lines), "", "exec", dont_inherit=True)))
    return {n for n, line in enumerate(lines, 1) if not _NO_CODE.match(line) and line.lstrip()[0] != "#"}
