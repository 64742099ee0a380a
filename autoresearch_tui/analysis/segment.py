"""The runs that measure one thing in one way, and which way is better where their log does not say."""

from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from autoresearch_tui.analysis.loop_record import AuditRecord, CalibrationRecord, LoopRecord
from autoresearch_tui.analysis.tally import BEFORE, RunTally, paired_value
from autoresearch_tui.journal.events import KEPT, Config, Run, Status
from autoresearch_tui.metric import Direction, DisplayUnit, format_value, gain_pct
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.readings.hot_spots import Profile
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.text import one_line

_VOTES_TO_OUTWEIGH_A_NAME = 3


class Verdicts(NamedTuple):
    """Of the experiments, and so without the baseline."""

    kept: int
    discarded: int
    crashed: int

    @property
    def experiments(self) -> int:
        return sum(self)


class Segment:
    def __init__(
        self,
        config: Config,
        number: int,
        record: LoopRecord,
        direction: Direction | None,
        earlier: "Segment | None" = None,
    ) -> None:
        self.config = config
        self.number = number if config.segment is None else config.segment
        self.runs: list[Run] = []
        self.direction: Direction | None = None
        self.direction_inferred = False
        self.direction_unsure = False
        self.tally = RunTally()
        self.ever_flagged: tuple[int, ...] = ()
        """The places in `runs` of the keeps that had a flag, even if it is cleared or they are undone."""
        self._record = record
        self._chosen_direction = direction
        self._earlier = earlier and (earlier.metric, earlier.direction, earlier.direction_unsure)
        # These four leave out the last run, so that its decision can still come without a recount.
        self._closed = RunTally()
        self._votes = Votes()
        self._to_beat: list[float | None] = []
        self._levels: list[float | None] = []
        self.settle()

    @property
    def metric(self) -> str | None:
        return self.config.metric

    @property
    def metric_inferred(self) -> bool:
        return self.config.metric_inferred

    @property
    def unsure(self) -> str:
        """`metric` or `direction`, if inferring it was a close call. No gain is then given."""
        return "metric" if self.config.rival else "direction" if self.direction_unsure else ""

    @property
    def unit(self) -> str:
        return self.config.unit

    @property
    def kept(self) -> int:
        """With the baseline, as JSON has it. People are shown `verdicts`."""
        return self.tally.kept

    @property
    def discarded(self) -> int:
        return self.tally.discarded

    @property
    def crashed(self) -> int:
        return self.tally.crashed

    @property
    def verdicts(self) -> Verdicts:
        tally = self.tally
        kept, crashed = tally.kept_experiments, tally.crashed
        return Verdicts(kept, tally.experiments - kept - crashed, crashed)

    @property
    def paired(self) -> bool:
        """Whether its runs were judged in pairs, so that their logged values need not compare."""
        exact = self.calibration is not None and self.calibration.kind == "exact"
        return self.direction is not None and self.tally.latest_keep_is_best and not exact

    @property
    def baseline(self) -> Run | None:
        return self.tally.baseline

    @property
    def baseline_ran(self) -> bool:
        """Whether the baseline is one of the runs, and not only the first run's value from before."""
        return self.baseline is not None and self.baseline.outcome != BEFORE

    @property
    def best(self) -> Run | None:
        return self.tally.best

    @property
    def latest_keep(self) -> Run | None:
        return self.tally.latest_keep

    @property
    def has_slipped(self) -> bool:
        """Whether the present code measured worse than the best, as after a lucky run in another tool's log."""
        best, latest = self.best, self.latest_keep
        return bool(best and latest and best.value != latest.value and not self.audit)

    @property
    def kept_level(self) -> float | None:
        """The value of the present code, on the baseline's scale."""
        if self.latest_keep is None:
            return None
        return self.latest_keep.value if self.has_slipped else self.level_before(len(self.runs))

    @property
    def lowest(self) -> float | None:
        return self.tally.lowest

    @property
    def highest(self) -> float | None:
        return self.tally.highest

    @property
    def cost_usd(self) -> float | None:
        return self.tally.cost_usd

    @property
    def gain_pct(self) -> float | None:
        """From the baseline to the latest keep, by any paired gains. See `Gain` for audits."""
        return self.gain_between(self.baseline.value, self.kept_level) if self.baseline else None

    @property
    def logged_gain_pct(self) -> float | None:
        """From the baseline to the best by their logged values, which hold any drift of the machine."""
        return (
            self.gain_between(self.baseline.value, self.best.value) if self.baseline and self.best else None
        )

    @property
    def audit(self) -> AuditRecord | None:
        """The latest audit, while the run that it measured is still the best."""
        audit = self._record.audits.get(self.number)
        return audit if audit and self.best and audit.best_run == self.best.number else None

    @property
    def difference(self) -> str:
        """How the best answers unlike the baseline, if an audit has shown that."""
        return self._record.differences.get(self.best.number, "") if self.best else ""

    @property
    def calibration(self) -> CalibrationRecord | None:
        return self._record.calibrations.get(self.number)

    @property
    def profiles(self) -> list[Profile]:
        """Oldest first."""
        return self._record.profiles.get(self.number, [])

    @property
    def profile(self) -> Profile:
        """The latest, or an empty one."""
        return self.profiles[-1] if self.profiles else Profile()

    @property
    def flagged_places(self) -> list[int]:
        runs = self.runs
        return [at for at in self.ever_flagged if runs[at].flag and runs[at].status is Status.KEEP]

    @property
    def flagged_keeps(self) -> list[Run]:
        return [self.runs[at] for at in self.flagged_places]

    def note_flag(self, run: Run) -> None:
        if run.flag and run.status is Status.KEEP:
            at = bisect_left(self.runs, run.offset, key=lambda each: each.offset)
            if not self.ever_flagged or at > self.ever_flagged[-1] or at not in self.ever_flagged:
                self.ever_flagged += (at,)

    def format(self, value: float | None, *, unit: bool = True, among: Iterable[float | None] = ()) -> str:
        """A value of the metric, with the digits that tell this segment's runs apart."""
        shown = self.display_unit if unit else self.display_unit._replace(name="")
        return format_value(value, shown, self.tally.digits, among=among)

    @property
    def display_unit(self) -> DisplayUnit:
        """Chosen by the baseline, so that all values compare at a glance and it holds while runs arrive."""
        is_wild = max(abs(self.lowest or 0), abs(self.highest or 0)) > 1e100  # Scaling could overflow.
        typical = self.baseline.value if self.baseline and not is_wild else None
        return DisplayUnit.of(one_line(self.unit, 20), typical)

    def best_before(self, index: int) -> float | None:
        """The value that the run at `index` had to beat. One past the last run gives the present one."""
        if index < 0:
            index += len(self.runs)
        if index < len(self._to_beat):
            return self._to_beat[index]
        return self._closed.to_beat if index < len(self.runs) else self.tally.to_beat

    def level_before(self, index: int) -> float | None:
        """`best_before`, on the baseline's scale."""
        if not self.paired:
            return self.best_before(index)
        if index < len(self._levels):
            return self._levels[index]
        return self._closed.level if index < len(self.runs) else self.tally.level

    def value_at(self, index: int) -> float | None:
        """The run's value on the baseline's scale: by its paired gain if it has one, or else as logged."""
        run = self.runs[index]
        if not self.paired:
            return run.value
        return paired_value(run, self.level_before(index), self.best_before(index), self.direction)

    def delta_pct(self, index: int) -> float | None:
        """The run's gain against the best of its time: positive is better, in either direction."""
        run = self.runs[index]
        if run.value is None or run.status is Status.BASELINE:
            return None
        return self.gain_between(self.best_before(index), run.value) if run.gain_pct is None else run.gain_pct

    def gain_between(self, reference: float | None, value: float | None) -> float | None:
        if reference is None or value is None or self.direction is None or self.unsure:
            return None
        return gain_pct(reference, value, self.direction)

    def revise(self, run: Run) -> None:
        """Makes the next `settle` start from the first run, if this changed one is counted already."""
        counted = self._closed.runs
        if counted and run.offset <= self.runs[counted - 1].offset:
            self._closed, self._votes = RunTally(), Votes()

    def settle(self) -> None:
        """Brings the totals up to date with `runs`."""
        stated = self._chosen_direction or self.config.direction
        self.direction, self.direction_unsure = (stated, False) if stated else self._infer_direction()
        self.direction_inferred = self.direction is not None and not stated
        if not self._closed.runs or self._closed.direction is not self.direction:
            # The referee's keeps are best only in the direction that it judged by.
            refereed = self.config.ours and self.direction is self.config.direction
            self._closed, self._to_beat, self._levels = RunTally(self.direction, refereed), [], []
        closed = self._closed
        for run in self.runs[closed.runs : -1]:
            self._to_beat.append(closed.to_beat)
            self._levels.append(closed.level)
            closed.add(run)
        tally = closed.copy()
        if self.runs:
            tally.add(self.runs[-1])
        self.tally = tally

    def _infer_direction(self) -> tuple[Direction | None, bool]:
        for run in self.runs[self._closed.runs : -1]:
            self._votes.add(run)
        votes = copy(self._votes)
        if self.runs:
            votes.add(self.runs[-1])
        if votes.lower == votes.higher and self._earlier:
            metric, direction, is_unsure = self._earlier
            if direction and metric and metric == self.metric:
                return direction, is_unsure
        return infer_direction(votes, self.metric)


