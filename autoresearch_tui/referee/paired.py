"""Judges a noisy metric. Only randomised pairs can earn a keep; everything known may be used to give up."""

import math
from dataclasses import replace
from statistics import median, median_high

from autoresearch_tui.referee.estimates import Interval, centre, interval, relative_change, scatter
from autoresearch_tui.referee.noise import Noise
from autoresearch_tui.referee.sampling import Side, Trial
from autoresearch_tui.referee.verdict import LOSS_SDS, PrimaryFinding, Rules, Strength, is_wrecked
from autoresearch_tui.referee.wager import (
    KEEP_WEALTH,
    MOST_WEALTH_CARRIED,
    RETEST_PAIRS,
    RETEST_TARGET,
    Retest,
    payout,
)

MAX_PAIRS = 60
EXCHANGE_WEALTH = math.sqrt(KEEP_WEALTH)
WEAK_KEEP_WEALTH = 10
WEAK_KEEP_LEAD = 2.6  # In standard errors: one time in 200 under normal noise.

# The smallest gain worth chasing, in standard deviations of a pair. Pairs alone cost more, so aim higher.
STEADY_TARGET = 0.85
DRIFTING_TARGET = 1.1

# Promise is the log of the odds that the candidate gains the target rather than nothing.
GIVE_UP_PROMISE = -2.2
VETO_AFTER_PAIRS = 6
PAIRS_VETO = 1.0  # Promise may run this far ahead of what the pairs alone show.
SCREEN_PROMISE = 1.0
MAX_PROMISE_STEP = 1.4  # Less than it takes to give up, so that one bad run never decides.
MAX_SCREEN_RUNS = 8
SCREEN_NEEDS_PAIRS = 20

HICCUP_SDS = 4
HICCUPS = 2  # A loss must still show without this many of the candidate's worst runs.
PAIRS_FOR_LOSS = 2
LEVEL_SHIFT_SDS = 2.5
LEVEL_DRIFT = 0.03  # Variance allowed for drift since the best's older runs, as a share of one run's.


