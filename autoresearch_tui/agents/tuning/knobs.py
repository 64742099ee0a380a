"""The marked values of a project's files, and how one is changed without touching another byte."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.agents.tuning.markers import Marker, read_marker
from autoresearch_tui.agents.tuning.spaces import BadMarker, Choices, Range, is_quoted
from autoresearch_tui.decoding import decode
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line

EXAMPLES = "`BATCH = 64  # tune: 16, 64, 256` or `rate = 0.1  // tune: 0.001..1 log`"
LARGEST_FILE = 4 << 20
LONGEST_LINE = 1000

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_WORD = re.compile(r"tune\s*:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Knob:
    name: str
    """Unique in its file."""
    file: str
    value: str
    space: Choices | Range
    start: int
    """The offset of the value in the file's text."""

    def turn(self, folder: Path, value: str) -> None:
        path = folder / self.file
        text, encoding = decode(path.read_bytes())
        changed = text[: self.start] + value + text[self.start + len(self.value) :]
        path.write_bytes(changed.encode(encoding))


class KnobFinder:
    """Remembers which files have no marker, so that a large project is read only once."""

    def __init__(self) -> None:
        self._unmarked: set[tuple[int, ...]] = set()

    def find(self, folder: Path, files: Iterable[str]) -> list[Knob]:
        knobs: list[Knob] = []
        prefix = f"{folder}{os.sep}"  # Making a Path for each file would take longer than its stat.
        for file in sorted(files):
            try:
                info = os.lstat(prefix + file)
                version = (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
                if version in self._unmarked or not stat.S_ISREG(info.st_mode) or info.st_size > LARGEST_FILE:
                    continue
                with open(prefix + file, "rb") as source:  # noqa: PTH123
                    text = decode(source.read()).text
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                problem = f"The tuner cannot read {one_line(file)}: {error.strerror}."
                raise UserError(problem, "Check its rights, or take it out of the scope.") from error
            if "tune" in text.lower() and "\0" not in text and _WORD.search(text):
                knobs.extend(_knobs(file, text))
            else:
                self._unmarked.add(version)
        return knobs


def _knobs(file: str, text: str) -> Iterator[Knob]:
    names: Counter[str] = Counter()
    for number, found in enumerate(_LINE.finditer(text), 1):
        line = found[0].rstrip("\r\n").replace("\ufeff", " ")
        if len(line) > LONGEST_LINE or not _WORD.search(line):
            continue
        try:
            marker = read_marker(line)
            if marker is None:
                continue
            _check_options(line, marker)
        except BadMarker as error:
            raise UserError(
                one_line(f"The tuner cannot use the marker in {file}, line {number}: {error}."),
                f"Write it like {EXAMPLES}.",
            ) from None
        name = marker.name or f"line {number}"
        names[name] += 1
        unique = name if names[name] == 1 else f"{name}#{names[name]}"
        yield Knob(unique, file, marker.value, marker.space, found.start() + marker.span[0])


def _check_options(line: str, marker: Marker) -> None:
    """The tuner keeps no state, so it must find each value again once it has written it."""
    start, end = marker.span
    in_quotes = is_quoted(line[start - 1 : end + 1])
    for option in marker.space.options:
        try:
            again = read_marker(line[:start] + option + line[end:])
        except BadMarker:
            again = None
        breaks_quotes = in_quotes and not is_quoted(line[start - 1] + option + line[end])
        if again is None or again.span != (start, start + len(option)) or breaks_quotes:
            raise BadMarker(f"`{option}` would not read as one value in the place of `{marker.value}`")