@dataclass(slots=True)
class Votes:
    """A keep votes for the way that it moved from the keep before, and a discard for the other way."""

    lower: int = 0
    higher: int = 0
    reference: float | None = None

    def add(self, run: Run) -> None:
        value, status = run.value, run.status
        if value is None:
            return
        if self.reference is None:
            self.reference = run.before
        judged_by_value = status in (Status.KEEP, Status.DISCARD) and run.outcome != Outcome.FAILED_CHECK
        if judged_by_value and self.reference is not None and value != self.reference:
            for_lower = (value < self.reference) == (status is Status.KEEP)
            weight = 2 if status is Status.KEEP else 1  # A discard often has other causes than its value.
            self.lower += weight * for_lower
            self.higher += weight * (not for_lower)
        if status in KEPT or self.reference is None:
            self.reference = value


def infer_direction(votes: Votes, metric: str | None) -> tuple[Direction | None, bool]:
    """The likelier direction, and whether it is a close call."""
    suggested = suggested_direction(metric)
    fewer, more = sorted((votes.lower, votes.higher))
    if fewer == more:
        return suggested, False
    leader = Direction.LOWER if votes.lower > votes.higher else Direction.HIGHER
    if more < 2 * fewer:
        return suggested or leader, suggested is not leader
    return leader, suggested not in (None, leader) and more - fewer < _VOTES_TO_OUTWEIGH_A_NAME
