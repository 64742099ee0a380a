"""Finds the failures that a pipeline hides, as in `pytest | tail`, without changing what the script does.

`pipefail` would change it, and `sh` may lack it. Instead, each stage but the last notes its own exit code.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line

_REPORT = "AUTORESEARCH_FAILED_STAGES"
_SCRIPT = "AUTORESEARCH_SCRIPT"
_SOURCE = "AUTORESEARCH_SOURCE"
# Between braces, bash 3.2 would never run the trap. The space keeps `$(` from becoming `$((`.
_NOTE = f""" ( trap '_code=$?; [ $_code = 0 ] || echo %d $_code >>"${_REPORT}" || :' EXIT; """
_LONGEST_SCRIPT = 100_000  # Linux takes no argument or variable over 128 KB.
_SIGPIPE = 141
_PYTHON_COULD_NOT_FLUSH = 120

_HAS_PIPEFAIL = re.compile(r"^\s*set\s[^#\n]*pipefail", re.MULTILINE)
_SEARCH = re.compile(r"(?:\w+=\S*\s+)*(?:git\s+|xargs\s[^|]*?)?(?:\S*/)?(?:[efzp]?grep|rg|ag)\s")
_INVERTED = re.compile(r"\s(?:-[a-zA-Z]*v[a-zA-Z]*|--invert-match)\s")
_ONLY_SHOWS = re.compile(rb"(?:\S*/)?(?:tail|head|cat|tee|sort|uniq|wc|cut|tr|sed|nl|column)\b")
_USES_RESULT = ("command_substitution", "process_substitution", "negated_command")
_MAY_STOP_READING = re.compile(rb"[^\n]*\n?[^\n]*?\b(?:head|sed|awk|grep|read)\b")
_BROKEN_PIPE = re.compile(r"Broken pipe|broken pipe|EPIPE")
_IGNORED = re.compile(rb"[^\n;&]*(?:&\d[^\n;&]*)*\|\|\s*(?:true\b|:)")
_TIME = re.compile(rb"time\s+(?:-p\s+)?")


class StageFailure(NamedTuple):
    stage: str
    exit_code: int

    @property
    def is_cut_off(self) -> bool:
        return self.exit_code == _SIGPIPE

    @property
    def found_nothing(self) -> bool:
        return self.exit_code in (1, 123) and bool(_SEARCH.match(self.stage))  # xargs reports 1 as 123.

    def __str__(self) -> str:
        if self.found_nothing:
            return f"`{one_line(self.stage, 80)}` no longer finds anything"
        if self.is_cut_off:
            return f"`{one_line(self.stage, 80)}` is cut off by a later stage before it can pass or fail"
        return f"`{one_line(self.stage, 80)}` fails with exit code {self.exit_code} inside a pipeline"

    def is_within(self, usual: "StageFailure") -> bool:
        """Linters such as pylint set one bit for each kind of finding, so a gain may clear some."""
        has_fewer_bits = usual.exit_code < 64 and self.exit_code | usual.exit_code == usual.exit_code
        return self == usual or (self.stage == usual.stage and has_fewer_bits)


class _PipedCommand(NamedTuple):
    text: str
    may_be_cut_off: bool
    is_only_shown: bool
    """Nothing after it judges what it prints."""

    def failure(self, exit_code: int, output: str, is_check: bool) -> StageFailure | None:
        must_find = is_check and self.is_only_shown and not _INVERTED.search(self.text)
        if StageFailure(self.text, exit_code).found_nothing and not must_find:
            return None
        if self.may_be_cut_off and (exit_code == _PYTHON_COULD_NOT_FLUSH or _BROKEN_PIPE.search(output)):
            exit_code = _SIGPIPE
        return StageFailure(self.text, exit_code)


class WatchedScript:
    """For one run. With `name`, the script is the text of that file."""

    def __init__(self, script: str, shell: str = "/bin/sh", name: str = "") -> None:
        watched, self._stages = _watched(script, shell == "bash")
        self.command = [shell, name] if name and shell == "bash" else [shell, "-c", script]
        self.environment: dict[str, str] = {}
        if not self._stages:
            return
        report = Path(tempfile.gettempdir(), f"autoresearch-stages-{os.urandom(8).hex()}")
        self.environment[_REPORT] = str(report)
        self.command = [shell, "-c", watched]
        if name:  # Not as an argument, where the script's own `pkill -f` would find it.
            self.environment[_SCRIPT] = f'unset {_SCRIPT}; {_SOURCE}="$0"; {watched}'
            self.command = [shell, "-c", f'eval "${_SCRIPT}"', name]

    def failures(self, output: str, *, is_check: bool = False) -> set[StageFailure]:
        """To be called once, after the run. Only in a check do a cut-off stage and an empty search count."""
        if not self._stages or not (report := Path(self.environment[_REPORT])).exists():
            return set()
        with report.open() as lines:
            notes = {note.groups() for line in lines if (note := re.fullmatch(r"(\d+) (\d+)\n", line))}
        report.unlink()
        ends = (self._stages[int(number)].failure(int(code), output, is_check) for number, code in notes)
        return {end for end in ends if end and (is_check or not end.is_cut_off)}


@lru_cache(maxsize=16)
def _watched(script: str, is_bash: bool) -> tuple[str, tuple[_PipedCommand, ...]]:
    if "|" not in script or _HAS_PIPEFAIL.search(script):
        return script, ()
    source = os.fsencode(script)
    nodes = list(_nodes(Parser(Language(tree_sitter_bash.language())).parse(source).root_node))
    if any(map(_is_misread, nodes)):
        return script, ()
    stages: list[_PipedCommand] = []
    edits: list[tuple[int, int, bytes]] = []
    for node in nodes:
        if node.type == "variable_name" and node.text == b"BASH_SOURCE":  # It is empty under `eval`.
            edits.append((node.start_byte, node.end_byte, _SOURCE.encode()))
        elif node.type in ("|", "|&") and (command := _command_before(node)):
            start, end = command.start_byte, node.start_byte
            if is_bash and (keyword := _TIME.match(source, start)):
                start = keyword.end()
            text = source[start:end].decode(errors="replace").strip()
            # Setting the trap would overwrite the exit code that such a stage reads.
            if "$?" not in text and "PIPESTATUS" not in text and not _IGNORED.match(source, end):
                edits += [(start, start, (_NOTE % len(stages)).encode()), (end, end, b") ")]
                may_be_cut_off = bool(_MAY_STOP_READING.match(source, end))
                stages.append(_PipedCommand(redact(text), may_be_cut_off, _is_only_shown(node)))
    for start, end, new in sorted(edits, reverse=True):
        source = source[:start] + new + source[end:]
    return (os.fsdecode(source), tuple(stages)) if len(source) <= _LONGEST_SCRIPT else (script, ())


def _nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children


def _is_misread(node: Node) -> bool:
    """The grammar stumbles harmlessly over the redirection in `<<EOF 2>&1 | tee`."""
    is_harmless = [child.type for child in node.children] == ["file_redirect"]
    return node.is_missing or (node.is_error and not is_harmless)


def _is_only_shown(pipe: Node) -> bool:
    """As by `| tail`, and unlike `test $(grep x | wc -l) -lt 3`, for which to find nothing is an answer."""
    node, last = pipe, pipe
    while node.parent:
        if node.parent.type == "pipeline":
            last = node.parent.children[-1]
        node = node.parent
        if node.type in _USES_RESULT:
            return False
    while last.type == "pipeline":
        last = last.children[-1]
    return bool(_ONLY_SHOWS.match(last.text or b""))


def _command_before(pipe: Node) -> Node | None:
    if pipe.parent is None or pipe.parent.type != "pipeline":
        return None
    node = pipe.prev_sibling
    if node is None and pipe.parent.parent:  # The grammar puts what follows `<<EOF` inside that redirection.
        node = pipe.parent.parent.parent
    # It also lets a redirection take in the whole list or pipeline before it.
    while node and node.type in ("redirected_statement", "list", "pipeline", "negated_command"):
        node = node.children[0 if node.type == "redirected_statement" else -1]
    return node
