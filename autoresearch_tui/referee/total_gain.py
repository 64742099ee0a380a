"""Measures the baseline against the best afresh, since the gains that earned keeps were partly luck."""

import math
import random
from dataclasses import dataclass, replace
from statistics import median

from autoresearch_tui.metric import MAX_VALUE, Direction
from autoresearch_tui.referee.estimates import (
    difference,
    interval,
    last_place,
    relative_change,
    short_of_zero,
    tick_of,
)
from autoresearch_tui.referee.sampling import OnProgress, Pair, Sampler, Side, Trial

MIN_PAIRS = 4
ROUND_PAIRS = 16
MAX_ROUNDS = 3
CONFIDENCE = 0.978  # At each of three looks, which makes 95% in all (Pocock's boundary).
TIGHT_SHARE = 0.1  # The interval is tight once it is narrower than this share of the gain.


@dataclass(frozen=True)
class Audit:
    improvement_pct: float | None
    """In percent of the baseline. None, like the ends of its 95% interval, if the baseline is zero."""
    low_pct: float | None
    high_pct: float | None
    pairs: int
    baseline: float
    best: float
    answers: str = ""
    """What a comparison of the two's answers has shown."""

    def is_gain(self, direction: Direction) -> bool:
        return direction.prefers(self.best, self.baseline) and (self.low_pct or 0) >= 0


def audit(
    sampler: Sampler,
    direction: Direction,
    rng: random.Random,
    budget_seconds: float,
    on_progress: OnProgress,
    exact: bool = False,
) -> Audit:
    """Side.BEST holds the baseline and Side.CANDIDATE the best. A noisy audit takes MIN_PAIRS at least."""
    return audit_in(Trial(sampler, direction, rng, on_progress), rng, budget_seconds, exact)


def audit_in(trial: Trial, rng: random.Random, budget_seconds: float, exact: bool = False) -> Audit:
    direction = trial.direction
    trial.run_pair()
    if exact:
        trial.exchange_trees()
        trial.run_pair()
        if not any(difference(one.value, other.value) for one, other in zip(*trial.pairs, strict=True)):
            return _summarise(trial.pairs, direction)
    if trial.pairs_left(budget_seconds) < 2 * MIN_PAIRS:
        pairs = max(MIN_PAIRS, 2 * int((trial.pairs_left(budget_seconds) + len(trial.pairs)) / 2))
        _run_round(trial, rng, 0, pairs, warm_up=False)
        return _allowing_for_ticks(trial.pairs, direction)
    start = len(trial.pairs)  # There is time to count the runs so far as a warm-up.
    for _ in range(MAX_ROUNDS):
        pairs = 2 * int(min(ROUND_PAIRS, trial.pairs_left(budget_seconds) - 1) / 2)
        if pairs < MIN_PAIRS:
            break
        _run_round(trial, rng, len(trial.pairs), pairs, warm_up=True)
        if _is_tight(_summarise(trial.pairs[start:], direction)):
            break
    return _allowing_for_ticks(trial.pairs[start:], direction)


def _allowing_for_ticks(pairs: list[Pair], direction: Direction) -> Audit:
    """Where most samples tie, a coarse timer has rounded them all one way, and no number of them shows how far."""
    result = _summarise(pairs, direction)
    before, after = ([sample.value for sample in side] for side in zip(*pairs, strict=True))
    mostly_tied = min(len(set(before)), len(set(after))) <= len(pairs) / 2
    return _widened(result, tick_of(before + after), direction) if mostly_tied else result


def as_timed(result: Audit, direction: Direction) -> Audit:
    """No time is exact. One that never varied has a coarse timer, whose tick may be any step that fits both sides."""
    if result.low_pct != result.high_pct:
        return result
    tick = tick_of((result.baseline, result.best))
    if result.baseline == result.best:  # One value shows no step.
        tick = last_place([result.best])
    return _widened(result, tick, direction)


def _widened(result: Audit, tick: float, direction: Direction) -> Audit:
    if result.low_pct is None or result.high_pct is None:
        return result
    tick_pct = min(100 * tick / abs(result.baseline), MAX_VALUE)
    lowest, highest = -MAX_VALUE, MAX_VALUE
    if result.baseline * result.best >= 0:  # A tick takes no value past zero.
        lowest, highest = (lowest, 100) if direction.prefers(0, result.baseline) else (-100, highest)
    low = max(round(result.low_pct - tick_pct, 8), min(result.low_pct, lowest))
    return replace(
        result, low_pct=low, high_pct=min(result.high_pct + tick_pct, max(result.high_pct, highest))
    )


def _run_round(trial: Trial, rng: random.Random, start: int, pairs: int, *, warm_up: bool) -> None:
    """Each side goes first as often as the other, and spends half of the round in each tree."""
    firsts: list[Side] = []
    while (done := len(trial.pairs) - start) < pairs:
        if done == pairs // 2:
            trial.exchange_trees()
            if warm_up:
                trial.warm_up(*Side)
        firsts = firsts or rng.sample(list(Side), 2)
        trial.run_pair(firsts.pop())
        trial.report((done + 1) / pairs)


def _is_tight(result: Audit) -> bool:
    if result.improvement_pct is None or result.low_pct is None or result.high_pct is None:
        return True
    return result.high_pct - result.low_pct <= TIGHT_SHARE * abs(result.improvement_pct)


def _summarise(pairs: list[Pair], direction: Direction) -> Audit:
    before, after = [pair.best.value for pair in pairs], [pair.candidate.value for pair in pairs]
    baseline, best = median(before), median(after)
    if baseline == 0:
        return Audit(None, None, None, len(pairs), baseline, best)
    change = relative_change(before, after, CONFIDENCE)  # Ratios cancel a load that slows both sides.
    if change is None:
        shares = [(new - old) / abs(baseline) for old, new in zip(before, after, strict=True)]
        sizes = ([value / abs(baseline) for value in side] for side in (before, after))
        change = short_of_zero(interval(shares, CONFIDENCE), math.copysign(1, baseline), *sizes)
    estimate, low, high = (round(pct, 10) + 0.0 for pct in change.times(direction.sign * 100))
    if not all(abs(pct) <= MAX_VALUE for pct in (estimate, low, high)):  # The baseline is as good as zero.
        return Audit(None, None, None, len(pairs), baseline, best)
    return Audit(estimate, low, high, len(pairs), baseline, best)
