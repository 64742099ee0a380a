"""A metric's course over the steps of one run, and how it is stored."""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from autoresearch_tui.metric import MAX_VALUE

CURVES_FILE = "curves.json"
MAX_POINTS = 256
Curve = Sequence[tuple[float, float]]
"""Steps, rising, each with its value. A value that was not finite is NaN."""


class Curves(NamedTuple):
    candidate: Curve = ()
    best: Curve = ()

    def as_json(self) -> str:
        sides = {
            side: [(step, None if math.isnan(value) else value) for step, value in curve]
            for side, curve in self._asdict().items()
        }
        return json.dumps(sides, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Curves":
        """Empty if the text is damaged."""
        try:
            sides = json.loads(text)
            return cls(*([_point(*point) for point in sides[side][-MAX_POINTS:]] for side in cls._fields))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            return cls()


def _point(step: float, value: float | None) -> tuple[float, float]:
    if not abs(step) < MAX_VALUE:
        raise ValueError(step)
    return float(step), float(value) if value is not None and abs(value) < MAX_VALUE else math.nan
