"""The vertical scale: which values it spans, and where its ticks go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

FEWEST_TO_JUDGE = 5
# How far from the bulk a value may lie, in multiples of the bulk's own range, and still be on the scale.
# Kept values get more room, because their distance from the rest is the progress that the chart is for.
REACH = 2
KEPT_REACH = 8


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def fitting(cls, kept: Sequence[float], others: Sequence[float]) -> "Scale":
        """Spans the values, except for those so far out that they would flatten the rest."""
        values = sorted([*kept, *others])
        trim = max(1, len(values) // 8)
        if len(values) < FEWEST_TO_JUDGE:
            return cls(values[0], values[-1])
        bulk = cls(values[trim], values[-trim - 1])
        size = max(bulk.high - bulk.low, abs(values[len(values) // 2]) / 10)
        scale = bulk._stretched(kept, KEPT_REACH * size)
        scale = scale._stretched(others, REACH * (scale.high - scale.low or size))
        return scale if scale.low < scale.high or size else cls(values[0], values[-1])

    def _stretched(self, values: Sequence[float], reach: float) -> "Scale":
        near = [value for value in values if self.low - reach <= value <= self.high + reach]
        return Scale(min([self.low, *near]), max([self.high, *near]))

    @property
    def half_span(self) -> float:
        """Finite even when the whole span is not."""
        return self.high / 2 - self.low / 2

    def share(self, value: float) -> float:
        """The height of a value, always from 0 to 1: plotext aborts the process on points far outside."""
        if value < self.low or value > self.high:
            return float(value > self.high)
        return min(1.0, (value / 2 - self.low / 2) / self.half_span) if self.half_span else 0.5

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values within the scale, each with a label that tells it from its neighbours."""
        rough = self.half_span / max(most, 1) * 2
        if not 1e-300 < rough < 1e300 or rough < abs(self.high) * 1e-14:
            return [(value, f"{value:,.8g}") for value in sorted({self.low, self.high})]
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        if len(multiples) < 2:
            return [(value, self._label(value, step / 10)) for value in (self.low, self.high)]
        return [(multiple * step, self._label(multiple * step, step)) for multiple in multiples]

    def _label(self, value: float, step: float) -> str:
        size = max(abs(self.low), abs(self.high))
        decimals = -math.floor(math.log10(step) + 1e-9)
        if size >= 1e10 or size < 1e-4:
            return f"{value:.{max(0, math.floor(math.log10(size)) + decimals)}e}"
        return f"{value:,.{max(0, decimals)}f}"
