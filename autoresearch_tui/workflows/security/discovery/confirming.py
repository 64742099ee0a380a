"""Decides what an agent's test proves."""

import ast
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workflows.security.findings import TEST, Finding
from autoresearch_tui.workflows.security.harness import ORDINARY, THREAT
from autoresearch_tui.workflows.security.sources import is_session_file, source_lines
from autoresearch_tui.workflows.security.testing import REPEATS, TestRun
from autoresearch_tui.workflows.security.threats import Threat
from autoresearch_tui.workspace.tree import Tree

_NONSENSE = b")( broken on purpose, to see whether the test notices\n"


class Unconfirmed(Exception):
    """The test shows neither a flaw nor a defence."""


@dataclass(frozen=True, slots=True)
class Claim:
    title: str
    file: str
    line: int
    remedy: str


def confirm(
    threat: Threat, source: str, fresh_tree: Callable[[], Tree], run: Callable[[str, Tree], TestRun]
) -> Finding | None:
    """None if the code withstands the test."""
    claim, tree = _claim(source), fresh_tree()
    lines = source_lines(tree.project, claim.file)
    is_committed = tree.git.run("ls-files", "--", tree.repository.from_root(claim.file)) if lines else ""
    if not is_committed or is_session_file(claim.file) or not 0 < claim.line <= len(lines):
        raise Unconfirmed(f"LOCATION {one_line(claim.file, 80)}:{claim.line} is no line of a committed file.")
    first = run(source, tree)
    if first.kind == "broken":
        raise Unconfirmed(f"It does not fail on an assertion of its own. {first.detail}.")
    if changed := tree.status().modified:
        raise Unconfirmed(f"It changes the project's files: {listed(changed)}.")
    if not all(run(source, fresh_tree()).agrees_with(first) for _ in range(REPEATS - 1)):
        raise Unconfirmed(f"It is not reproducible: {REPEATS} runs did not end the same way.")
    tree = fresh_tree()
    (tree.project / claim.file).write_bytes(_NONSENSE)
    if run(source, tree).agrees_with(first):
        raise Unconfirmed(f"It does not exercise {claim.file}: it ends the same way with that file broken.")
    if first.kind == "passes":
        return None
    return Finding(
        id=threat.id,
        tool=TEST,
        rule=f"test_{threat.id}",
        severity=threat.severity,
        title=claim.title,
        file=claim.file,
        line=claim.line,
        code=one_line(lines[claim.line - 1], 300),
        evidence=f"In {REPEATS} of {REPEATS} runs of test_{threat.id}.py, {first.detail}",
        remedy=claim.remedy,
        owasp=threat.owasp,
        stride=threat.stride,
    )


def _claim(source: str) -> Claim:
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unconfirmed(f"It is not valid Python: {one_line(str(error), 200)}.") from error
    texts = {
        ast.unparse(node.targets[0]): one_line(node.value.value)
        for node in body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        if isinstance(node.value.value, str)
    }
    functions = {node.name for node in body if isinstance(node, ast.FunctionDef)}
    missing = [name for name in ("TITLE", "LOCATION", "REMEDY") if not texts.get(name)]
    if missing := missing + [f"def {name}" for name in (ORDINARY, THREAT) if name not in functions]:
        raise Unconfirmed(f"It lacks {listed(missing, 5)}.")
    if not (place := re.fullmatch(r"(.+?):(\d{1,9})(?:[-:]\d+)?", texts["LOCATION"])):
        raise Unconfirmed("LOCATION is not of the form path:line.")
    return Claim(one_line(texts["TITLE"], 200), posixpath.normpath(place[1]), int(place[2]), texts["REMEDY"])
