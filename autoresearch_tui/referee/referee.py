"""Decides whether a candidate is really better than the best so far."""

import random
from dataclasses import dataclass, field, replace
from statistics import median

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.calibration import (
    CALIBRATION_SECONDS,
    Calibration,
    calibrate,
    completed,
    describe_noise,
    inexact_kind,
)
from autoresearch_tui.referee.exact import ExactTest
from autoresearch_tui.referee.limits import broken_guardrail, measure_worsening
from autoresearch_tui.referee.noise import Noise, RatioNoise
from autoresearch_tui.referee.paired import PairedTest
from autoresearch_tui.referee.sampling import OnProgress, Sample, Sampler, Side, Trial, median_secondary
from autoresearch_tui.referee.slow import judge_slow
from autoresearch_tui.referee.verdict import (
    BenchmarkKind,
    PrimaryFinding,
    Rules,
    Verdict,
    percent_of,
    verdict_on,
)
from autoresearch_tui.referee.wager import Retest

__all__ = ["Calibration", "Memory", "Referee", "Rules", "Verdict"]

RUNS_TO_MEET = {BenchmarkKind.EXACT: 1, BenchmarkKind.SLOW: 2, BenchmarkKind.NOISY: 5}
VERDICTS_TO_CHOOSE_AGAIN = 3
REFRESH_BEST_AFTER = 6  # Experiments of a slow benchmark in which the best did not run.


@dataclass
class Conditions:
    """Those under which the way to measure was chosen."""

    was_busy: bool = False
    noise_pct: float = 0.0
    """In turn."""
    verdicts_otherwise: int = 0
    """How many in a row have met others, which favour the other way."""


@dataclass
class Memory:
    """All that a referee has learnt, as plain data."""

    kind: BenchmarkKind
    noise: Noise
    exact: ExactTest
    since_best_ran: int
    at_once: RatioNoise | None = None
    """Set if the benchmark is measured side by side."""
    conditions: Conditions = field(default_factory=Conditions)


class Referee:
    """Calibrate once, then judge each candidate, and adopt the verdict of each one that is kept."""

    def __init__(self, rules: Rules, rng: random.Random) -> None:
        self.rules = rules
        self.memory = Memory(BenchmarkKind.NOISY, Noise(), ExactTest(0.0), 0)
        self._rng = rng

    @property
    def kind(self) -> BenchmarkKind:
        return self.memory.kind

    @property
    def should_choose_again(self) -> bool:
        """Whether the machine's load has changed so that a new calibration may choose the other way."""
        return self.memory.conditions.verdicts_otherwise >= VERDICTS_TO_CHOOSE_AGAIN

    def calibrate(
        self, sampler: Sampler, on_progress: OnProgress, first: Sample | None = None
    ) -> Calibration:
        """Both sides must hold the best code. `first` is a run of the best that was already taken."""
        trial = self._trial(sampler, on_progress)
        return completed(self._calibrate(trial, first), trial, self.memory.noise, self.rules)

    def _calibrate(
        self, trial: Trial, first: Sample | None, seconds: float = CALIBRATION_SECONDS
    ) -> Calibration:
        noise = Noise()
        calibration = calibrate(trial, noise, self.rules, first, seconds)
        self.memory = replace(
            self.memory, kind=calibration.kind, noise=noise, exact=ExactTest(calibration.value)
        )
        return calibration

    def judge(self, sampler: Sampler, on_progress: OnProgress, retest: Retest | None = None) -> Verdict:
        trial = self._trial(sampler, on_progress)
        finding = self._find(trial, retest)
        verdict = verdict_on(finding, trial, self.kind, self.rules.min_effect_pct)
        if verdict.keep and (breach := broken_guardrail(trial, self.rules, verdict.evidence)):
            secondary = median_secondary(trial.samples[Side.CANDIDATE])
            return replace(
                verdict, keep=False, outcome=Outcome.GUARDRAIL, reason=breach, secondary=secondary, flag=""
            )
        return verdict

    def noise_now(self, run_seconds: float) -> Calibration | None:
        """What a calibration would say, from all that has been measured since the last."""
        noise = self.memory.noise
        if self.kind is BenchmarkKind.EXACT or not noise.best_values:
            return None
        deviation = noise.of_level if self.kind is BenchmarkKind.SLOW else noise.of_run or noise.of_level
        samples = [Sample(value, run_seconds) for value in noise.best_values]
        return describe_noise(self.kind, samples, deviation, self.rules)

    def adopt(self, verdict: Verdict) -> None:
        """That candidate is now the best."""
        if self.kind is BenchmarkKind.EXACT:
            self.memory.exact.best = verdict.value
        else:
            # Its first run was picked for being good, or was a cold one.
            self.memory.noise.move_to(verdict.samples[1:] or verdict.samples)
            self.memory.kind = inexact_kind(verdict.evidence["run_seconds"], self.rules)

    def meet_best(self, sampler: Sampler) -> None:
        """Learns the value of a best that it did not judge itself."""
        trial = self._trial(sampler, ignore)
        values = [trial.run(Side.BEST).value for _ in range(RUNS_TO_MEET[self.kind])]
        if self.kind is BenchmarkKind.EXACT:
            self.memory.exact.best = values[0]
        else:
            self.memory.noise.move_to(values)

    def judge_holdout(self, sampler: Sampler, on_progress: OnProgress) -> Verdict:
        """Keeps unless the holdout got worse. The agent reads the reason, so it holds no numbers."""
        direction, budget = self.rules.direction, self.rules.budget_seconds
        trial = Trial(sampler, direction, self._rng, lambda now: on_progress(replace(now, gain_pct=None)))
        trial.run_pair()
        worsening = measure_worsening(trial, lambda sample: sample.value, direction, 0, budget)
        values = trial.values(Side.CANDIDATE)
        return Verdict(
            keep=not worsening.over_limit,
            outcome=Outcome.HOLDOUT if worsening.over_limit else Outcome.GAIN,
            reason="The holdout got worse." if worsening.over_limit else "The holdout did not get worse.",
            value=median(values),
            samples=values,
            secondary={},
            gain_pct=percent_of(-worsening.amount, worsening.reference),
            evidence={"runs": trial.runs, "pairs": len(trial.pairs), "best_samples": trial.values(Side.BEST)},
        )

    def _trial(self, sampler: Sampler, on_progress: OnProgress) -> Trial:
        return Trial(sampler, self.rules.direction, self._rng, on_progress, required=self.rules.guardrails)

    def _find(self, trial: Trial, retest: Retest | None) -> PrimaryFinding:
        memory = self.memory
        if self.kind is BenchmarkKind.EXACT:
            if finding := memory.exact.run(trial):
                return finding
            self._become_noisy(trial)
        if self.kind is BenchmarkKind.SLOW and not retest:
            refresh = memory.since_best_ran >= REFRESH_BEST_AFTER or memory.noise.strays > 0
            finding = judge_slow(trial, memory.noise, self.rules, refresh_best=refresh)
            memory.since_best_ran = 0 if trial.samples[Side.BEST] else memory.since_best_ran + 1
        else:
            finding = PairedTest(trial, memory.noise, self.rules, retest).run()
        memory.noise.learn_pairs(trial.gains)
        memory.noise.learn_best(trial.values(Side.BEST))
        return finding

    def _become_noisy(self, trial: Trial) -> None:
        self.memory.kind = inexact_kind(trial.seconds / trial.runs, self.rules)
        self.memory.noise.learn_best([self.memory.exact.best, *trial.values(Side.BEST)])
        self.memory.noise.learn_repeats(trial.values(Side.CANDIDATE))
        trial.exchanged_after = None
