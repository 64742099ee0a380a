"""Pairs whose two sides run at once on one core, and the tests of whether such pairs can be believed.

They give only the ratio of the two sides. Every value comes from a run alone.
"""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median
from typing import NamedTuple

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.metric import Direction, format_pct
from autoresearch_tui.referee.calibration import (
    CALIBRATION_SECONDS,
    Calibration,
    completed,
    describe_noise,
    pairs_in,
)
from autoresearch_tui.referee.estimates import Interval, interval, relative_change, scatter
from autoresearch_tui.referee.noise import Noise, RatioNoise
from autoresearch_tui.referee.paired import GIVE_UP_PROMISE, STEADY_TARGET, PairedTest
from autoresearch_tui.referee.referee import Conditions, Referee
from autoresearch_tui.referee.sampling import OnProgress, Pair, Sample, Sampler, Side, ThreadUse, Trial
from autoresearch_tui.referee.total_gain import MIN_PAIRS, Audit, audit_in
from autoresearch_tui.referee.verdict import (
    BenchmarkKind,
    Evidence,
    PrimaryFinding,
    Rules,
    Verdict,
    secondary_gains,
)
from autoresearch_tui.referee.wager import RETEST_PAIRS, Retest, payout

MOST_WAITING = 0.1  # As a share of the CPU time.
MOST_PARALLEL = 0.25
NOTABLE_CHANGE = 0.01  # In either of the two, between the sides.
HARMLESS_SHARE = 0.25  # Of the gain or loss. An error this small cannot turn the verdict.
FORK_SECONDS = 0.006  # When a process starts another, both are ready for up to about this long.
CHANGE_CONFIDENCE = 0.98
HELD_UP_FACTOR = 1.25
PAIRS_ALONE = 4
# Of an audit's budget. On a busy machine, the few pairs in turn that would fit show nothing.
MOST_OVERRUN = 3
WORTH_TRYING_PCT = 2  # Of noise in turn.
QUIETER = 0.75  # What side by side must leave of that noise, unless the machine is plainly busy.
WORTH_CHASING = 0.025  # So that a gain of 3% is seldom missed.
LOWEST_TARGETS = (
    0.25,
    0.5,
)  # In standard deviations of a pair: where pairs are cheap, and where they are dear.
CHASING_SHARE = 0.1  # Of the measuring budget: what a change that does nothing should cost.
DETECTABLE_SHARE = 0.9  # Of the target: the gain that is found about three times in four.
PLAIN_PAIRS = 3  # With the pairs alone, they are the seven that a keep needs.
PLAIN_SDS_AT_ONCE, PLAIN_SDS_IN_TURN = 4, 2
RUINED_WEALTH = 1e-4  # Winning it back would take three times the pairs of a keep.
TRY_SECONDS, TRY_PAIRS = 10, (3, 24)


class Unfit(Exception):
    """Running side by side would mislead. The message says why, as a clause."""


class QuickGain(NamedTuple):
    pct: Interval
    pairs: int
    side_by_side: bool


class PairSampler(ABC):
    """A sampler that can also run both sides at once. All of its samples have their `activity`."""

    @abstractmethod
    def take(self, side: Side, seed: int) -> Sample: ...

    @abstractmethod
    def exchange_trees(self) -> None: ...

    @abstractmethod
    def take_together(self, first: Side, seed: int, *, is_test: bool = False) -> Pair:
        """May raise Unfit. In a test it also looks for files that both sides write."""


