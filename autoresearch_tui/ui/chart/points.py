"""Chooses what each column of the chart shows, so that drawing costs the same for any number of runs."""

from dataclasses import dataclass

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Run, Status


@dataclass(frozen=True)
class Column:
    x: int
    number: int
    """Of its last run."""
    runs: list[Run]
    best: float | None
    """The best value once its runs were judged."""


def columns(segment: Segment, count: int, width: int) -> list[Column]:
    """The segment's last `count` runs across `width` cells."""
    runs = segment.runs
    first = len(runs) - count
    slots = min(count, width)
    # A young session grows from the left, instead of flinging two points to the edges.
    pitch = (width - 1) / max(slots - 1, min(9, width - 1), 1)
    result = []
    for slot in range(slots):
        start, end = first + slot * count // slots, first + (slot + 1) * count // slots
        shown = _telling(runs[start:end])
        result.append(Column(round(slot * pitch), runs[end - 1].number, shown, segment.best_before(end)))
    return result


def _telling(runs: list[Run]) -> list[Run]:
    """The extremes, and the last run of each status, in the order in which to draw them."""
    if len(runs) == 1:
        return runs
    by_value = {run.value: run for run in runs if run.value is not None}
    extremes = [by_value[min(by_value)], by_value[max(by_value)]] if by_value else []
    by_status = {run.status: run for run in runs}
    order = (Status.CRASH, Status.KEEP, Status.BASELINE)
    return extremes + [by_status[status] for status in order if status in by_status]