class PairedTest:
    most_pairs = MAX_PAIRS
    reach_sds = math.inf
    """A pair that lies further from the middle adds no more to the promise, or against it."""

    def __init__(self, trial: Trial, noise: Noise, rules: Rules, retest: Retest | None = None) -> None:
        self._trial = trial
        self._noise = noise
        self._rules = rules
        self._retest = retest
        self._wealth = min(retest.wealth, MOST_WEALTH_CARRIED) if retest else 1.0

    def run(self) -> PrimaryFinding:
        trial = self._trial
        if self._noise.cold_start:
            trial.warm_up(Side.CANDIDATE)
        self._bet()
        self._screen()
        most = RETEST_PAIRS if self._retest else self.most_pairs
        while self._wealth < KEEP_WEALTH and len(trial.pairs) < most:
            if self._promise() <= GIVE_UP_PROMISE:
                break
            if self._pairs_left() < 1:
                return self._finding(not self._retest and self._wins_on_points(), Strength.WEAK)
            if trial.exchanged_after is None and self._time_to_exchange():
                trial.exchange_trees()
                if self._noise.cold_start:
                    trial.warm_up(*Side)
            self._bet()
        confirmed = self._wealth >= KEEP_WEALTH
        while not confirmed and self._loss_needs_a_pair():
            trial.run_pair()
        return self._finding(confirmed, Strength.STRONG if confirmed else Strength.WEAK)

    def _bet(self) -> None:
        noise = self._pair_noise()
        expected = max(self._target(noise), self._gain_so_far())
        self._wealth *= self._payout(self._trial.run_pair(), expected, noise)
        self._trial.report(math.log(self._wealth, KEEP_WEALTH))

    def _payout(self, gain: float, expected: float, noise: float) -> float:
        return payout(gain, expected, noise)

    def _screen(self) -> None:
        """Runs the candidate alone against the best's recent runs, which sheds losers cheaply."""
        while (
            len(self._trial.samples[Side.CANDIDATE]) < MAX_SCREEN_RUNS
            and self._pairs_left() > SCREEN_NEEDS_PAIRS
            and self._best_level() is not None
            and GIVE_UP_PROMISE < self._promise() < SCREEN_PROMISE
        ):
            self._trial.run(Side.CANDIDATE)

    def _time_to_exchange(self) -> bool:
        """Half of the evidence must come from each tree, so that an edge of one tree cannot earn a keep."""
        return self._wealth >= EXCHANGE_WEALTH or self._pairs_left() < len(self._trial.pairs) + 1

    def _pairs_left(self) -> float:
        return self._trial.pairs_left((self._retest or self._rules).budget_seconds)

    def _pair_noise(self) -> float:
        """The remembered noise, unless this candidate is plainly noisier."""
        gains, known = self._trial.gains, self._noise.of_pair
        noisier = len(gains) >= 8 and 3 * len(_near(median_high(gains), gains, 2 * known)) < len(gains)
        return scatter(gains) if noisier or not known else known

    def _target(self, pair_noise: float) -> float:
        minimum = abs(self._noise.level) * self._rules.min_effect_pct / 100
        usual = STEADY_TARGET if self._noise.steady else DRIFTING_TARGET
        return max(minimum, pair_noise * (RETEST_TARGET if self._retest else usual))

    def _best_level(self) -> tuple[float, float] | None:
        """The best's value and its variance, in runs' variances. None if older runs no longer apply."""
        noise, fresh = self._noise, self._trial.values(Side.BEST)
        if not noise.steady or not fresh or self._retest:
            return None
        variance = 1 / len(noise.best_values) + LEVEL_DRIFT
        shift = centre(fresh) - noise.level
        if abs(shift) > LEVEL_SHIFT_SDS * noise.of_run * math.sqrt(variance + 1 / len(fresh)):
            return None
        weight = 1 / variance + len(fresh)
        return noise.level + shift * len(fresh) / weight, 1 / weight

    def _gains_in_view(self) -> tuple[list[float], float, float]:
        """The most telling observations of the gain, their noise, and the share of variance common to all."""
        trial, pair_noise = self._trial, self._pair_noise()
        if known := self._best_level():
            level, shared = known
            gains = [trial.gain(level, value) for value in trial.values(Side.CANDIDATE)]
            return gains, pair_noise / math.sqrt(2), shared
        return trial.gains, pair_noise, 0.0

    def _gain_so_far(self) -> float:
        return centre(self._gains_in_view()[0]) if self._trial.gains else 0.0

    def _promise(self) -> float:
        promise = self._promise_of(*self._gains_in_view())
        if len(self._trial.pairs) < VETO_AFTER_PAIRS:
            return promise
        return min(promise, self._promise_of(self._trial.gains, self._pair_noise(), 0.0) + PAIRS_VETO)

    def _promise_of(self, gains: list[float], noise: float, shared: float) -> float:
        if noise == 0:  # Every pair so far showed the same gain.
            return SCREEN_PROMISE if gains[0] > 0 else GIVE_UP_PROMISE * len(gains) / 4
        target = self._target(self._pair_noise()) / noise
        if len(gains) > 2:  # Hiccups mostly make a run worse, so the usual gain lies above the median.
            gains = _near(sorted(gains)[3 * len(gains) // 5], gains, HICCUP_SDS * noise)
        steps = (target * (gain / noise - target / 2) for gain in gains)
        most = min(MAX_PROMISE_STEP, self.reach_sds * target)
        total = sum(max(-most, min(most, step)) for step in steps)
        return total / (1 + shared * (len(gains) - 1))

    def _wins_on_points(self) -> bool:
        """When time runs out first: a clear lead by the remembered noise, and some lead in each tree."""
        pairs, split = self._trial.gains, self._trial.exchanged_after
        if not split or len(pairs) < split + 2 or min(median(pairs[:split]), median(pairs[split:])) <= 0:
            return False
        estimate, error = self._estimate()
        return self._wealth > WEAK_KEEP_WEALTH and estimate > WEAK_KEEP_LEAD * error

    def _too_few_for_a_loss(self) -> bool:
        return len(self._trial.pairs) < PAIRS_FOR_LOSS or len(self._gains_in_view()[0]) <= HICCUPS

    def _loss_needs_a_pair(self) -> bool:
        """Whether every run so far is plainly worse, so that another may well settle it."""
        gains, noise, _ = self._gains_in_view()
        return self._too_few_for_a_loss() and max(gains) < -HICCUP_SDS * noise and self._pairs_left() >= 1

    def _shows_loss(self) -> bool:
        gains, noise, shared = self._gains_in_view()
        pairs = self._trial.gains
        if self._too_few_for_a_loss():
            return is_wrecked(gains, self._noise.level, noise)
        rest = sorted(gains)[HICCUPS:]
        # Older runs cannot make worse a candidate that holds its own in the pairs.
        pairs_agree = max(pairs) < 0 or interval(pairs).high < 0
        return pairs_agree and median(rest) < -LOSS_SDS * noise * math.sqrt(1 / len(rest) + shared)

    def _estimate(self) -> tuple[float, float]:
        """The gain and its standard error."""
        gains, noise, shared = self._gains_in_view()
        return centre(gains), max(noise, scatter(gains)) * math.sqrt(1 / len(gains) + shared)

    def _finding(self, confirmed: bool, strength: Strength) -> PrimaryFinding:
        trial = self._trial
        of_pairs = interval(trial.gains)
        reference, lost = centre(trial.values(Side.BEST)), not confirmed and self._shows_loss()
        finding = PrimaryFinding(confirmed, reference, of_pairs, strength, self._wealth, lost)
        if confirmed and of_pairs.estimate > 0:
            # Where little is left, the noise of the best's runs would swamp it in their differences.
            before, after = ([run.value for run in side] for side in zip(*trial.pairs, strict=True))
            if of_pairs.estimate > abs(reference) / 2 and (change := relative_change(before, after)):
                return replace(finding, gain=change.times(trial.direction.sign * abs(reference)))
            return finding
        estimate, error = self._estimate()
        gain = Interval(estimate, estimate - 1.96 * error, estimate + 1.96 * error)
        if gain.high < 0 <= max(trial.gains):  # It won a pair, which outweighs older runs.
            return finding
        known = self._best_level()
        return replace(finding, reference=known[0] if known else finding.reference, gain=gain)


def _near(middle: float, values: list[float], reach: float) -> list[float]:
    return [value for value in values if abs(value - middle) <= reach]
