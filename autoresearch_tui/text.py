"""Shapes text from logs, agents and benchmarks so that it cannot act on a terminal or give a secret away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from autoresearch_tui.redaction import redact

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls other than tab and newline, overrides of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CLAUSE_END = r"[,;:.!?] | [(—–-]| (?:but|while|when|if|unless|so|which|without|instead|rather|because) "
_PREPOSITION = r" (?:and|or|that|with|by|for|from|in|into|of|on|to|at|as|via|using|than|after|under|over) "
_LONGEST_SECRET = 4000  # Text is redacted before it is cut, or part of a key would get through.


def strip_escapes(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)


def printable(text: str) -> str:
    """The text without secrets or escape sequences, with newlines for returns and a mark for each other control."""
    text = strip_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _UNPRINTABLE.sub("\ufffd", redact(text))


def visible(command: str) -> str:
    """Spells out control characters, which could otherwise hide a part of the command."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in command)


def one_line(text: str, limit: int = 500) -> str:
    """Printable text on one line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 20 + _LONGEST_SECRET]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def whole_phrases(line: str, limit: int) -> str:
    """As much as fits, cut where a clause ends, or else a phrase. Empty if that leaves too little."""
    if len(line) <= limit:
        return line
    any_end = re.compile(f"{_CLAUSE_END}|{_PREPOSITION}", re.IGNORECASE)
    for pattern in (re.compile(_CLAUSE_END, re.IGNORECASE), any_end):
        for end in range(limit, limit // 4, -1):
            start = line[:end].rstrip(",;:")
            dangles = any_end.fullmatch(f" {start.rpartition(' ')[2]} ") or start.count("(") != start.count(
                ")"
            )
            if pattern.match(line, end) and not dangles:
                return start
    return ""


def tail(text: str, lines: int = 15, limit: int = 2000) -> str:
    """The printable end of a command's output, where its error usually is."""
    return "\n".join(printable(text[-limit - _LONGEST_SECRET :])[-limit:].strip().splitlines()[-lines:])


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(paths: Iterable[str], most: int = 4) -> str:
    names = [one_line(path, 80) for path in paths]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3 and so on, for a caller that takes the first that is free."""
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def columns(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """`alignments` has a < or a > for each column."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    layout = list(zip(alignments, widths, strict=True))
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, (side, width) in zip(row, layout, strict=True)).rstrip()
        for row in rows
    ]
