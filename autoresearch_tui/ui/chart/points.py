"""Chooses what each column of the chart shows, so that drawing costs the same for any number of runs."""

from dataclasses import dataclass
from itertools import pairwise

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Run, Status


@dataclass(frozen=True)
class Column:
    number: int
    """Of its last run."""
    runs: list[Run]
    best: float | None
    """The best value once its runs were judged."""


def columns(segment: Segment, count: int, most: int) -> list[Column]:
    """The segment's last `count` runs, in `most` columns or fewer."""
    runs, slots = segment.runs, min(count, most)
    edges = [len(runs) - count + slot * count // slots for slot in range(slots + 1)]
    return [
        Column(runs[end - 1].number, _telling(runs[start:end]), segment.best_before(end))
        for start, end in pairwise(edges)
    ]


def placed(shown: list[Column], width: int) -> dict[int, Column]:
    """The columns by their cell, from the left."""
    # A young session grows from the left, instead of flinging two points to the edges.
    pitch = (width - 1) / max(len(shown) - 1, 9)
    if pitch % 1 < pitch / 10 and pitch >= 2:
        pitch = int(pitch)  # Even spacing is worth a little width.
    return {round(index * pitch): column for index, column in enumerate(shown)}


def _telling(runs: list[Run]) -> list[Run]:
    """The extremes, and the last run of each status, in the order in which to draw them."""
    if len(runs) == 1:
        return runs
    by_value = {run.value: run for run in runs if run.value is not None}
    extremes = [by_value[min(by_value)], by_value[max(by_value)]] if by_value else []
    by_status = {run.status: run for run in runs}
    order = (Status.CRASH, Status.KEEP, Status.BASELINE)
    return extremes + [by_status[status] for status in order if status in by_status] or runs[-1:]
