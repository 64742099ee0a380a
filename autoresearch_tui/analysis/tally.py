"""Running totals over a segment's runs, each updated in constant time."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field, replace
from operator import add

from autoresearch_tui.journal.events import KEPT, PHASES, Run, Status
from autoresearch_tui.metric import FEWEST_DIGITS, MAX_VALUE, Direction, digits_apart, gain_pct

WINDOW = 20
BEFORE = "before"
_LARGEST_KEEPS = 8
_SHORTEST_BREAK, _LONGEST_GAP = 3600, 86_400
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
    began_with_crash: bool = False
    """The unchanged code then has no value, and a discard is a poor stand-in once there is a keep."""
    baseline: Run | None = None
    baseline_index: int | None = None
    best: Run | None = None
    latest_keep: Run | None = None
    """It measured the present code. Another tool may keep what measures worse than the best."""
    largest_keeps: tuple[tuple[float, int], ...] = ()
    """The gain and index of each, the largest first."""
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
    tokens: int | None = None
    logged_at: float | None = None
    gaps: int = 0
    phase_seconds: tuple[float, ...] = (0.0,) * len(PHASES)
    # What the runs of each status took. Seconds are those since the run before.
    seconds_on: dict[Status, float] = field(default_factory=dict)
    spent_on: dict[Status, float] = field(default_factory=dict)
    tokens_on: dict[Status, float] = field(default_factory=dict)
    causes: Counter[str] = field(default_factory=Counter)
    """Why experiments were not kept: by their outcome, or else by what their value shows."""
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
            seconds_on=self.seconds_on.copy(),
            spent_on=self.spent_on.copy(),
            tokens_on=self.tokens_on.copy(),
            causes=self.causes.copy(),
            recent_experiments=self.recent_experiments.copy(),
            recent_measured=self.recent_measured.copy(),
            recent_compared=self.recent_compared.copy(),
        )

    @property
    def baseline_is_experiment(self) -> bool:
        """Whether a run that was not kept stands in for the baseline, as the first measurement."""
        return self.baseline is not None and self.baseline.status in (Status.DISCARD, Status.CRASH)

    def add(self, run: Run) -> None:
        if self.baseline is None and run.before is not None and run.status is not Status.BASELINE:
            self.baseline = Run(max(run.number - 1, 0), run.before, Status.BASELINE, outcome=BEFORE)
            self.best, self.to_beat, self.level = self.baseline, run.before, run.before
            self.latest_keep, self.lowest, self.highest = self.baseline, run.before, run.before
        status, to_beat = run.status, self.to_beat
        if status in KEPT:
            self.kept += 1
        elif status is Status.DISCARD:
            self.discarded += 1
        elif status is Status.CRASH:
            self.crashed += 1
            self.began_with_crash |= not self.runs
        self._add_spending(run)
        if run.value is not None:
            self._add_measurement(run, run.value)
        if status in _JUDGED and (run is not self.baseline or self.baseline_is_experiment):
            self._add_experiment(run, to_beat)
        self.runs += 1

    def _add_spending(self, run: Run) -> None:
        status = run.status
        if run.cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0.0) + run.cost_usd
            self.spent_on[status] = self.spent_on.get(status, 0) + run.cost_usd
        if run.tokens is not None:
            self.tokens = (self.tokens or 0) + run.tokens
            self.tokens_on[status] = self.tokens_on.get(status, 0) + run.tokens
        if run.phases:
            self.phase_seconds = tuple(map(add, self.phase_seconds, run.phases))
        gap = run.timestamp - self.logged_at if run.timestamp and self.logged_at else 0
        self.logged_at = run.timestamp
        # A break, of ten times the usual gap, is no run's time.
        if 0 < gap <= _SHORTEST_BREAK or (
            0 < gap <= _LONGEST_GAP and gap * self.gaps <= 10 * sum(self.seconds_on.values())
        ):
            self.seconds_on[status] = self.seconds_on.get(status, 0) + gap
            self.gaps += 1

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
        takes_over = run.status is Status.BASELINE or (run.status is Status.KEEP and self.began_with_crash)
        if self.baseline is None or (self.best is None and takes_over):
            self.baseline, self.to_beat, self.level = run, value, value
            self.baseline_index = self.runs
        if run.status is Status.KEEP:
            self.latest_keep = run
        if run.status in KEPT and self._is_new_best(value):
            if run is not self.baseline:
                self.level = paired_value(run, self.level, self.to_beat, self.direction)
            self.best, self.latest_keep, self.to_beat, self.since_best = run, run, value, 0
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
        gain = run.gain_pct
        if gain is None and run.value is not None and to_beat is not None and self.direction:
            gain = gain_pct(to_beat, run.value, self.direction)
        if run.status is Status.KEEP:
            if gain and gain > (self.largest_keeps[-1][0] if self.largest_keeps[_LARGEST_KEEPS - 1 :] else 0):
                keeps = sorted([*self.largest_keeps, (gain, self.runs)], reverse=True)
                self.largest_keeps = tuple(keeps[:_LARGEST_KEEPS])
            self.kept_experiments += 1
            self.keep_streak += 1
            self.longest_keep_streak = max(self.longest_keep_streak, self.keep_streak)
            self.discard_streak = 0
        else:
            self.causes[run.outcome or _evident_cause(run, gain)] += 1
            self.keep_streak = 0
            self.discard_streak += run.status is Status.DISCARD
        if run.value is not None and to_beat is not None:
            self.compared += 1
            self.recent_compared.append(self.runs)
            if run.gain_pct is not None:
                self.looked_better += run.gain_pct > 0
            elif self.direction:
                self.looked_better += self.direction.prefers(run.value, to_beat)


def _evident_cause(run: Run, gain: float | None) -> str:
    if run.status is Status.CRASH or gain is None:
        return "not_measured" if run.status is Status.DISCARD and run.value is None else run.status
    return "worse" if gain < 0 else "looked_better" if gain else "no_different"
