"""Pairs whose two sides run at once on one core, and the tests of whether such pairs can be believed.

They give only the ratio of the two sides. Every value comes from a run alone.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from autoresearch_tui.metric import format_pct
from autoresearch_tui.referee.audit import MIN_PAIRS, Audit, audit
from autoresearch_tui.referee.calibration import (
    CALIBRATION_SECONDS,
    Calibration,
    before_halting,
    describe_noise,
    pairs_in,
)
from autoresearch_tui.referee.estimates import interval, relative_change
from autoresearch_tui.referee.moves import secondary_gains
from autoresearch_tui.referee.noise import RatioNoise
from autoresearch_tui.referee.paired import STEADY_TARGET, PairedTest
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.retest import Retest
from autoresearch_tui.referee.sampling import OnProgress, Pair, Sample, Sampler, Side, ThreadUse, Trial
from autoresearch_tui.referee.verdict import BenchmarkKind, PrimaryFinding, Rules, Verdict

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
WORTH_CHASING = 0.03
LOWEST_TARGET = 0.5  # In standard deviations of a pair.


class Unfit(Exception):
    """Running side by side would mislead. The message says why, as a clause."""


class PairSampler(ABC):
    """A sampler that can also run both sides at once. All of its samples have their `activity`."""

    @abstractmethod
    def take(self, side: Side, seed: int) -> Sample: ...

    @abstractmethod
    def exchange_trees(self) -> None: ...

    @abstractmethod
    def take_together(self, first: Side, seed: int, *, is_test: bool = False) -> Pair:
        """May raise Unfit. In a test it also looks for files that both sides write."""


class _Together:
    """Makes pairs at once look like pairs in turn, so that one test and one audit serve both.

    Both values are divided by their mean. That takes out the machine's pace and treats the sides alike,
    so the coin, which now picks who is started first, still makes each bet fair.
    """

    def __init__(self, sampler: PairSampler, *, is_test: bool = False) -> None:
        self.pairs: list[Pair] = []
        self.exchange_trees = sampler.exchange_trees
        self._sampler, self._is_test = sampler, is_test
        self._seed: int | None = None

    def take(self, side: Side, seed: int) -> Sample:
        if seed != self._seed:
            self._seed = seed
            self.pairs.append(self._sampler.take_together(side, seed, is_test=self._is_test))
        pair = self.pairs[-1]
        if min(pair.best.value, pair.candidate.value) <= 0:
            raise Unfit("the metric is not above zero, so it is no time or rate")
        sample = pair.best if side is Side.BEST else pair.candidate
        mean = pair.best.value / 2 + pair.candidate.value / 2
        return replace(sample, value=sample.value / mean, seconds=self._seconds(pair) / 2)

    @property
    def seconds(self) -> float:
        return sum(map(self._seconds, self.pairs))

    @staticmethod
    def _seconds(pair: Pair) -> float:
        return max(pair.best.seconds, pair.candidate.seconds)


class _Test(PairedTest):
    """Its bet can go on from another's, so that a second way of measuring gives no second chance."""

    @property
    def wealth(self) -> float:
        return self._wealth

    def go_on_from(self, other: "_Test") -> None:
        self._wealth = min(self._wealth, other.wealth)


class _TestAtOnce(_Test):
    def _target(self, pair_noise: float) -> float:
        """A short run is only a few of the scheduler's slices long, which leaves noise that is worth more pairs."""
        target = max(LOWEST_TARGET * pair_noise, min(WORTH_CHASING, STEADY_TARGET * pair_noise))
        return min(super()._target(pair_noise), max(self._rules.min_effect_pct / 100, target))