class _TrialAtOnce(Trial):
    """Both values of a pair are divided by their mean. That takes out the machine's pace and treats the sides alike,
    so the coin, which now picks who is started first, still makes each bet fair.
    """

    def __init__(self, sampler: PairSampler, like: Trial, *, is_test: bool = False) -> None:
        super().__init__(sampler, *like.settings())
        self.as_taken: list[Pair] = []
        self._take_together = partial(sampler.take_together, is_test=is_test)

    def _take_pair(self, first: Side, seed: int) -> Pair:
        return Pair(*map(self._count, self._shares(first, seed)))

    def _take(self, side: Side, seed: int) -> Sample:
        best, candidate = self._shares(side, seed)
        return self._count(best if side is Side.BEST else candidate)

    def _shares(self, first: Side, seed: int) -> list[Sample]:
        self.as_taken.append(pair := self._take_together(first, seed))
        if min(pair.best.value, pair.candidate.value) <= 0:
            raise Unfit("the metric is not above zero, so it is no time or rate")
        mean, seconds = pair.best.value / 2 + pair.candidate.value / 2, max(each.seconds for each in pair)
        return [replace(each, value=each.value / mean, seconds=seconds / 2) for each in pair]


class _Test(PairedTest):
    """Its bet can go on from another's, so that a second way of measuring gives no second chance."""

    @property
    def wealth(self) -> float:
        return self._wealth

    def go_on_from(self, other: "_Test") -> None:
        self._wealth = min(self._wealth, other.wealth)


class _TestAtOnce(_Test):
    """A gain so plain that pairs in turn show it too lets those count, which it needs in any case."""

    most_pairs = RETEST_PAIRS  # The budget or the lack of promise ends it.
    reach_sds = 1.5  # The noise swells with each burst of load.

    def run_with(self, alone: Trial, in_turn: Noise) -> PrimaryFinding:
        self._alone, self._run_seconds = alone, alone.samples[Side.CANDIDATE][-1].seconds
        share = in_turn.of_pair / in_turn.level if in_turn.level > 0 else math.inf
        self._plain = max(PLAIN_SDS_AT_ONCE * self._noise.of_pair, PLAIN_SDS_IN_TURN * share)
        return self.run()

    def _bet(self) -> None:
        gains = self._trial.gains
        if len(gains) == PLAIN_PAIRS and min(gains) > self._plain and not self._alone.pairs:
            self._trial.exchange_trees()
            for _ in range(PAIRS_ALONE):
                self._wealth *= payout(self._alone.run_pair(), 0, 0)
        else:
            super()._bet()

    def _payout(self, gain: float, expected: float, noise: float) -> float:
        """All is staked on the sign alone, which is as fair, for as long as every pair is plain."""
        is_plain = min([*self._trial.gains[:-1], abs(gain)]) > self._plain
        return payout(gain, expected, 0 if is_plain else noise)

    def _pair_noise(self) -> float:
        """Shorter runs or more load make pairs noisier, and stakes sized for the old noise ruin a real gain."""
        gains, known = self._trial.gains, super()._pair_noise()
        seen = scatter(gains) if len(gains) >= PLAIN_PAIRS else 0
        return seen if seen and seen > known * (1 + 2 / math.sqrt(len(gains) - 1)) else known

    def _promise(self) -> float:
        return super()._promise() if self._wealth > RUINED_WEALTH else GIVE_UP_PROMISE

    def _target(self, pair_noise: float) -> float:
        target = pair_noise * _target_sds(pair_noise, self._run_seconds, self._rules)
        return min(super()._target(pair_noise), max(self._rules.min_effect_pct / 100, target))


def _target_sds(pair_noise: float, run_seconds: float, rules: Rules) -> float:
    """A short run is only a few of the scheduler's slices long, which leaves noise that is worth more pairs."""
    pairs = CHASING_SHARE * rules.budget_seconds / max(2 * run_seconds, 1e-9)
    affordable = math.sqrt(-2 * GIVE_UP_PROMISE / pairs)  # A no-op loses half its square in each pair.
    lowest = max(LOWEST_TARGETS[0], min(affordable, LOWEST_TARGETS[1]))
    return max(lowest, min(WORTH_CHASING / (pair_noise or 1), STEADY_TARGET))


