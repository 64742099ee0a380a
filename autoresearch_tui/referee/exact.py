"""Judges a metric that repeats exactly, and watches for signs that it only seemed to."""

import math
from dataclasses import dataclass

from autoresearch_tui.referee.estimates import Interval, difference
from autoresearch_tui.referee.sampling import Side, Trial
from autoresearch_tui.referee.verdict import PrimaryFinding, Strength

RECHECK_AFTER = 10
EARLY_GAINS = 2


@dataclass
class ExactTest:
    best: float
    _smallest_step: float = math.inf
    _gains: int = 0
    _since_best_was_seen: int = 0

    def run(self, trial: Trial) -> PrimaryFinding | None:
        """None if the same code gave two values, so that the metric is not exact after all."""
        value = trial.run(Side.CANDIDATE).value
        gain = trial.gain(self.best, value)
        self._since_best_was_seen = self._since_best_was_seen + 1 if gain < 0 else 0
        reruns = []
        if gain > 0:
            trial.report(0.5)
            trial.exchange_trees()  # A file left in the candidate's tree must not be the cause.
            reruns = self._reruns_for(gain)
            self._gains += 1
        elif self._since_best_was_seen >= RECHECK_AFTER:  # Perhaps it is the machine that got worse.
            reruns, self._since_best_was_seen = [Side.BEST], 0
        if gain:
            self._smallest_step = min(self._smallest_step, abs(gain))
        for side in reruns:
            if difference(trial.run(side).value, self.best if side is Side.BEST else value):
                return None
        return PrimaryFinding(
            gain > 0, self.best, Interval(gain, gain, gain), Strength.EXACT, loss_shown=gain < 0
        )

    def _reruns_for(self, gain: float) -> list[Side]:
        """A gain that divides the smallest step seen so far may be one tick of a coarse timer."""
        ticks = self._smallest_step / gain
        if self._gains < EARLY_GAINS or math.isclose(ticks, round(ticks, 0), rel_tol=1e-3):
            return [Side.CANDIDATE, Side.BEST]
        return [Side.CANDIDATE]
