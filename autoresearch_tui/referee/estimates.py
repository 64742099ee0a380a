"""Averages, spreads and intervals that a few wild runs cannot move."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from statistics import NormalDist, median, stdev
from typing import NamedTuple

from autoresearch_tui.metric import MAX_VALUE

MEDIAN_TO_SD = 1.4826  # For normal noise, the standard deviation over the median absolute deviation.
OUTLIER_SDS = 3.0
FEWEST_FOR_OUTLIERS = 5
ROUNDING_ERROR = 1e-13


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        return Interval(self.estimate * factor, *sorted((self.low * factor, self.high * factor)))


def difference(value: float, other: float) -> float:
    """Zero where the two differ only as much as the order of a floating-point sum can explain."""
    return 0.0 if math.isclose(value, other, rel_tol=ROUNDING_ERROR) else value - other


def mean(values: Sequence[float]) -> float:
    return values[0] + sum(value - values[0] for value in values) / len(values)  # Exact when all are equal.


def spread(residuals: Iterable[float]) -> float:
    """The standard deviation around zero, leaving out outliers. Zero only if every residual is."""
    sizes = [abs(residual) for residual in residuals]
    if not sizes:
        return 0.0
    scale = MEDIAN_TO_SD * median(sizes)
    if scale == 0:  # A coarse timer: most runs tie, and the rest are the noise.
        return _root_mean_square(sizes)
    for _ in range(2):
        scale = _root_mean_square([size for size in sizes if size <= OUTLIER_SDS * scale]) or scale
    return scale


def scatter(values: Sequence[float]) -> float:
    """The standard deviation of values around their own middle, leaving out outliers."""
    if len(values) < 2:
        return 0.0
    if len(values) < FEWEST_FOR_OUTLIERS:  # Two that agree by chance would make an outlier of a third.
        return stdev(values)
    middle = centre(values)
    return spread(value - middle for value in values) * math.sqrt(len(values) / (len(values) - 1))


def centre(values: Sequence[float]) -> float:
    """The mean of the values that are no outliers."""
    middle = median(values)
    reach = OUTLIER_SDS * MEDIAN_TO_SD * median([abs(value - middle) for value in values])
    return mean([value for value in values if abs(value - middle) <= reach] if reach else values)


def interval(values: Sequence[float], confidence: float = 0.95) -> Interval:
    """The Hodges-Lehmann estimate with Wilcoxon's interval; Student's where ranks are too few or tied."""
    count = len(values)
    if count < 2:
        return Interval(values[0], -math.inf, math.inf)
    rank = _wilcoxon_rank(count, confidence)
    if rank == 0 or len(set(values)) <= count / 2:
        middle = mean(values)
        error = math.hypot(*(value - middle for value in values)) / math.sqrt(count * (count - 1))
        margin = t_quantile((1 + confidence) / 2, count - 1) * error
        return Interval(middle, middle - margin, middle + margin)
    averages = sorted([(value + other) / 2 for index, value in enumerate(values) for other in values[index:]])
    return Interval(median(averages), averages[rank - 1], averages[-rank])


def relative_change(
    before: Sequence[float], after: Sequence[float], confidence: float = 0.95
) -> Interval | None:
    """From each pair's ratio, as a share of the size before. None if a value has the other sign."""
    sign = math.copysign(1, before[0])
    if any(sign * old <= 0 for old in before) or any(sign * new < 0 for new in after):
        return None
    if 0 in after:  # It has no logarithm.
        shares = interval(
            [min(new / old, MAX_VALUE) - 1 for old, new in zip(before, after, strict=True)], confidence
        )
        return Interval(*(max(share, -1) for share in shares)).times(sign)
    logs = [math.log(abs(new)) - math.log(abs(old)) for old, new in zip(before, after, strict=True)]
    return Interval(*(math.expm1(min(log, 700)) for log in interval(logs, confidence))).times(sign)


def short_of_zero(
    change: Interval, reference: float, before: Sequence[float], after: Sequence[float]
) -> Interval:
    """Noise in the reference must not take a value past zero where no run went: a time cannot fall by 101%."""
    if min(reference, *before, *after) < 0 < max(reference, *before, *after) or reference == 0:
        return change
    bound = max if reference > 0 else min
    estimate, low, high = (bound(amount, -reference) for amount in change)
    if estimate == -reference:
        estimate = median(after) - reference
    return Interval(estimate, min(low, estimate), max(high, estimate))


def chance_of_lead(before: Sequence[float], after: Sequence[float]) -> float:
    """How often chance alone ranks `after` so far above `before` (Mann and Whitney's test)."""
    pairs, wins = len(before) * len(after), sum(new > old for old in before for new in after)
    deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    return 1 - NormalDist(pairs / 2, deviation).cdf(wins - 0.5)


def tick_of(values: Iterable[float]) -> float:
    """The largest step of which every value is a multiple."""
    exact = [Fraction(f"{value:.12g}") for value in set(values)]
    common = math.lcm(*(value.denominator for value in exact))
    return float(Fraction(math.gcd(*(int(value * common) for value in exact)), common))


def last_place(values: Iterable[float]) -> float:
    """The worth of the finest digit among them: 0.01 for 0.25, and 1 for whole numbers."""
    return 10.0 ** min(0, *(int(Decimal(f"{value:.12g}").as_tuple().exponent) for value in values))


@cache
def t_quantile(probability: float, degrees: int) -> float:
    """The value under which Student's t falls with that probability, which is above one half."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_within(angle, degrees) < 2 * probability - 1 else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def _t_within(angle: float, degrees: int) -> float:
    """The chance that |t| < sqrt(degrees) * tan(angle), by the finite series for whole degrees."""
    odd = degrees % 2
    term, total = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total


@cache
def _wilcoxon_rank(count: int, confidence: float) -> int:
    """Which pairwise average, counted from either end, bounds the interval. Zero if there is none."""
    ways = [1] + [0] * (count * (count + 1) // 4)  # How many sets of ranks add up to each sum.
    for rank in range(1, count + 1):
        for total in range(len(ways) - 1, rank - 1, -1):
            ways[total] += ways[total - rank]
    allowed = (1 - confidence) / 2 * 2**count
    rank = 0
    while (allowed := allowed - ways[rank]) >= 0:
        rank += 1
    return rank


def _root_mean_square(sizes: Sequence[float]) -> float:
    return math.hypot(*sizes) / math.sqrt(len(sizes))
