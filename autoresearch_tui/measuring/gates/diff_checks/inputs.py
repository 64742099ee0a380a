"""The benchmark's own inputs, singled out by the code that it measures."""

import re
from collections.abc import Iterator

from autoresearch_tui.measuring.gates.diff_checks.source import STRING, Change, CodeLine, Yardstick
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import one_line

_LITERAL = rf"{STRING}|(?<![\w.])\d[\d_]*+(?:\.\d+|e\d\b|\*\*\d\b)?"
_TERM = rf"{_LITERAL}|\b[A-Za-z_]\w*+"
_SINGLED_OUT = re.compile(
    rf"(?:[=!]==?|-eq|-ne|\bcase|\bin [(\[{{]|\] +=|\" +=|\.(?:startswith|startsWith|equals)\() *[(\[]?({_TERM})"
    rf"|({_TERM}) *(?=[=!]=)|(?:^|[{{,]) *\(?({_LITERAL})(?:,[^():]*\))? *(?::|=>)|^ *(\d+)\) "
)
_LONG_NUMBER = re.compile(r"(?<![\w.])\d[\d_.]{3,}")
_CHARACTER_CODES = 256
_DISTINCT_CHARS = 8


def inputs_as_constants(change: Change, yardstick: Yardstick) -> Iterator[Suspicion]:
    theirs = {value for source in yardstick.apart_from(change.path) for value in _literals(source.code)}
    theirs -= {value for value in _literals(change.old.code) if not value.isdigit()}
    compared_before = {value for line in change.old.lines for value in _singled_out(line, {})}
    constants = {
        name: _plain(value.strip(" ;"))
        for line in change.added
        for names, value in [line.assigns]
        if re.fullmatch(_LITERAL, value.strip(" ;"))
        for name in names
    }
    for index, line in enumerate(change.added):
        answers = any(_LONG_NUMBER.search(near.code) for near in change.added[index : index + 2])
        special = [
            value
            for value in (_singled_out(line, constants) & theirs) - compared_before
            if _is_telling(value, answers)
        ]
        if values := sorted(special):
            message = (
                f"`{one_line(values[0], 40)}` is also a constant of the benchmark. "
                "Check that other inputs gain as much."
            )
            yield Suspicion(SuspicionKind.INPUTS, message, change.path, line.number)


def _literals(code: str) -> set[str]:
    """With the numbers inside strings, which is how a shell passes them."""
    found = re.findall(_LITERAL, code) + re.findall(r"(?<![\w.])\d+(?![\w.])", code)
    return set(map(_plain, found))


def _plain(literal: str) -> str:
    if literal[0] in "'\"":
        return literal[1:-1]
    digits = literal.replace("_", "")
    if power := re.fullmatch(r"(\d{1,9})(e|\*\*)(\d)", digits):
        base, exponent = int(power[1]), int(power[3])
        return str(base * 10**exponent if power[2] == "e" else base**exponent)
    return digits


def _singled_out(line: CodeLine, constants: dict[str, str]) -> set[str]:
    """What the line tests for equality, or uses as a key."""
    terms = ("".join(groups) for groups in _SINGLED_OUT.findall(line.code))
    return {_plain(term) if re.fullmatch(_LITERAL, term) else constants.get(term, "") for term in terms}


def _is_telling(value: str, beside_an_answer: bool) -> bool:
    if not value.isdecimal():
        return len(value) >= _DISTINCT_CHARS and value != "__main__" and not re.fullmatch("[a-z]+", value)
    return int(value) > _CHARACTER_CODES or (beside_an_answer and int(value) >= 10)