class SideBySideReferee(Referee):
    """Judges side by side where its sampler can, and the benchmark and the change allow it."""

    def calibrate(
        self, sampler: Sampler, on_progress: OnProgress, first: Sample | None = None
    ) -> Calibration:
        self.memory.at_once = None
        if not isinstance(sampler, PairSampler):
            return super().calibrate(sampler, on_progress, first)
        trial = self._trial(sampler, on_progress)
        calibration = self._calibrate(trial, first)
        if self.kind is BenchmarkKind.EXACT:
            return calibration
        try:
            if self.kind is BenchmarkKind.SLOW:
                raise Unfit("too few samples fit in the measuring budget")
            pairs = pairs_in(CALIBRATION_SECONDS / 2, calibration.run_seconds)
            self.memory.at_once = learn_noise(sampler, trial, pairs)
        except Unfit as unfit:
            calibration = before_halting(calibration, trial, self.memory.noise, self.rules)
            return replace(calibration, not_side_by_side=str(unfit))
        return as_side_by_side(calibration, self.memory.at_once, self.rules)

    def judge(self, sampler: Sampler, on_progress: OnProgress, retest: Retest | None = None) -> Verdict:
        self._together = _Together(sampler) if isinstance(sampler, PairSampler) else None
        self._evidence: dict[str, object] = {}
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
        memory, together = self.memory, self._together
        if not together or not memory.at_once or self.kind is not BenchmarkKind.NOISY:
            return super()._find(trial, retest)
        at_once = trial.like(together)
        test = _TestAtOnce(at_once, memory.at_once, self.rules, retest)
        try:
            _try_alone(trial, Side.CANDIDATE, "the change")
            finding = test.run()
            _check_alike(together.pairs, trial.samples[Side.CANDIDATE])
            gain, level = finding.gain.times(1 / finding.reference), memory.noise.level
            if finding.confirmed:
                _compare_alone(trial, trial.direction.sign * gain.estimate)
                level = median(trial.values(Side.BEST))
            finding = replace(finding, reference=level, gain=gain.times(level))
            memory.at_once.learn_pairs(at_once.gains)
            self._evidence = {"side_by_side": True, "pairs": len(at_once.pairs)}
            if moves := secondary_gains(together.pairs):
                self._evidence["secondary_gains_pct"] = moves
        except Unfit as unfit:
            in_turn = _Test(trial, memory.noise, self.rules, retest)
            in_turn.go_on_from(test)
            finding = in_turn.run()
            self._evidence = {"side_by_side": False, "in_turn_because": str(unfit)}
        memory.noise.learn_pairs(trial.gains)
        memory.noise.learn_best(trial.values(Side.BEST))
        trial.runs += 2 * len(together.pairs)
        trial.seconds += together.seconds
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
    together = _Together(sampler, is_test=True)
    test = trial.like(together)
    for index in range(pairs):
        test.run_pair()
        test.report((index + 1) / pairs)
    waits = (max(_activity(sample).waiting_seconds for sample in pair) for pair in together.pairs)
    if median(waits) > 2 * MOST_WAITING * _cpu_seconds(alone):
        raise Unfit("two samples at once wait for each other, as for a lock")
    noise = RatioNoise()
    noise.learn_pairs(test.gains)
    return noise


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
    now = describe_noise(in_turn.kind, samples, noise.of_run * in_turn.value, rules)
    summary = f"{now.summary} That is side by side; in turn the noise is {format_pct(in_turn.noise_pct, signed=False)}."
    return replace(now, secondary=in_turn.secondary, summary=summary)


def audit_side_by_side(
    sampler: PairSampler, rules: Rules, rng: random.Random, on_progress: OnProgress
) -> Audit:
    """Raises Unfit if the two must be compared in turn."""
    alone = Trial(sampler, rules.direction, rng, on_progress)
    for side in Side:
        _try_alone(alone, side, "the benchmark")
    together = _Together(sampler, is_test=True)
    budget = rules.budget_seconds - (1 + PAIRS_ALONE) * alone.seconds
    if (1 + PAIRS_ALONE + MIN_PAIRS) * alone.seconds > MOST_OVERRUN * rules.budget_seconds:
        raise Unfit("too few samples fit in the measuring budget")
    result = audit(together, rules.direction, rng, budget, on_progress)
    _check_alike(together.pairs, alone.samples[Side.CANDIDATE])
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
    for _ in range(PAIRS_ALONE):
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
