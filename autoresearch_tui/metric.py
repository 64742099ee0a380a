"""Which way is better, by how much, and how to print it."""

import math
from enum import StrEnum

_PERCENT_SHAPES = ((0.01, ".1g"), (1, ".2f"), (1000, ".1f"), (1e6, ",.0f"))


class Direction(StrEnum):
    LOWER = "lower"
    HIGHER = "higher"

    @property
    def sign(self) -> int:
        """Turns a change of value into a gain when multiplied by it."""
        return -1 if self is Direction.LOWER else 1

    def prefers(self, value: float, other: float) -> bool:
        """Whether `value` is strictly better than `other`."""
        return value < other if self is Direction.LOWER else value > other


def gain_pct(reference: float, value: float, direction: Direction) -> float | None:
    """How much better `value` is, in percent of the reference's size. None where that has no meaning."""
    if reference == 0:
        return None
    gain = direction.sign * (value - reference) / abs(reference) * 100
    return gain + 0.0 if math.isfinite(gain) else None  # Adding zero turns -0.0 into 0.0.


def format_value(value: float | None, unit: str = "", digits: int = 4) -> str:
    """A measurement with at least `digits` significant digits."""
    if value is None or not math.isfinite(value):
        return "–"
    size = abs(value)
    if size >= 1e12 or 0 < size < 1e-5:
        number = f"{value:.{digits}g}"
    elif value == int(value):
        number = f"{int(value):,}"
    else:
        number = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
    return f"{number} {unit}" if unit else number


def format_pct(pct: float | None, *, signed: bool = True) -> str:
    """A percentage, with more decimals for the small ones that most real gains are."""
    if pct is None or not math.isfinite(pct):
        return "–"
    size = abs(pct)
    if size == 0:
        return "0%"
    shape = next((shape for limit, shape in _PERCENT_SHAPES if size < limit), ".1g")
    return f"{pct:{'+' if signed else ''}{shape}}%"


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def holds_zero(low: float | None, high: float | None) -> bool:
    """Whether an interval leaves the sign open. An exact metric's is a point, and never does."""
    return low is not None and high is not None and low < high and low <= 0 <= high
