"""Where the runs and the best so far lie in the chart."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Status

_MOST_LABELLED = 600
_FAR = 3  # A value this many times the kept range away from it would flatten the rest.


class Chart:
    WIDTH, HEIGHT = 920, 330
    LEFT, RIGHT, TOP, BOTTOM = 76, 904, 14, 286
    CRASH_ROW = BOTTOM + 11.0

    def __init__(self, segment: Segment, values: list[float]) -> None:
        self._segment, self._runs = segment, len(segment.runs)
        self.low, self.high = _range(segment, values)
        self.has_outliers = min(values) < self.low or max(values) > self.high
        self.is_crowded = self._runs > _MOST_LABELLED

    @classmethod
    def of(cls, segment: Segment) -> "Chart | None":
        """None if nothing was measured."""
        values = [
            value for index in range(len(segment.runs)) if (value := segment.value_at(index)) is not None
        ]
        return cls(segment, values) if values else None

    def x(self, index: int) -> float:
        return round(self.LEFT + (self.RIGHT - self.LEFT) * (index + 0.5) / self._runs, 1)

    def y(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * share, 1)

    def value_ticks(self) -> Iterator[tuple[float, str]]:
        factor = 10**self._segment.display_unit.places
        low, high = self.low * factor, self.high * factor
        step = _round_step(high - low, 7)
        size = max(abs(low), abs(high))
        digits = math.floor(math.log10(size)) - math.floor(math.log10(step)) + 1
        decimals = max(0, -math.floor(math.log10(step)))
        form = f",.{decimals}f" if size < 1e8 and decimals < 7 else f".{digits}g"
        for multiple in range(math.ceil(low / step), math.floor(high / step) + 1):
            yield self.y(multiple * step / factor), format(multiple * step, form)

    def run_ticks(self) -> Iterator[tuple[float, int]]:
        stride = max(1, round(_round_step(self._runs, 12)))
        numbers: Sequence[int] = [run.number for run in self._segment.runs]
        if any(earlier >= later for earlier, later in pairwise(numbers)):  # Some tools' numbers start over.
            numbers = range(1, self._runs + 1)
        for index in range(-numbers[0] % stride, self._runs, stride):
            yield self.x(index), numbers[index]

    def best_path(self) -> str:
        corners: dict[float, float] = {}
        best = None
        for index in range(self._runs):
            if (value := self._segment.level_before(index + 1)) is not None and value != best:
                corners[round(self.x(index))], best = self.y(value), value
        moves = [f"H{x}V{y}" if place else f"M{x} {y}" for place, (x, y) in enumerate(corners.items())]
        return f"{''.join(moves)}H{self.RIGHT}"

    def dots(self) -> Iterator[tuple[int, str, float, float]]:
        """Index, kind, y and radius. In a long log, one dot of a kind stands for all that it would cover."""
        dots: dict[object, tuple[bool, int, str, float]] = {}
        for index, run in enumerate(self._segment.runs):
            if run.status is Status.CRASH:
                kind, y = "crash", self.CRASH_ROW
            elif (value := self._segment.value_at(index)) is None:
                continue
            else:
                inside = self.low <= value <= self.high
                kind, y = (
                    "keep" if run.status in KEPT else "discard" if inside else "beyond",
                    self.y(value),
                )
            cell = (kind, self.x(index) // 6, y // 6) if self.is_crowded else index
            dots.setdefault(cell, (kind == "keep", index, kind, y))
        for is_kept, index, kind, y in sorted(dots.values()):
            yield (
                index,
                kind,
                y,
                (3.5 if self._runs <= 150 else 2.2) + 1.5 * (is_kept and not self.is_crowded),
            )


def _range(segment: Segment, values: list[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    keeps = (segment.value_at(index) for index, run in enumerate(segment.runs) if run.status in KEPT)
    kept = [value for value in keeps if value is not None]
    if kept and (reach := _FAR * (max(kept) - min(kept))):
        floor, ceiling = min(kept) - reach, max(kept) + reach
        near = [value for value in values if floor <= value <= ceiling]
        low, high = min(near), max(near)
    margin = max((high - low) * 0.06, abs(high) * 1e-9, 1e-300) if high > low else abs(high) * 0.1 + 1e-9
    return low - margin, high + margin


def _round_step(span: float, most: int) -> float:
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) <= most)
