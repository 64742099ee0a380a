"""The figures of the dashboard's panes. docs/reference/figures.md defines each."""

import math
from dataclasses import dataclass
from itertools import combinations, takewhile, zip_longest
from statistics import fmean, median
from typing import Literal, NamedTuple

from autoresearch_tui.analysis.attention import CRASHES_IN_A_ROW, STALL_RUNS
from autoresearch_tui.analysis.gain import Gain
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.tally import WINDOW
from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.readings.names import is_time, suggested_direction
from autoresearch_tui.text import counted

_WEIGHTS = (20, 40, 40)
_GOOD_KEEP_SHARE = 0.2
_CRASHES_TO_NO_HEALTH = 5
_EXPERIMENTS_TO_JUDGE_PROGRESS = 5
Trend = Literal["improving", "flat", "worsening"]

_PERIOD = 5
_TREND_RUNS = 10
_FEWEST_RUNS = 3
_CONSISTENT_PCT = 5
_CHANGE_OF_PACE = 1.25


Momentum = Literal["accelerating", "steady", "slowing", "stalled"]
"""The gain of the best over the last five experiments, against the five before."""


@dataclass(frozen=True, slots=True)
class Health:
    score: int | None
    """From 0 to 100. The three parts run from 0 to 1, and are None while there is too little to judge."""
    integrity: float | None
    stability: float | None
    progress: float | None
    reasons: tuple[str, ...]
    """One sentence for each part that lowers the score, the gravest first."""

    @classmethod
    def of(cls, session: Session) -> "Health":
        segment, problems = session.segment, session.problem_count
        recent = [segment.runs[index].status for index in segment.tally.recent_experiments]
        crashes, keeps = recent.count(Status.CRASH), recent.count(Status.KEEP)
        integrity = 1 - problems / max(session.entries, problems) if problems or session.total_runs else None
        in_a_row = len(list(takewhile(lambda status: status is Status.CRASH, reversed(recent))))
        since_best = segment.tally.since_best
        crashing, stalled = in_a_row >= CRASHES_IN_A_ROW, since_best >= STALL_RUNS
        # What the header warns of must not be averaged away, by earlier keeps or by a clean log.
        crash_limit = max(1 - in_a_row / _CRASHES_TO_NO_HEALTH, 0.0) if crashing else 1.0
        stall_limit = max(1 - since_best / WINDOW, 0.0) if stalled else 1.0
        stability = min(1 - crashes / len(recent), crash_limit) if recent else None
        progress = None
        if len(recent) >= _EXPERIMENTS_TO_JUDGE_PROGRESS:
            progress = min(keeps / len(recent) / _GOOD_KEEP_SHARE, stall_limit)

        window = f"the last {len(recent)} experiments"
        reasons = []
        if crashing:
            reasons.append(f"The last {in_a_row} experiments crashed.")
        if stalled:
            reasons.append(f"No gain in the last {since_best:,} experiments.")
        if crashes and not crashing:
            reasons.append(
                f"{crashes} of {window} crashed." if recent[1:] else "The only experiment crashed."
            )
        if not stalled and progress is not None and progress < 1:
            count = f"Only {keeps}" if keeps else "None"
            reasons.append(f"{count} of {window} {'were' if keeps > 1 else 'was'} kept.")
        if problems:
            reasons.append(f"The log has {counted(problems, 'problem')}.")
        score = _score((integrity, stability, progress), limit=min(crash_limit, stall_limit))
        return cls(score if recent or problems else None, integrity, stability, progress, tuple(reasons))


def _score(parts: tuple[float | None, ...], limit: float) -> int | None:
    known = [(part, weight) for part, weight in zip(parts, _WEIGHTS, strict=True) if part is not None]
    if not known:
        return None
    # Rounded down, so that 100 means that nothing is wrong.
    score = 100 * sum(part * weight for part, weight in known) / sum(weight for _, weight in known)
    return math.floor(round(min(score, 100 * limit), 9))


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
        periods = _periods(values, direction)
        trend = _trend(values[-_TREND_RUNS:], direction)
        if periods and trend != {"better": "improving", "worse": "worsening"}.get(periods.label):
            trend = "flat"  # The order and the means must agree.
        return cls(
            experiments=tally.experiments,
            momentum=_momentum(segment, trend),
            success_rate=_ratio(tally.kept_experiments, tally.experiments),
            improvement_rate=_ratio(tally.looked_better, tally.compared) if direction else None,
            trend=trend,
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
            periods=periods,
            health=Health.of(session),
        )


def _ratio(amount: float | None, count: int) -> float | None:
    return amount / count if amount is not None and count else None


def _total_improvement(segment: Segment, gain: Gain) -> float | None:
    start = gain.since or segment.baseline
    if not (segment.direction and start) or start.value is None or gain.value is None or gain.unsure:
        return None
    return segment.direction.sign * (gain.value - start.value) + 0.0


def _change_pct(segment: Segment, index: int) -> float:
    """How far a run lay from the best of its time. Infinite for any step away from zero."""
    run, reference = segment.runs[index], segment.best_before(index)
    if run.gain_pct is not None:
        return abs(run.gain_pct)
    if run.value == reference:
        return 0.0
    change = gain_pct(reference, run.value, Direction.HIGHER) if reference and run.value is not None else None
    return round(abs(change), 9) if change is not None and abs(change) < 1e300 else math.inf


def _momentum(segment: Segment, trend: Trend | None) -> Momentum | None:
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
        return "accelerating" if trend == "improving" else "steady"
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


class Move(NamedTuple):
    """Of a secondary metric, from the baseline to the latest keep, by the logged values."""

    name: str
    before: float | None
    after: float | None
    pct: float | None
    is_worse: bool
    """Going by its name. Never said of a time where the machine's speed is known to drift."""


def secondary_moves(segment: Segment) -> list[Move]:
    """The largest rises and falls in turn, so that many gains cannot hide a cost. Then those that stood still."""
    start, end = segment.baseline, segment.latest_keep
    before, after = (start and start.metrics) or {}, (end and end.metrics) or {}
    moves = []
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if name != segment.metric and not (start and end and (old, new) == (start.value, end.value)):
            pct = gain_pct(old, new, Direction.HIGHER) if old and new is not None else None
            direction = None if segment.paired and is_time(name, "") else suggested_direction(name)
            moves.append(Move(name, old, new, pct, bool(direction and pct and direction.sign * pct < 0)))
    moves.sort(key=lambda move: -abs(move.pct or 0))
    rises, falls = ([move for move in moves if sign * (move.pct or 0) > 0] for sign in (1, -1))
    in_turn = zip_longest(*((falls, rises) if falls and falls[0].is_worse else (rises, falls)))
    moved = [move for pair in in_turn for move in pair if move]
    if (worst := next((move for move in moves if move.is_worse), None)) and worst not in moved[:2]:
        moved.insert(1, moved.pop(moved.index(worst)))
    return moved + [move for move in moves if not move.pct]
