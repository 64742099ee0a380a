"""The vertical scale: which values it spans, and which row each one falls on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

FEWEST_TO_JUDGE = 5
# How far out a value may lie, in multiples of the range of the rest, and still be on the scale.
# Kept values get more room, because their distance from the rest is the progress that the chart is for.
REACH = 3
KEPT_REACH = 12
_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50)
_WHOLE_STEPS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 50)
_LOG_STEPS = (1, 5, 2, 3, 7)
_GAPS = ((20, (4, 5)), (12, (3, 4)), (7, (2, 3)), (5, (2,)), (0, (1,)))


def span_without_outliers(kept: Sequence[float], others: Sequence[float]) -> tuple[float, float]:
    """The lowest and highest value, leaving out those so far off that they would flatten the rest."""
    values = sorted([*kept, *others])
    if len(values) < FEWEST_TO_JUDGE:
        return values[0], values[-1]
    trim = max(1, len(values) // 8)
    low, high = values[trim], values[-trim - 1]
    size = max(high - low, abs(values[len(values) // 2]) / 10)
    shown = [value for value in kept if low - KEPT_REACH * size <= value <= high + KEPT_REACH * size]
    # The tightest two thirds, so that even several bad ideas leave room for small gains.
    core = min(
        zip(values, values[math.ceil(len(values) * 2 / 3) - 1 :], strict=False),
        key=lambda ends: ends[1] - ends[0],
    )
    shown += core
    low, high = min(shown), max(shown)
    reach = REACH * (high - low or size)
    shown += [value for value in others if low - reach <= value <= high + reach]
    return (min(shown), max(shown)) if size else (values[0], values[-1])


@dataclass(frozen=True)
class Scale:
    rows: int
    bottom: float
    """The value at the middle of the lowest row."""
    row_size: float
    labels: dict[int, str]

    @classmethod
    def spanning(cls, low: float, high: float, rows: int) -> "Scale":
        """The tightest scale on which round values fall exactly on evenly spaced rows."""
        size = max(abs(low), abs(high))
        if high - low <= max(size * 1e-12, 1e-300):
            row_size = max(size / 100, 1e-300)
            return cls(rows, low - rows // 2 * row_size, row_size, {rows // 2: f"{low:,.8g}"})
        power = 10.0 ** math.floor(math.log10((high - low) / rows))
        # A gap is the number of rows from one label to the next.
        gaps = next(gaps for fewest_rows, gaps in _GAPS if rows >= fewest_rows)
        grids = [(step * power / gap, gap) for step in _ROUND_STEPS for gap in gaps]
        row_size, gap = min(grid for grid in grids if round(high / grid[0]) - round(low / grid[0]) < rows)
        first, last = round(low / row_size), round(high / row_size)
        start = first - (rows - 1 - last + first) // 2
        start = max(start, 0) if low >= 0 else start
        ticks = [row for row in range(rows) if (start + row) % gap == 0]
        labels = {row: _label((start + row) * row_size, gap * row_size, size) for row in ticks}
        return cls(rows, start * row_size, row_size, labels)

    @classmethod
    def counting(cls, high: int, rows: int) -> "Scale":
        """For a count, such as of bugs: it stands on zero, and has no label for half a bug."""
        gaps = ((step, min((rows - 1) * step // max(high, 1), rows - 1)) for step in _WHOLE_STEPS)
        # Of the grids whose labels do not crowd each other, the one that spreads the values most.
        grids = [
            (step, gap)
            for step, gap in gaps
            if min(2, rows // 3) <= gap <= max(6, rows // 3) or step == 1 < gap
        ]
        step, gap = min(grids, key=lambda grid: grid[0] / grid[1])
        return cls(rows, 0, step / gap, {row: f"{row // gap * step:,}" for row in range(0, rows, gap)})

    def beyond(self, value: float) -> int:
        """1 above the scale, -1 below it, and 0 on it."""
        height = (value - self.bottom) / self.row_size
        return (height > self.rows - 0.49) - (height < -0.51)

    def height(self, value: float) -> float:
        """In rows, and always on the canvas: plotext aborts the process on points far outside."""
        return max(0.0, min((value - self.bottom) / self.row_size, self.rows - 1.0))


class LogScale(Scale):
    """Equal ratios take equal room. Its `bottom` and `row_size` are in powers of ten."""

    @classmethod
    def spanning(cls, low: float, high: float, rows: int) -> Scale:
        """Of positive values."""
        bottom, top = math.log10(low), math.log10(high)
        if top - bottom < 1e-9 or rows < 2:
            return Scale.spanning(low, high, rows)
        scale = cls(rows, bottom, (top - bottom) / (rows - 1), {})
        powers = range(math.floor(bottom), math.ceil(top) + 1)
        # The roundest values get their rows first.
        ticks = [(step * 10.0**power, 10.0**power) for step in _LOG_STEPS for power in powers]
        if high / low < 4:
            step = 10.0 ** math.floor(math.log10((high - low) / 2))
            multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
            ticks = [(n * step, step) for n in sorted(multiples, key=lambda n: (n % 5 > 0, n % 2))]
        for value, step in ticks:
            row = round(scale.height(value))
            if not scale.beyond(value) and not scale.labels.keys() & {row - 1, row, row + 1}:
                scale.labels[row] = _label(value, step, value)
        return scale

    def beyond(self, value: float) -> int:
        return super().beyond(math.log10(value)) if value > 0 else -1

    def height(self, value: float) -> float:
        return super().height(math.log10(value)) if value > 0 else 0.0


def _label(value: float, step: float, size: float) -> str:
    """With the digits that tell it from its neighbours."""
    mantissa, exponent = f"{step:.1e}".split("e")
    decimals = -int(exponent) + (mantissa[-1] != "0")
    if size >= 1e10 or size < 1e-4:
        return f"{value:.{max(0, math.floor(math.log10(max(size, abs(value)))) + decimals)}e}"
    return f"{value:,.{max(0, decimals)}f}"
