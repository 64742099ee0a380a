"""What the chart plots for each run, and which of the runs each of its columns shows."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.metric import DisplayUnit


class Series:
    """The metric as it was logged."""

    def __init__(self, segment: Segment) -> None:
        self.segment = segment

    @property
    def unit(self) -> DisplayUnit:
        return self.segment.display_unit

    def update(self) -> None:
        """Takes in the segment's new runs."""

    def values(self, start: int, end: int) -> list[float | None]:
        return [run.value for run in self.segment.runs[start:end]]

    def best_before(self, index: int) -> float | None:
        return self.segment.best_before(index)


class _FollowingKeeps(Series):
    """A series whose line steps to the value of each keep."""

    def __init__(self, segment: Segment) -> None:
        super().__init__(segment)
        self._values: list[float | None] = []
        self._keeps: list[int] = []

    def update(self) -> None:
        # The last run may have had its verdict since. If the keeps still do not add up, one was undone.
        self._read_from(max(len(self._values) - 1, 0))
        if len(self._keeps) != self.segment.kept:
            self._read_from(0)

    def _read_from(self, start: int) -> None:
        del self._values[start:], self._keeps[bisect_left(self._keeps, start) :]
        for index, run in enumerate(self.segment.runs[start:], start):
            self._values.append(self._value(index, run))
            if run.status in KEPT:
                self._keeps.append(index)

    def _value(self, index: int, run: Run) -> float | None:
        raise NotImplementedError

    def values(self, start: int, end: int) -> list[float | None]:
        return self._values[start:end]

    def best_before(self, index: int) -> float | None:
        earlier = bisect_left(self._keeps, index)
        return self._values[self._keeps[earlier - 1]] if earlier else None


class PairedGainSeries(_FollowingKeeps):
    """Each run's gain over the best of its time, applied to that best's own place. Drift cancels out."""

    def _value(self, index: int, run: Run) -> float | None:
        return self.segment.value_at(index)


class SecondarySeries(_FollowingKeeps):
    def __init__(self, segment: Segment, metric: str) -> None:
        super().__init__(segment)
        self._metric = metric

    @property
    def unit(self) -> DisplayUnit:
        """A log names none."""
        return DisplayUnit()

    def _value(self, index: int, run: Run) -> float | None:
        return run.metrics.get(self._metric) if run.metrics else None


class Mark(NamedTuple):
    status: Status
    value: float | None


@dataclass(frozen=True)
class Column:
    index: int
    number: int
    """Both of its last run, or of the run under the cursor."""
    marks: list[Mark]
    best: float | None
    """The best value once its runs were judged."""
    has_cursor: bool = False
    start: int = 0
    """The index of its first run."""


def columns(series: Series, window: range, most: int, cursor: int | None = None) -> list[Column]:
    """The runs at the window's indices, in `most` columns or fewer, and in the display unit."""
    runs, slots = series.segment.runs, min(len(window), most)
    edges = [window.start + slot * len(window) // slots for slot in range(slots + 1)]
    shown, scaled, baseline = [], series.unit.scaled, series.segment.tally.baseline_index
    for start, end in pairwise(edges):
        statuses, values = [run.status for run in runs[start:end]], series.values(start, end)
        if baseline is not None and start <= baseline < end:  # Other tools log it as a keep, or a discard.
            statuses[baseline - start] = Status.BASELINE
        marks, named = _representative(statuses, values), end - 1
        if cursor is not None and start <= cursor < end:
            marks, named = [*marks, Mark(statuses[cursor - start], values[cursor - start])], cursor
        marks = [Mark(status, value and scaled(value)) for status, value in marks]
        best = series.best_before(end)
        shown.append(Column(named, runs[named].number, marks, best and scaled(best), named == cursor, start))
    return shown


def placed(shown: list[Column], width: int) -> dict[int, Column]:
    """The columns by their cell, from the left."""
    # A young session grows from the left, instead of flinging two points to the edges.
    pitch = (width - 1) / max(len(shown) - 1, 9)
    if pitch % 1 < pitch / 10 and pitch >= 2:
        pitch = int(pitch)  # Even spacing is worth a little width.
    return {round(index * pitch): column for index, column in enumerate(shown)}


def _representative(statuses: list[Status], values: list[float | None]) -> list[Mark]:
    """The extremes, and the last run of each status, in the order in which to draw them."""
    last = [Mark(statuses[-1], values[-1])]
    if len(values) == 1:
        return last
    measured = [value for value in values if value is not None]
    ends = (min(measured), max(measured)) if measured else ()
    extremes = [Mark(statuses[values.index(value)], value) for value in ends]
    by_status = dict(zip(statuses, values, strict=True))
    order = (Status.CRASH, Status.KEEP, Status.BASELINE)
    return extremes + [Mark(status, by_status[status]) for status in order if status in by_status] or last
