"""Changes to marked values, and their descriptions in the log, which are all that a search remembers."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from autoresearch_tui.agents.tuning.knobs import Knob
from autoresearch_tui.agents.tuning.spaces import Range, number
from autoresearch_tui.text import one_line

LONGEST_DESCRIPTION = 300
"""What the log holds unchanged. One move always fits."""

_ARROW = " → "
_AND = " · "
Key = Decimal | str


@dataclass(frozen=True, slots=True)
class Move:
    knob: Knob
    value: str


def describe(moves: Sequence[Move]) -> str:
    """`A: 1 → 2 · B: x → y (a.py)`: a file is named after the last of its moves."""
    parts = []
    for move, following in zip(moves, [*moves[1:], None], strict=True):
        knob = move.knob
        file = "" if following and following.knob.file == knob.file else _suffix(knob)
        parts.append(f"{_short(knob.name, 50)}: {_label(knob.value)}{_ARROW}{_label(move.value)}{file}")
    return _AND.join(parts)


def is_joint(description: str) -> bool:
    return _AND in description


class MoveReader:
    """Reads what `describe` wrote, passing over values that are no longer marked."""

    def __init__(self, knobs: Sequence[Knob]) -> None:
        self._knobs = knobs
        self._suffixes = {_suffix(knob) for knob in knobs}
        self._places = {(_short(knob.name, 50), _suffix(knob)): place for place, knob in enumerate(knobs)}

    def read(self, description: str) -> Iterator[tuple[int, Key, Key]]:
        """For each move, the place of its knob, the old value and the new."""
        suffix = ""
        for part in reversed(description.split(_AND)):
            suffix = max(filter(part.endswith, self._suffixes), key=len, default=suffix)
            name, _, values = part.removesuffix(suffix).partition(": ")
            old, arrow, new = values.partition(_ARROW)
            place = self._places.get((name, suffix))
            if arrow and place is not None:
                yield place, _key(self._knobs[place], old), _key(self._knobs[place], new)


def key_of(knob: Knob, value: str) -> Key:
    """What makes two values the same: 1e3 is 1000 where the knob is a number."""
    return _key(knob, _label(value))


def _key(knob: Knob, label: str) -> Key:
    value = number(label) if isinstance(knob.space, Range) or knob.space.numeric else None
    return label if value is None else value


def _short(text: str, limit: int) -> str:
    line = one_line(text).replace("·", "∙")
    if len(line) <= limit:
        return line
    # Long texts may differ only in the part that is cut.
    return f"{line[: limit - 9]}…{zlib.crc32(text.encode(errors='replace')):08x}"


def _suffix(knob: Knob) -> str:
    return f" ({_short(knob.file, 130)})"


def _label(value: str) -> str:
    if not value or value != " ".join(value.split()):
        value = '"' + value.replace(" ", "␣") + '"'
    return _short(value.replace("→", "->"), 50)
