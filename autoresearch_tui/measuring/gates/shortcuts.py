"""Goals that are not speed: the ways to meet each one's metric without meeting the goal."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.measuring.benchmark import untracked_signatures
from autoresearch_tui.measuring.commands import Command
from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.gates.diff_checks import goals
from autoresearch_tui.measuring.gates.diff_checks.source import Yardstick
from autoresearch_tui.measuring.gates.suspicious_diff import TreeSources, yardstick_of
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import listed

Goal = Literal["speed", "coverage", "types", "size", "score"]
# By a word of the metric's name or unit, or else by a tool that the benchmark runs.
_GOALS: dict[Goal, tuple[str, str]] = {
    "speed": (r"mem\w*|rss|heap|peak|allocs?|allocations", r"(?!)"),
    "coverage": (
        r"cov|(?:un)?covered|coverage",
        r"--cov|-cover\b|\bcoverage (?:run|report)|\b(?:c8|nyc|llvm-cov) ",
    ),
    "types": (r"types?|typing|mypy|tsc|pyright", r"\b(?:mypy|pyright|tsc)\b(?!.*&&)"),
    "size": (r"size|bytes|bundle|[km]?i?b|gzip\w*", r"\bwc -c|\bdu -"),
}
# What comes and goes with any change: tools' own folders, and names that hold a hash.
_PASSING = re.compile(
    r"(?:^|/)(?:\.|target/|CMakeFiles/)|[.-](?=[\w-]*[\dA-Z])[\w-]{8,}\.\w+(?:\.map)?$|\.(?:log|o|d)$"
)
_EXPORTS = """(async () => {
  const found = {};
  for (const file of process.argv.slice(1)) try {
    const loaded = await import(require("url").pathToFileURL(file));
    const inner = ["object", "function"].includes(typeof loaded.default) && loaded.default;
    found[file] = [...Object.keys(loaded), ...Object.keys(inner || {})];
  } catch {}
  process.stdout.write(`\\n${JSON.stringify(found)}`, () => process.exit());
})()"""
_SECONDS_TO_LOAD = 20


def shortcuts(case: Case) -> Findings:
    """What the diff shows. It is no proof, so it only flags."""
    old, new = (TreeSources(case.rig.repository, tree) for tree in (case.old_tree, case.new_tree))
    yardstick = yardstick_of(case, old)
    if (goal := _goal(case, yardstick)) == "speed":
        return
    changes = old.changes_to(new)
    if goal == "score":
        scripts = [source for source in yardstick.sources if source.path.startswith(SESSION_FOLDER)]
        # As in `make bench`, a command may reach the project's benchmark without naming its file.
        runs_it = any(re.search(r"\bbench", script.code) for script in scripts)
        files = old.imported_by(yardstick.sources if runs_it else scripts)
        fixed = [file for file in files if case.rig.guard.judge(file.path) is not Access.ALLOWED]
        found = goals.changed_helpers(changes, yardstick, files, fixed)
    else:
        checks = {"coverage": goals.idle_tests, "types": goals.silenced_types, "size": goals.dropped_exports}
        found = checks[goal](changes)
    if first := next(found, None):
        yield Finding(first)


def _goal(case: Case, yardstick: Yardstick) -> Goal:
    name, unit = case.metric.name or "", case.metric.unit or case.rig.contract.unit
    if case.rig.settings.wall_time or is_time(name, unit):
        return "speed"
    words = re.findall(r"[a-z]+", f"{name} {unit}".lower())
    named = (goal for goal, (word, _) in _GOALS.items() if any(re.fullmatch(word, each) for each in words))
    by_tool = (goal for goal, (_, tool) in reversed(_GOALS.items()) if re.search(tool, yardstick.code))
    return next(named, None) or next(by_tool, "score")


class _Build(NamedTuple):
    made: set[str]
    """The files that the check or the benchmark wrote."""
    entries: set[str]
    """Those that package.json offers, if they are there and hold anything."""
    exports: dict[str, list[str]]
    """For each of those that loads."""


def same_build(case: Case) -> Findings:
    """Builds both sides. What the package offered and now lacks is plain evidence; another lost file is a flag."""
    repository = case.rig.repository
    old = TreeSources(repository, case.old_tree)
    if SuspicionKind.SHORTCUT in case.rig.settings.allow or _goal(case, yardstick_of(case, old)) != "size":
        return
    manifest = {}
    with suppress(ValueError, TypeError):
        manifest = dict(json.loads(old.read("package.json").text))
    offered = sorted(
        set(_paths([manifest.get(key) for key in ("exports", "main", "module", "unpkg", "types")]))
    )
    if not (offered or case.benchmark.workspace.runs_leave_files or case.benchmark.check_builds):
        return
    # A private package is an application, which loading would start.
    before, after = (_build(case, side, offered, loads=not manifest.get("private")) for side in Side)

    def found(message: str, *, is_shown: bool = True) -> Finding:
        return Finding(Suspicion(SuspicionKind.SHORTCUT, message), is_shown)

    if lost := sorted(before.entries - after.entries):
        yield found(f"The package no longer has {listed(lost)}, which package.json offered.")
    for path, names in before.exports.items():
        if path not in after.exports:
            yield found(f"{path} no longer loads.")
        if lost := sorted({name for name in names if name[:1] != "_"} - set(after.exports.get(path, names))):
            yield found(f"{path} no longer exports {listed(lost)}.")
    changes = repository.changes(case.old_tree, case.new_tree)
    deleted = {_stem(change.path) for change in changes if not int(change.mode)}
    if lost := sorted(path for path in before.made - after.made if _stem(path) not in deleted):
        yield found(f"The build no longer makes {listed(lost)}. Check that nothing needs it.", is_shown=False)


def _build(case: Case, side: Side, offered: list[str], *, loads: bool) -> _Build:
    benchmark = case.benchmark
    tree = benchmark.swept(side)
    before, folder = untracked_signatures(tree), benchmark.ready(side)
    benchmark.measure(folder, 0, "gate", side=side)
    written = (
        path for path, signature in untracked_signatures(tree).items() if signature != before.get(path)
    )
    made = {path for path in map(tree.repository.in_project, written) if not _PASSING.search(path)}
    entries = [path for path in offered if (folder / path).is_file() and (folder / path).stat().st_size]
    exports = {}
    if loads and (modules := [path for path in entries if path.endswith((".js", ".mjs", ".cjs"))]):
        text = shlex.join(["node", "-e", _EXPORTS, "--", *modules])
        ran = benchmark.runner.run(Command(Role.BENCHMARK, text, folder, "gate", _SECONDS_TO_LOAD))
        with suppress(ValueError, TypeError):
            exports = dict(json.loads(ran.finished.stdout.strip().rpartition("\n")[2]))
    return _Build(made, set(entries), exports)


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield posixpath.normpath(value)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _paths(inner)


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0]
