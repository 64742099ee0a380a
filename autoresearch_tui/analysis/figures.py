"""The figures of the dashboard's panes. docs/figures.md defines each."""

import math
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median
from typing import Literal

from autoresearch_tui.analysis.gain import Gain
from autoresearch_tui.analysis.health import Health
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.metric import Direction, gain_pct

Trend = Literal["improving", "flat", "worsening"]

_PERIOD = 5
_TREND_RUNS = 10
_FEWEST_RUNS = 3
_CONSISTENT_PCT = 5
_CHANGE_OF_PACE = 1.25


Momentum = Literal["accelerating", "steady", "slowing", "stalled"]
"""The gain of the best over the last five experiments, against the five before."""


@dataclass(frozen=True, slots=True)
class Periods:
    """The mean of the last `runs` measurements against that of as many before them."""

    runs: int
    recent: float
    earlier: float
    gain_pct: float | None
    label: Literal["better", "same", "worse"]


@dataclass(frozen=True, slots=True)
class Figures:
    """Rates run from 0 to 1. A positive gain is better in either direction. None: too little data."""

    experiments: int
    momentum: Momentum | None
    success_rate: float | None
    improvement_rate: float | None
    trend: Trend | None
    keep_streak: int
    longest_keep_streak: int
    discard_streak: int
    since_best: int
    """Experiments since the last new best."""
    consistency: float | None
    volatility_pct: float | None
    average_5: float | None
    average_10: float | None
    total_improvement: float | None
    """In the metric's unit."""
    total_improvement_pct: float | None
    improvement_per_run: float | None
    improvement_per_run_pct: float | None
    periods: Periods | None
    health: Health

    @classmethod
    def of(cls, session: Session) -> "Figures":
        segment = session.segment
        tally, direction = segment.tally, None if segment.unsure else segment.direction
        values = [value for i in tally.recent_measured if (value := segment.value_at(i)) is not None]
        changes = [_change_pct(segment, index) for index in tally.recent_compared]
        finite = [change for change in changes if math.isfinite(change)]
        close = sum(change <= _CONSISTENT_PCT for change in changes)
        gain = Gain.of(segment)
        total = _total_improvement(segment, gain)
        return cls(
            experiments=tally.experiments,
            momentum=_momentum(segment),
            success_rate=_ratio(tally.kept_experiments, tally.experiments),
            improvement_rate=_ratio(tally.looked_better, tally.compared) if direction else None,
            trend=_trend(values[-_TREND_RUNS:], direction),
            keep_streak=tally.keep_streak,
            longest_keep_streak=tally.longest_keep_streak,
            discard_streak=tally.discard_streak,
            since_best=tally.since_best,
            consistency=close / len(changes) if len(changes) >= _FEWEST_RUNS else None,
            volatility_pct=median(finite) if len(finite) >= _FEWEST_RUNS else None,
            average_5=fmean(values[-5:]) if len(values) >= 5 else None,
            average_10=fmean(values[-10:]) if len(values) >= 10 else None,
            total_improvement=total,
            total_improvement_pct=gain.pct,
            improvement_per_run=_ratio(total, tally.experiments),
            improvement_per_run_pct=_ratio(gain.pct, tally.experiments),
            periods=_periods(values, direction),
            health=Health.of(session),
        )


def _ratio(amount: float | None, count: int) -> float | None:
    return amount / count if amount is not None and count else None


def _total_improvement(segment: Segment, gain: Gain) -> float | None:
    start = gain.since or segment.baseline
    if not (segment.direction and start) or start.value is None or gain.best is None or gain.unsure:
        return None
    return segment.direction.sign * (gain.best - start.value) + 0.0


def _change_pct(segment: Segment, index: int) -> float:
    """How far a run lay from the best of its time. Infinite for any step away from zero."""
    run, reference = segment.runs[index], segment.best_before(index)
    if run.gain_pct is not None:
        return abs(run.gain_pct)
    if run.value == reference:
        return 0.0
    change = gain_pct(reference, run.value, Direction.HIGHER) if reference and run.value is not None else None
    return round(abs(change), 9) if change is not None and abs(change) < 1e300 else math.inf


def _momentum(segment: Segment) -> Momentum | None:
    indices, direction = segment.tally.recent_experiments, segment.direction
    if len(indices) < 2 * _PERIOD or direction is None or segment.baseline is None or segment.unsure:
        return None
    marks = (indices[-2 * _PERIOD], indices[-_PERIOD], len(segment.runs))
    bests = [segment.level_before(index) for index in marks]
    start, middle, end = ((segment.baseline.value or 0.0) if best is None else best for best in bests)
    # Compared in the metric's unit, since percentages of zero have no meaning.
    earlier, recent = direction.sign * (middle - start), direction.sign * (end - middle)
    if recent <= 0:
        return "stalled"
    if recent > earlier * _CHANGE_OF_PACE:
        return "accelerating"
    return "slowing" if earlier > recent * _CHANGE_OF_PACE else "steady"


def _trend(values: list[float], direction: Direction | None) -> Trend | None:
    """By Kendall's tau against time, on which one outlier has little hold."""
    if len(values) < _FEWEST_RUNS or direction is None:
        return None
    pairs = [
        direction.prefers(new, old) - direction.prefers(old, new) for old, new in combinations(values, 2)
    ]
    if 3 * abs(sum(pairs)) <= len(pairs):
        return "flat"
    return "improving" if sum(pairs) > 0 else "worsening"


def _periods(values: list[float], direction: Direction | None) -> Periods | None:
    runs = min(_PERIOD, len(values) // 2)
    if runs < _FEWEST_RUNS or direction is None:
        return None
    recent, earlier = fmean(values[-runs:]), fmean(values[-2 * runs : -runs])
    gain = gain_pct(earlier, recent, direction)
    if math.isclose(recent, earlier, rel_tol=1e-12):
        return Periods(runs, recent, earlier, 0.0, "same")
    return Periods(runs, recent, earlier, gain, "better" if direction.prefers(recent, earlier) else "worse")