class SideBySideReferee(Referee):
    """Judges side by side where its sampler can, and the benchmark and the change allow it.

    One that `chooses` does so only where that lowers the noise.
    """

    def __init__(self, rules: Rules, rng: random.Random, *, chooses: bool = False) -> None:
        super().__init__(rules, rng)
        self._chooses = chooses

    def calibrate(
        self, sampler: Sampler, on_progress: OnProgress, first: Sample | None = None
    ) -> Calibration:
        self.memory.at_once = None
        if not isinstance(sampler, PairSampler):
            return super().calibrate(sampler, on_progress, first)
        trial, why = self._trial(sampler, on_progress), ""
        in_turn = self._calibrate(trial, first, CALIBRATION_SECONDS / 3)
        busy, noise_pct = is_busy(trial.paired_samples), in_turn.noise_pct or 0
        self.memory.conditions = Conditions(busy, noise_pct)
        if self.kind is BenchmarkKind.SLOW:
            why = "too few samples fit in the measuring budget"
        elif self.kind is BenchmarkKind.NOISY and (not self._chooses or busy or noise_pct > WORTH_TRYING_PCT):
            try:
                noise = learn_noise(sampler, trial, pairs_in(CALIBRATION_SECONDS / 2, in_turn.run_seconds))
                if not self._chooses or 100 * noise.of_run < noise_pct * (1 if busy else QUIETER):
                    self.memory.at_once = noise
                    return as_side_by_side(in_turn, noise, self.rules)
            except Unfit as unfit:
                why = str(unfit)
        least = pairs_in(CALIBRATION_SECONDS, in_turn.run_seconds)
        return replace(completed(in_turn, trial, self.memory.noise, self.rules, least), not_side_by_side=why)

    def judge(self, sampler: Sampler, on_progress: OnProgress, retest: Retest | None = None) -> Verdict:
        self._pair_sampler = sampler if isinstance(sampler, PairSampler) else None
        self._evidence = Evidence()
        verdict = super().judge(sampler, on_progress, retest)
        verdict.evidence.update(self._evidence)
        if why := self._evidence.get("in_turn_because"):
            return replace(verdict, reason=f"{verdict.reason} Measured in turn, because {why}.")
        return verdict

    def noise_now(self, run_seconds: float) -> Calibration | None:
        now, noise = super().noise_now(run_seconds), self.memory.at_once
        return as_side_by_side(now, noise, self.rules) if now and noise else now

    def _find(self, trial: Trial, retest: Retest | None) -> PrimaryFinding:
        """`trial` gets the runs alone."""
        memory, sampler = self.memory, self._pair_sampler
        if sampler and memory.at_once and self.kind is BenchmarkKind.NOISY:
            finding = self._find_at_once(sampler, memory.at_once, trial, retest)
        else:
            finding = super()._find(trial, retest)
        if self._chooses and self.kind is BenchmarkKind.NOISY:
            then, noise, busy = memory.conditions, memory.noise, is_busy(trial.samples[Side.CANDIDATE])
            is_noisier = 100 * noise.of_run > max(WORTH_TRYING_PCT, 2 * then.noise_pct) * noise.level > 0
            differs = then.was_busy and not busy if memory.at_once else is_noisier or busy > then.was_busy
            then.verdicts_otherwise = then.verdicts_otherwise + 1 if differs else 0
        return finding

    def _find_at_once(
        self, sampler: PairSampler, noise: RatioNoise, trial: Trial, retest: Retest | None
    ) -> PrimaryFinding:
        memory, at_once = self.memory, _TrialAtOnce(sampler, trial)
        test = _TestAtOnce(at_once, noise, self.rules, retest)
        try:
            _try_alone(trial, Side.CANDIDATE, "the change")
            finding = test.run_with(trial, memory.noise)
            pairs = len(at_once.pairs) + len(trial.pairs)
            _check_alike(at_once.as_taken, trial.samples[Side.CANDIDATE])
            gain, level = finding.gain.times(1 / finding.reference), memory.noise.level
            if finding.confirmed or trial.pairs:  # Pairs alone may have refuted a plain gain.
                _compare_alone(trial, trial.direction.sign * gain.estimate)
                level = median(trial.values(Side.BEST))
            finding = replace(finding, reference=level, gain=gain.times(level))
            noise.learn_pairs(at_once.gains)
            self._evidence = {"side_by_side": True, "pairs": pairs}
            if moves := secondary_gains(at_once.as_taken):
                self._evidence["secondary_gains_pct"] = moves
        except Unfit as unfit:
            in_turn = _Test(trial, memory.noise, self.rules, retest)
            in_turn.go_on_from(test)
            finding = in_turn.run()
            self._evidence = {"side_by_side": False, "in_turn_because": str(unfit)}
        memory.noise.learn_pairs(trial.gains)
        memory.noise.learn_best(trial.values(Side.BEST))
        trial.runs += 2 * len(at_once.as_taken)
        trial.seconds += sum(max(each.seconds for each in pair) for pair in at_once.as_taken)
        return finding


