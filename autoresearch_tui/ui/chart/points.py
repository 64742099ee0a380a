"""Chooses what each column of the chart shows, so that drawing costs little for any number of runs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from autoresearch_tui.journal.events import Status
from autoresearch_tui.ui.chart.series import Series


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


def columns(series: Series, window: range, most: int, cursor: int | None = None) -> list[Column]:
    """The runs at the window's indices, in `most` columns or fewer."""
    runs, slots = series.segment.runs, min(len(window), most)
    edges = [window.start + slot * len(window) // slots for slot in range(slots + 1)]
    shown = []
    for start, end in pairwise(edges):
        statuses, values = [run.status for run in runs[start:end]], series.values(start, end)
        marks, named = _representative(statuses, values), end - 1
        if cursor is not None and start <= cursor < end:
            marks, named = [*marks, Mark(statuses[cursor - start], values[cursor - start])], cursor
        shown.append(Column(named, runs[named].number, marks, series.best_before(end), named == cursor))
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
