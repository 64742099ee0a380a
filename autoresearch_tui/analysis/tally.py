"""Running totals over a segment's runs, each updated in constant time."""

import math
from collections import deque
from dataclasses import dataclass, field, replace

from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.metric import FEWEST_DIGITS, MAX_VALUE, Direction, digits_apart, gain_pct

WINDOW = 20
BEFORE = "before"
_JUDGED = frozenset({Status.KEEP, Status.DISCARD, Status.CRASH})


def _window() -> deque[int]:
    return deque(maxlen=WINDOW)


def moved(level: float, gain: float, direction: Direction, logged: float) -> float:
    """`level` improved by `gain` percent. The logged value, where that says the same or this overflows."""
    value = level + direction.sign * abs(level) * gain / 100
    return value if abs(value) <= MAX_VALUE and not math.isclose(value, logged, rel_tol=1e-12) else logged


def paired_value(
    run: Run, level: float | None, to_beat: float | None, direction: Direction | None
) -> float | None:
    """The run's gain over the best of its time, applied to that best's own level. Drift cancels out."""
    if run.value is None or not level or direction is None or run.status is Status.BASELINE:
        return run.value
    gain = run.gain_pct
    if gain is None and to_beat is not None and to_beat != level:
        gain = gain_pct(to_beat, run.value, direction)
    return run.value if gain is None else moved(level, gain, direction, run.value)


@dataclass(slots=True)
class RunTally:
    """An experiment is a run that was kept, was discarded or crashed, other than a kept baseline."""

    direction: Direction | None = None
    latest_keep_is_best: bool = False
    runs: int = 0
    kept: int = 0
    discarded: int = 0
    crashed: int = 0
    baseline: Run | None = None
    best: Run | None = None
    to_beat: float | None = None
    """The best's value, or the baseline's while nothing is kept."""
    level: float | None = None
    """The same, reached from the baseline by the paired gain of each keep."""
    first_nonzero_best: Run | None = None
    lowest: float | None = None
    highest: float | None = None
    latest: float | None = None
    digits: int = FEWEST_DIGITS
    """Enough to tell each value from the best of its time and from the one before it."""
    cost_usd: float | None = None
    experiments: int = 0
    kept_experiments: int = 0
    compared: int = 0
    looked_better: int = 0
    keep_streak: int = 0
    longest_keep_streak: int = 0
    discard_streak: int = 0
    since_best: int = 0
    # The indices of the latest runs of each sort.
    recent_experiments: deque[int] = field(default_factory=_window)
    recent_measured: deque[int] = field(default_factory=_window)
    recent_compared: deque[int] = field(default_factory=_window)

    def copy(self) -> "RunTally":
        return replace(
            self,
            recent_experiments=self.recent_experiments.copy(),
            recent_measured=self.recent_measured.copy(),
            recent_compared=self.recent_compared.copy(),
        )

    def add(self, run: Run) -> None:
        if self.baseline is None and run.before is not None and run.status is not Status.BASELINE:
            self.baseline = Run(max(run.number - 1, 0), run.before, Status.BASELINE, outcome=BEFORE)
            self.best, self.to_beat, self.level = self.baseline, run.before, run.before
            self.lowest = self.highest = run.before
        status, to_beat = run.status, self.to_beat
        if status in KEPT:
            self.kept += 1
        elif status is Status.DISCARD:
            self.discarded += 1
        elif status is Status.CRASH:
            self.crashed += 1
        if run.cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0.0) + run.cost_usd
        if run.value is not None:
            self._add_measurement(run, run.value)
        if status in _JUDGED and not (run is self.baseline and status is Status.KEEP):
            self._add_experiment(run, to_beat)
        self.runs += 1

    def _add_measurement(self, run: Run, value: float) -> None:
        self.recent_measured.append(self.runs)
        for other in (self.to_beat, self.latest):
            if other is not None and abs(value - other) < abs(value) * 10.0 ** (2 - self.digits):
                self.digits = max(self.digits, digits_apart(value, other))
        self.latest = value
        if self.lowest is None or value < self.lowest:
            self.lowest = value
        if self.highest is None or value > self.highest:
            self.highest = value
        if self.baseline is None or (self.best is None and run.status is Status.BASELINE):
            self.baseline, self.to_beat, self.level = run, value, value
        if run.status in KEPT and self._is_new_best(value):
            if run is not self.baseline:
                self.level = paired_value(run, self.level, self.to_beat, self.direction)
            self.best, self.to_beat, self.since_best = run, value, 0
            if value and self.first_nonzero_best is None:
                self.first_nonzero_best = run

    def _is_new_best(self, value: float) -> bool:
        if self.latest_keep_is_best or self.direction is None or self.best is None or self.to_beat is None:
            return True
        return self.direction.prefers(value, self.to_beat)

    def _add_experiment(self, run: Run, to_beat: float | None) -> None:
        self.experiments += 1
        self.recent_experiments.append(self.runs)
        if run is not self.best:
            self.since_best += 1
        if run.status is Status.KEEP:
            self.kept_experiments += 1
            self.keep_streak += 1
            self.longest_keep_streak = max(self.longest_keep_streak, self.keep_streak)
            self.discard_streak = 0
        else:
            self.keep_streak = 0
            self.discard_streak += run.status is Status.DISCARD
        if run.value is not None and to_beat is not None:
            self.compared += 1
            self.recent_compared.append(self.runs)
            if run.gain_pct is not None:
                self.looked_better += run.gain_pct > 0
            elif self.direction:
                self.looked_better += self.direction.prefers(run.value, to_beat)