def learn_noise(sampler: PairSampler, trial: Trial, pairs: int) -> RatioNoise:
    """Raises Unfit unless the benchmark suits. Both sides must hold the same code.

    The trial's pairs, if it has any, show how the benchmark runs alone.
    """
    if alone := trial.paired_samples:
        _check_alone(alone, "the benchmark")
    else:
        _try_alone(trial, Side.CANDIDATE, "the benchmark")
        alone = trial.samples[Side.CANDIDATE][-1:]
    test = _TrialAtOnce(sampler, trial, is_test=True)
    for index in range(pairs):
        test.run_pair()
        test.report((index + 1) / pairs)
    waits = (max(_activity(sample).waiting_seconds for sample in pair) for pair in test.as_taken)
    if median(waits) > 2 * MOST_WAITING * _cpu_seconds(alone):
        raise Unfit("two samples at once wait for each other, as for a lock")
    noise = RatioNoise()
    noise.learn_pairs(test.gains)
    return noise


def is_busy(samples: Sequence[Sample]) -> bool:
    """Whether these runs took much longer than they computed, as they do in a queue for a core."""
    shares = [each.seconds / each.cpu_seconds for each in samples if each.cpu_seconds]
    return bool(shares) and median(shares) > HELD_UP_FACTOR


def is_held_up(samples: Sequence[Sample]) -> bool:
    """Whether these runs computed in one thread, and spent much of their time queueing for a core."""
    try:
        _check_alone(samples, "the benchmark")
    except Unfit:
        return False
    return median(sample.seconds for sample in samples) > HELD_UP_FACTOR * _cpu_seconds(samples)


def as_side_by_side(in_turn: Calibration, noise: RatioNoise, rules: Rules) -> Calibration:
    """The same values, with the noise that verdicts now meet."""
    samples = [Sample(value, in_turn.run_seconds) for value in in_turn.samples]
    target = DETECTABLE_SHARE * _target_sds(noise.of_pair, in_turn.run_seconds, rules)
    now = describe_noise(in_turn.kind, samples, noise.of_run * in_turn.value, rules, target)
    summary = f"{now.summary} That is side by side; in turn the noise is {format_pct(in_turn.noise_pct, signed=False)}."
    return replace(now, secondary=in_turn.secondary, summary=summary, side_by_side=True)


def quick_gain(sampler: Sampler, direction: Direction, rng: random.Random) -> QuickGain | None:
    """For a try: a few pairs, side by side if the sampler and the change allow it. They decide nothing."""
    alone = Trial(sampler, direction, rng, ignore)

    def gain_in(trial: Trial) -> QuickGain | None:
        while len(trial.pairs) < TRY_PAIRS[trial.pairs_left(TRY_SECONDS) >= 1]:
            trial.run_pair()
        before, after = ([run.value for run in side] for side in zip(*trial.pairs, strict=True))
        change = relative_change(before, after)
        return change and QuickGain(change.times(100 * direction.sign), len(trial.pairs), trial is not alone)

    if isinstance(sampler, PairSampler):
        with suppress(Unfit):
            _try_alone(alone, Side.CANDIDATE, "the change")
            found = gain_in(at_once := _TrialAtOnce(sampler, alone))
            _check_alike(at_once.as_taken, alone.samples[Side.CANDIDATE])
            return found
    return gain_in(alone)


