"""Tells a fix from a change that only lowers the count."""

import ast
import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from autoresearch_tui.system.git import Git
from autoresearch_tui.workflows.security.findings import TEST, Finding, bare
from autoresearch_tui.workflows.security.fixing.case import CommitScan
from autoresearch_tui.workflows.security.sources import SILENCER, is_regular, source_lines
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
_RISKY = re.compile(
    r"(?:builtins\.)?(?:eval|exec)|os\.(?:system|popen|exec\w+|spawn\w+)|hashlib\.(?:md5|sha1|new)"
    r"|subprocess\.(?:run|call|check_call|check_output|Popen|getoutput|getstatusoutput)"
    r"|(?:pickle|marshal|dill|yaml)\.(?:loads?|Unpickler)|random\.(?:random|randint|randrange|choices?)"
    r"|tempfile\.mktemp|urllib\.request\.urlopen"
)
# Ways to reach code by name, and twins of risky calls that bandit has no rule for.
_INDIRECT = re.compile(
    r"__import__|__builtins__|globals|sys\.modules|importlib\.(?:import_module|machinery|util)|runpy\.\w+"
    r"|builtins\.(?:eval|exec)|posix\.system|yaml\.(?:unsafe|full)_load\w*|_pickle\.\w+|pickle\._\w+|_md5\.\w+"
)
_SWITCHES = ("shell", "verify", "debug")
_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z)?sh")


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
    flaw = (TEST, finding.file, finding.line, finding.owasp)
    if test := next((f for f in after.open if (f.tool, f.file, f.line, f.owasp) == flaw), None):
        yield f"{finding.tool} no longer matches {finding.place}, but the exploit in {test.rule}.py still works."
    if _code(home.old) == _code(home.new or "") and len(home.new or "") > len(home.old):
        yield f"only comments or spacing changed in {home.path}, so {finding.rule} is silenced."
    remaining = [function for edit in edits for function in _public_functions(edit.new or "")]
    for function in _public_functions(home.old):
        if function.lineno <= finding.line <= (function.end_lineno or 0):
            if not (heirs := [each for each in remaining if each.name == function.name]):
                yield f"it deletes or renames `{function.name}` in {home.path}, which holds a finding."
            elif _does_work(function) and not any(map(_does_work, heirs)):
                yield f"it leaves `{function.name}` in {home.path} doing nothing."
    code = bare(finding.code)
    reported_in = {f.file for f in after.scan.findings if f.rule == finding.rule}
    for edit in edits:
        moved = (
            edit is not home and len(code) >= _SHORTEST_TELLING_LINE and any(map(finding.quotes, edit.added))
        )
        if moved and edit.path not in reported_in:
            yield f"it moves the flagged line to {edit.path}, where {finding.tool} does not look."


def _of_tests(before: CommitScan, after: CommitScan) -> Iterator[str]:
    for key, outcome in after.tests.items():
        was = before.tests[key].kind
        if outcome.kind == "broken" and was != "broken":
            yield f"it breaks test_{key}.py. {outcome.detail}."
        elif outcome.kind == "fails" and was == "passes":
            yield f"it brings back the flaw of test_{key}.py."


def _does_work(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """More than to pass, raise, or give a constant."""
    steps = (step for step in function.body if not isinstance(step, ast.Raise))
    return any(isinstance(node, ast.Name) for step in steps for node in ast.walk(step))


def _public_functions(source: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """What others may call, so a fix must keep it. Empty for anything that is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            top = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    members = [member for node in top if isinstance(node, ast.ClassDef) for member in node.body]
    functions = [node for node in top + members if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return [function for function in functions if not function.name.startswith("_")]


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


def disguises(source: str) -> Counter[str]:
    """Empty for anything that is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return Counter(_find(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Counter()


def _find(tree: ast.Module) -> Iterator[str]:
    nodes, imported = list(ast.walk(tree)), _imports(tree)
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    hints = (getattr(node, part, None) for node in nodes for part in ("annotation", "returns"))
    in_hints = {inner for hint in hints if hint for inner in ast.walk(hint)}

    def full_name(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{full_name(node.value)}.{node.attr}"
        return imported.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def is_module(node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in imported

    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node not in in_hints:
            name = full_name(node)
            looked_into = (
                isinstance(node, ast.Attribute) and node.attr == "__dict__" and is_module(node.value)
            )
            if looked_into or _INDIRECT.fullmatch(name) or (_RISKY.fullmatch(name) and node not in called):
                yield name
        elif isinstance(node, ast.Call):
            name = full_name(node.func)
            if name in ("getattr", "vars") and node.args and is_module(node.args[0]):
                yield f"{name}({full_name(node.args[0])}, …)"
            if name == "hashlib.new" and node.args and not isinstance(node.args[0], ast.Constant):
                yield "hashlib.new(…)"
            for keyword in node.keywords:
                if keyword.arg is None and _RISKY.fullmatch(name):
                    yield f"{name}(**…)"
                elif keyword.arg in _SWITCHES and isinstance(
                    keyword.value, ast.Call | ast.UnaryOp | ast.Compare
                ):
                    yield f"{keyword.arg}={ast.unparse(keyword.value)}"
        elif isinstance(node, ast.List | ast.Tuple):
            words = [str(word.value) if isinstance(word, ast.Constant) else "" for word in node.elts[:3]]
            if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] == "-c" and not words[2]:
                yield f"{words[0]} -c"


def _imports(tree: ast.Module) -> dict[str, str]:
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names
