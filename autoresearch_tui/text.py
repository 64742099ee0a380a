"""Keeps text from logs, agents and benchmarks from acting on a terminal."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls other than tab and newline, overrides of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def strip_escapes(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)


def printable(text: str) -> str:
    """The text without escape sequences, with newlines for returns and a mark for each other control."""
    text = strip_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str, limit: int = 500) -> str:
    """Printable text on one line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def tail(text: str, lines: int = 15, limit: int = 2000) -> str:
    """The printable end of a command's output, where its error usually is."""
    return "\n".join(printable(text[-limit:]).strip().splitlines()[-lines:])


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(paths: Iterable[str], most: int = 4) -> str:
    names = [one_line(path, 80) for path in paths]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3 and so on, for a caller that takes the first that is free."""
    yield name
    yield from (f"{name}-{number}" for number in count(2))
