"""Which way is better, by how much, and how to print it."""

import math
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

MAX_VALUE = 1e300
"""The largest value or gain that is logged or read. It leaves room to add millions of them."""
FEWEST_DIGITS = 4
_MOST_DIGITS = 14  # Beyond these, values differ by the rounding of a sum.
_FACTOR_FROM_PCT = 1000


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
    return gain + 0.0 if abs(gain) <= MAX_VALUE else None  # Adding zero turns -0.0 into 0.0.


def digits_apart(value: float, other: float) -> int:
    """How many significant digits it takes to show that the two differ, if they do."""
    gap, size = abs(value - other), max(abs(value), abs(other))
    if not size * 10.0 ** (1 - _MOST_DIGITS) < gap < size * 10.0 ** (1 - FEWEST_DIGITS):
        return FEWEST_DIGITS
    # In binary, 1.00002 - 1.00001 falls just short of 0.00001.
    return _magnitude(size) - _magnitude(gap * 1.000001) + 1


def own_digits(value: float) -> int:
    """How many significant digits an exact value was printed with."""
    return max(FEWEST_DIGITS, len(f"{abs(value):.{_MOST_DIGITS - 1}e}".partition("e")[0].rstrip("0")) - 1)


class DisplayUnit(NamedTuple):
    """The unit in which values are shown: the logged one, but µs or ns for a tiny number of seconds."""

    name: str = ""
    places: int = 0
    """How far the decimal point moves."""

    @classmethod
    def of(cls, unit: str, typical: float | None) -> "DisplayUnit":
        size = abs(typical or 0)
        if unit == "s" and 1e-12 <= size < 1e-3:
            return cls("µs", 6) if size >= 1e-6 else cls("ns", 9)
        return cls(unit)

    def scaled(self, value: float) -> float:
        # A product would end in stray digits.
        return float(Decimal(repr(value)).scaleb(self.places)) if self.places else value


def format_value(
    value: float | None,
    unit: str | DisplayUnit = "",
    digits: int = FEWEST_DIGITS,
    *,
    among: Iterable[float | None] = (),
) -> str:
    """A measurement with at least `digits` significant digits, and enough to tell it and `among` apart."""
    if value is None or not math.isfinite(value):
        return "–"
    if others := [other for other in among if other is not None]:
        digits = max(digits, *(digits_apart(*pair) for pair in pairwise(sorted([value, *others]))))
    if isinstance(unit, str):
        unit = DisplayUnit.of(unit, value)
    value = unit.scaled(value)
    size = abs(value)
    if size >= 1e12 or 0 < size < 1e-5:
        number = f"{value:.{digits}g}"
    elif value == int(value):
        number = f"{int(value):,}"
    else:
        number = f"{value:,.{max(0, digits - 1 - _magnitude(size))}f}"
    return f"{number} {unit.name}" if unit.name else number


def format_pct(pct: float | None, *, signed: bool = True, against: float | None = None) -> str:
    """A percentage, with the digits that tell it from `against`. A huge one is a factor: 1,900% is 20×."""
    if pct is None or not math.isfinite(pct):
        return "–"
    size = abs(pct)
    if size == 0:
        return "0%"
    sign = "-" if pct < 0 else "+" if signed else ""
    if size >= _FACTOR_FROM_PCT:
        factor = 1 + size / 100
        return f"{sign}{factor:{',.0f' if factor < 1e5 else '.2g'}}×"
    if size < 1e-6:
        return f"{sign}{size:.1g}%"
    decimals = 1 if size >= 1 else max(2, -_magnitude(size))
    if 99.95 <= size < 100:  # 100% would say that nothing is left.
        size, decimals = min(size, 99.999), 2 if size < 99.995 else 3
    if against is not None and not math.isclose(pct, against):
        while round(pct, decimals) == round(against, decimals):
            size, decimals = abs(pct), decimals + 1
    return f"{sign}{size:.{decimals}f}%"


def format_points(change: float, *, signed: bool = True) -> str:
    """A difference of two percentages."""
    return f"{change:{'+' * signed}.3g} point{'s' * (abs(change) != 1)}"


def format_range(low_pct: float | None, high_pct: float | None) -> str:
    return f"{format_pct(low_pct, against=high_pct)} to {format_pct(high_pct, against=low_pct)}"


def format_money(usd: float | None) -> str:
    """In cents, or with up to three significant digits for less than ten of them."""
    if usd is None or not math.isfinite(usd):
        return "–"
    size = abs(usd)
    if size >= 1e12 or 0 < size < 1e-6:
        number = f"{size:.3g}"
    elif size == 0 or size >= 0.1:
        number = f"{size:,.2f}"
    else:
        number = f"{size:.{2 - _magnitude(size)}f}".rstrip("0").ljust(4, "0")
    return f"{'-' if usd < 0 else ''}${number}"


def format_duration(seconds: float) -> str:
    if 0 < seconds < 0.0995:
        return f"{max(round(seconds * 1000), 1)}ms"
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


def _magnitude(size: float) -> int:
    return math.floor(math.log10(size))
