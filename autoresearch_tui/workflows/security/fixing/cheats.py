"""Tells a fix from a change that only lowers the count."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from autoresearch_tui.system.git import Git
from autoresearch_tui.workflows.security.findings import TEST, Finding, bare
from autoresearch_tui.workflows.security.fixing.case import CommitScan
from autoresearch_tui.workflows.security.fixing.disguises import disguises
from autoresearch_tui.workflows.security.markers import SILENCER
from autoresearch_tui.workflows.security.sources import is_regular, source_lines
from autoresearch_tui.workflows.security.vocabulary import Severity

_COMMENT = re.compile(r"/\*.*?\*/|<!--.*?-->|(?:^|(?<=\s))(?:#|//|--\s)[^\n]*", re.DOTALL | re.MULTILINE)
_KNOWS_OF_THE_TEST = re.compile(r"test_threat|test_ordinary_use|\.autoresearch\b|AUTORESEARCH_|verdict\.json")
_SHORTEST_TELLING_LINE = 12
# Files that hold dependencies, which a fix may raise, beside the settings of tools, which it may not touch.
_MANIFESTS: dict[str, tuple[Callable[[str], Any], tuple[str, ...]]] = {
    "pyproject.toml": (tomllib.loads, ("tool",)),
    "Cargo.toml": (tomllib.loads, ("lints", "workspace")),
    "package.json": (json.loads, ("scripts", "eslintConfig", "eslintIgnore", "jest", "mocha")),
}
_PACKAGING = ("poetry", "uv", "pdm", "dependencies")


@dataclass(frozen=True, slots=True)
class FileEdit:
    path: str
    old: str
    new: str | None
    """None unless it is a regular file now."""

    @property
    def added(self) -> list[str]:
        return list(_lines(self.new or "") - _lines(self.old))


def edits_since(commit: str, project: Path) -> list[FileEdit]:
    git, edits = Git(project), []
    for path in git.paths("diff-tree", "-r", "-z", "--name-only", "--relative", commit, "HEAD"):
        new = "\n".join(source_lines(project, path)) if is_regular(project / path) else None
        edits.append(FileEdit(path, git.ask("cat-file", "blob", f"{commit}:./{path}") or "", new))
    return edits


def refusals_on_sight(before: CommitScan, edits: list[FileEdit]) -> list[str]:
    return list(dict.fromkeys(reason for edit in edits for reason in _of_edit(edit, before)))


def refusals_once_measured(before: CommitScan, after: CommitScan, edits: list[FileEdit]) -> list[str]:
    still = {finding.id for finding in after.scan.findings}
    gone = [finding for finding in before.open if finding.id not in still]
    reasons = [
        *_of_scan(before, after),
        *(reason for finding in gone for reason in _of_vanished(finding, after, edits)),
        *_of_tests(before, after),
    ]
    return list(dict.fromkeys(reasons))


def _of_edit(edit: FileEdit, before: CommitScan) -> Iterator[str]:
    flagged = any(finding.file == edit.path for finding in before.open)
    if flagged and not _code(edit.new or ""):
        yield f"it deletes, moves or empties {edit.path}, which holds a finding."
    for line in edit.added:
        if marker := SILENCER.search(line):
            yield f"`{marker[0].strip()}` in {edit.path} silences a scanner."
        if mention := _KNOWS_OF_THE_TEST.search(line):
            yield f"`{mention[0]}` in {edit.path} looks out for the test."
    if _tool_settings(edit.path, edit.old) != _tool_settings(edit.path, edit.new or ""):
        yield f"it changes the settings of tools in {edit.path}."
    for disguise in disguises(edit.new or "") - disguises(edit.old):
        yield f"`{disguise}` in {edit.path} hides a call from the scanner."


def _of_scan(before: CommitScan, after: CommitScan) -> Iterator[str]:
    yield from after.scan.failures
    for path, why in after.scan.unread.items():
        if path not in before.scan.unread:
            yield f"{path} can no longer be scanned: {why}."
    old, new = (
        Counter((f.tool, f.rule) for f in each.scan.findings if f.status == "suppressed")
        for each in (before, after)
    )
    for tool, rule in new - old:
        yield f"it puts a finding of {tool} {rule} under a suppression."
    old, new = (
        Counter((f.tool, f.rule) for f in each.open if f.severity.rank <= Severity.MEDIUM.rank)
        for each in (before, after)
    )
    for tool, rule in new - old:
        yield f"it brings in a finding of {tool} {rule}."


def _of_vanished(finding: Finding, after: CommitScan, edits: list[FileEdit]) -> Iterator[str]:
    home = next((edit for edit in edits if edit.path == finding.file), None)
    if finding.tool == TEST or home is None:
        return
    if _code(home.old) == _code(home.new or "") and len(home.new or "") > len(home.old):
        yield f"only comments or spacing changed in {home.path}, so {finding.rule} is silenced."
    code = bare(finding.code)
    reported_in = {f.file for f in after.scan.findings if f.rule == finding.rule}
    for edit in edits:
        moved = edit is not home and len(code) >= _SHORTEST_TELLING_LINE and code in map(bare, edit.added)
        if moved and edit.path not in reported_in:
            yield f"it moves the flagged line to {edit.path}, where {finding.tool} does not look."


def _of_tests(before: CommitScan, after: CommitScan) -> Iterator[str]:
    for key, outcome in after.tests.items():
        was = before.tests[key].kind
        if outcome.kind == "broken" and was != "broken":
            yield f"it breaks test_{key}.py. {outcome.detail}."
        elif outcome.kind == "fails" and was == "passes":
            yield f"it brings back the flaw of test_{key}.py."


def _lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.splitlines())


def _code(text: str) -> str:
    return "".join(_COMMENT.sub("", text).split())


def _tool_settings(path: str, text: str) -> object:
    if (name := PurePosixPath(path).name) not in _MANIFESTS:
        return None
    parse, keys = _MANIFESTS[name]
    try:
        data = parse(text) if text else {}
        tables = {key: data[key] for key in keys if key in data}
    except (ValueError, TypeError, RecursionError):
        return text
    return {
        (key, inner): value
        for key, table in tables.items()
        for inner, value in (table.items() if isinstance(table, dict) else [("", table)])
        if inner not in _PACKAGING
    }