def audit_side_by_side(
    sampler: PairSampler, rules: Rules, rng: random.Random, on_progress: OnProgress
) -> Audit:
    """Raises Unfit if the two must be compared in turn."""
    alone = Trial(sampler, rules.direction, rng, on_progress)
    for side in Side:
        _try_alone(alone, side, "the benchmark")
    at_once = _TrialAtOnce(sampler, alone, is_test=True)
    budget = rules.budget_seconds - (1 + PAIRS_ALONE) * alone.seconds
    if (1 + PAIRS_ALONE + MIN_PAIRS) * alone.seconds > MOST_OVERRUN * rules.budget_seconds:
        raise Unfit("too few samples fit in the measuring budget")
    result = audit_in(at_once, rng, budget)
    _check_alike(at_once.as_taken, alone.samples[Side.CANDIDATE])
    change = rules.direction.sign * (result.improvement_pct or 0) / 100
    _compare_alone(alone, change)
    # Each run alone speaks for both sides, now that their ratio is known.
    as_baseline = [value / (1 + change) for value in alone.values(Side.CANDIDATE)]
    baseline = median([*alone.values(Side.BEST), *as_baseline])
    return replace(result, baseline=baseline, best=baseline * (1 + change))


def _try_alone(trial: Trial, side: Side, subject: str) -> None:
    """Only a run that has every core shows how many it would use."""
    try:
        _check_alone([trial.run(side)], subject)
    except Unfit:  # It may have had to build.
        _check_alone([trial.run(side)], subject)


def _check_alone(samples: Sequence[Sample], subject: str) -> None:
    activities = [_activity(sample) for sample in samples]
    if median(each.parallel_share for each in activities) > MOST_PARALLEL:
        raise Unfit(f"{subject} computes in several threads or processes, which one core would hold back")
    if median(each.waiting_seconds / each.cpu_seconds for each in activities) > MOST_WAITING:
        raise Unfit(f"{subject} spends time waiting, as for a sleep, a disk, a server or a GPU")


def _check_alike(pairs: Sequence[Pair], alone: Sequence[Sample]) -> None:
    """On a shared core, waiting costs less than it should and a thread gains nothing."""
    sides, cpu = [(_activity(best), _activity(other)) for best, other in pairs], _cpu_seconds(alone)
    waiting = [(other.waiting_seconds - best.waiting_seconds) / cpu for best, other in sides]
    threads = [other.parallel_share - best.parallel_share for best, other in sides]
    seen = median(other.value / best.value for best, other in pairs) - 1
    notable = max(NOTABLE_CHANGE, HARMLESS_SHARE * abs(seen))
    for what, shares, floor in (("waiting", waiting, 0), ("use of threads", threads, FORK_SECONDS / cpu)):
        estimate, low, high = interval(shares, CHANGE_CONFIDENCE)
        is_plain = min(shares) > MOST_WAITING or max(shares) < -MOST_WAITING
        is_shown = abs(estimate) > notable and not low <= 0 <= high
        if (is_plain or is_shown) and abs(estimate) > floor:
            raise Unfit(f"the two sides differ in their {what}")


def _compare_alone(trial: Trial, change: float) -> None:
    """Takes pairs in turn, and raises Unfit if they rule out a change of about this share."""
    while len(trial.pairs) < PAIRS_ALONE:
        trial.run_pair()
    for side in Side:
        _check_alone(trial.samples[side][-PAIRS_ALONE:], "the benchmark")
    before, after = (trial.values(side)[-PAIRS_ALONE:] for side in (Side.BEST, Side.CANDIDATE))
    seen, slack = relative_change(before, after, CHANGE_CONFIDENCE), min(HARMLESS_SHARE * abs(change), 0.02)
    if seen is None or not seen.low - slack <= change <= seen.high + slack:
        raise Unfit("samples alone show another gain than samples at once")


def _cpu_seconds(samples: Sequence[Sample]) -> float:
    return median(_activity(sample).cpu_seconds for sample in samples)


def _activity(sample: Sample) -> ThreadUse:
    assert sample.activity
    return sample.activity
