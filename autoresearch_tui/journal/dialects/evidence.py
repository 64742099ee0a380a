"""Weighs what a log's first rows show of its columns: which is the metric, and which numbers the runs."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.journal.fields import key
from autoresearch_tui.readings.names import suggested_direction

SAMPLE_ROWS = 100
PASS, FAIL = ("pass", "passed"), ("fail", "failed")

# Points for each kind of evidence. A lead of less than _CLEAR_LEAD is a close call.
_DELTA = 5.0
_KEEPS = 4.0
_DISCARDS = 2.0
_FIRST = 2.0
_METRIC_NAME = 1.0
_STANDS_STILL = -2.0
_SETTING_NAME = -3.0
_COUNTS_ROWS = -5.0
_CLEAR_LEAD = 1.0

_SETTING = re.compile(
    r"(n|num)_.*|(.*_)?(params|parameters|depth|layers?|heads?|dim|width|batch|lr|seed|steps?|epochs?)(_.*)?"
    r"|model(_size)?.*|learning_rate|memory_gb|(peak_)?vram.*"
)


class ColumnSample(NamedTuple):
    """One row, as far as it bears on the roles."""

    status: Status
    word: str
    """The row's own word for its verdict."""
    values: dict[str, float]
    before: dict[str, float]
    """What the row says that those values were before its change."""
    delta: float | None


class RoleChoice(NamedTuple):
    metric: str | None = None
    rival: str | None = None
    """Another column that is about as likely to be the metric."""
    counter: str | None = None
    """A column that numbers the runs, whatever it is called."""
    graded: bool = False
    """The verdicts are `pass` and `fail`."""


class Evidence:
    """The first rows of one table, or of one stretch of objects."""

    def __init__(self) -> None:
        self.finding = RoleChoice()
        self.overturned = False
        """Later rows have shown that earlier ones were read wrongly."""
        self._rows: list[ColumnSample] = []
        self._last_line = 0

    def wants(self, line: int) -> bool:
        return line > self._last_line and (len(self._rows) < SAMPLE_ROWS or not self.finding.metric)

    def add(
        self,
        rows: Iterable[ColumnSample],
        last_line: int,
        stated: Sequence[str],
        others: Sequence[str],
        *,
        numbered: bool = False,
    ) -> RoleChoice:
        """`stated` names are called the value outright, the likeliest first. `others` have no known role."""
        first = not self._rows
        self._rows = [*self._rows[-SAMPLE_ROWS:], *rows]
        self._last_line = last_line
        old, new = self.finding, weigh(self._rows, stated, others, numbered=numbered)
        self.overturned |= not first and new._replace(rival=None) != old._replace(rival=None)
        if old.metric and new.metric != old.metric:
            # The values already given out came from the old column, so it stays, in doubt.
            new = new._replace(metric=old.metric, rival=new.metric)
        self.finding = new
        return new


def weigh(
    rows: Sequence[ColumnSample], stated: Sequence[str], others: Sequence[str], *, numbered: bool
) -> RoleChoice:
    """`numbered` says that a column is named as the runs' numbers."""
    graded = any(_is_pass(row.word) for row in rows) and all(row.status is not Status.KEEP for row in rows)
    if graded:
        rows = [row._replace(status=grade(row.status, row.word, measured=True)) for row in rows]
    first = others[0] if others and not suggested_direction(others[0]) else None
    counter = first if first and _counts_rows(rows, first, numbered) else None
    ran = [row for row in rows if row.status is not Status.CRASH]
    measured = {name for row in ran for name, value in row.values.items() if value or row.status in KEPT}
    if metric := next((name for name in stated if name in measured), None):
        return RoleChoice(metric, None, counter, graded)

    names = [name for name in others if name in measured]
    if names == [counter] and rows[1:] and ran[0].values.get(names[0], 0) <= 1:
        names = []
    points = {name: points_of_name(name) + _COUNTS_ROWS * (name == counter) for name in names}
    if first := next((name for name in names if points[name] >= 0), next(iter(names), None)):
        points[first] += _FIRST
    for name in names:
        points[name] += _points_of_values(ran, name)
    metric, second, *_ = *sorted(names, key=lambda name: -points[name]), None, None
    close = metric and second and points[metric] - points[second] < _CLEAR_LEAD
    return RoleChoice(metric, second if close else None, None if counter == metric else counter, graded)


def _is_pass(word: str) -> bool:
    return key(word) in PASS


def grade(status: Status, word: str, *, measured: bool) -> Status:
    """Among passes, a run that failed and still has a value is a discard."""
    if _is_pass(word):
        return Status.KEEP
    return Status.DISCARD if measured and key(word) in FAIL else status


def points_of_name(name: str) -> float:
    if _SETTING.fullmatch(key(name)):
        return _SETTING_NAME
    return _METRIC_NAME if suggested_direction(name) else 0.0


def _counts_rows(rows: Sequence[ColumnSample], name: str, numbered: bool) -> bool:
    """Whether it mostly goes up by one. Two rows or fewer show that only by starting from 0 or 1."""
    values = [row.values[name] for row in rows if name in row.values]
    if not values or not all(value.is_integer() for value in values):
        return False
    if numbered and len({*values}) < len(values):
        return False
    steps = [later - earlier == 1 for earlier, later in pairwise(values)]
    return 2 * sum(steps) > len(steps) if len(steps) > 1 else all(steps) and values[0] in (0, 1)


def _points_of_values(rows: Sequence[ColumnSample], name: str) -> float:
    """A metric moves one way on keeps and the other way on discards, and by as much as `delta` says."""
    keeps: list[int] = []
    discards: list[int] = []
    deltas: list[bool] = []
    level: float | None = None
    for row in rows:
        value = row.values.get(name)
        if value is None or (not value and row.status not in KEPT):
            continue
        level = row.before.get(name, level)
        if level is not None and row.status in (Status.KEEP, Status.DISCARD):
            (keeps if row.status is Status.KEEP else discards).append((value > level) - (value < level))
            if row.delta:
                deltas.append(math.isclose(abs(value - level), abs(row.delta), rel_tol=0.05))
        if level is None or row.status in KEPT:
            level = value
    if not keeps and not discards:
        values = [row.values[name] for row in rows if name in row.values]
        return _STANDS_STILL * sum(a == b for a, b in pairwise(values)) / (len(values) + 1)
    # The added 2 keeps a few rows from counting as much as many.
    agreement = _KEEPS * sum(keeps) / (len(keeps) + 2) - _DISCARDS * sum(discards) / (len(discards) + 2)
    return abs(agreement) + _DELTA * (bool(deltas) and sum(deltas) >= 0.8 * len(deltas))
