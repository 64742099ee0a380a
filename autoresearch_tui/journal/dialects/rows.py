"""The rules shared by all logs in which one row holds a run and its verdict."""

import math
from dataclasses import replace
from functools import partial
from sys import intern
from typing import Any

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.evidence import FAIL, ColumnSample, RoleChoice, grade
from autoresearch_tui.journal.dialects.roles import Roles, named
from autoresearch_tui.journal.events import KEPT, Config, Event, Problem, Run, Status
from autoresearch_tui.journal.json_lines import Record
from autoresearch_tui.journal.numbers import (
    is_missing,
    is_out_of_range,
    number,
    what_a_value_must_be,
    whole_number,
)

_OUTCOMES = {"checks_failed": "failed_check"}
# A later baseline this close to the latest keep may be a closing check of it, unless more runs follow.
_SAME_LEVEL = 0.01
_PLAUSIBLE = 2  # A failed run's value within this factor of the latest keep's is no placeholder.


class Rows:
    """Numbers runs, opens segments, and tells placeholders from measurements."""

    def __init__(self) -> None:
        self.config = Config()
        self.finding = RoleChoice()
        self._announced = False
        self._stated = False
        self._number = 0
        self._zero_is_real = False
        self._level: float | None = None
        self._has_moved = self._measured_again = False
        self._kept: dict[str, float] = {}
        """The segment's kept values, by commit."""

    @property
    def has_kept(self) -> bool:
        return self._level is not None

    def open(self, config: Config, *, stated: bool) -> Config:
        """Begins a segment. Unless its config is stated, a change of the rows' metric begins another."""
        self.config, self._announced, self._stated, self._zero_is_real = config, True, stated, False
        self._level, self._has_moved, self._measured_again = None, False, False
        self._kept = {}
        return config

    def adopt(self, finding: RoleChoice, *, inferred: bool, is_name: bool = True) -> None:
        """Reads the next rows by this finding. With `is_name`, its column's name is the metric's."""
        self.finding, config = finding, self.config
        column = fields.label(finding.metric) if inferred else ""
        config.column, config.rival = column, fields.label(finding.rival)
        if config.metric is None or config.metric_inferred:
            name = column if is_name else ""
            config.metric, config.metric_inferred = name or None, bool(name)

    def follow(self, row: Record, roles: Roles, metric: str | None) -> list[Event]:
        """Takes note of what a row says of its metric. Gives the config of any segment that this opens."""
        config = known = self.config
        renamed = metric and config.metric and metric != config.metric and not named(metric, [config.metric])
        if not self._announced or (renamed and not self._stated):
            config = self.open(Config(name=fields.label(row.get("goal"))), stated=False)
        if metric and (config.metric is None or config.metric_inferred):
            config.metric, config.metric_inferred = metric, False
        if roles.direction and (direction := fields.direction(row[roles.direction[0]])):
            if config.direction not in (None, direction) and not self._stated:
                config = self.open(replace(config, direction=direction), stated=False)
            config.direction = config.direction or direction
        if roles.unit and not config.unit:
            config.unit = fields.label(row[roles.unit[0]])
        return [] if config is known else [config]

    def place(self, run: Run) -> list[Event]:
        """The run, after the config of a new segment if it is, or follows, a new baseline."""
        events: list[Event] = [run]
        if run.status is Status.OTHER and self._goes_back(run):
            run.status, self._measured_again = Status.BASELINE, False
        if run.status not in KEPT and not self._measured_again:
            return events
        value, level = run.value, self._level
        if run.status is not Status.BASELINE:
            if self._measured_again:
                events.insert(0, self.open(replace(self.config), stated=self._stated))
                run.before = self._level = level
        elif value is not None and level is not None:
            if math.isclose(value, level, rel_tol=_SAME_LEVEL):
                self._measured_again = self._has_moved
            else:
                events.insert(0, self.open(replace(self.config), stated=self._stated))
        if value is not None and run.status in KEPT:
            self._has_moved |= run.status is Status.KEEP
            self._zero_is_real |= value == 0
            self._level = value
            if run.commit:
                self._kept.setdefault(run.commit, value)
        return events

    def _goes_back(self, run: Run) -> bool:
        """Whether it repeats the commit and value of an earlier keep, which voids those since."""
        earlier, level = self._kept.get(run.commit), self._level
        if earlier is None or level is None or run.value is None:
            return False
        is_near = partial(math.isclose, run.value, rel_tol=_SAME_LEVEL)
        return is_near(earlier) and not is_near(level) and run.commit != next(reversed(self._kept))

    def run(
        self,
        row: Record,
        roles: Roles,
        value: float | None,
        metrics: dict[str, float] | None,
        offset: int,
    ) -> Run:
        status, word = verdict_of(row, roles)
        outcome = intern(fields.key(word)) if status is Status.OTHER else _OUTCOMES.get(word, "")
        is_plausible = bool(value and self._level and 1 / _PLAUSIBLE < value / self._level < _PLAUSIBLE)
        is_graded = self.finding.graded or (is_plausible and fields.key(word) in FAIL)
        if is_graded and (graded := grade(status, word, measured=bool(value))) is not status:
            status, outcome = graded, intern(fields.key(word))
        if status is Status.CRASH or (value == 0 and status not in KEPT and not self._zero_is_real):
            value = metrics = None
        counter = roles.number[0] if roles.number else self.finding.counter
        stated = whole_number(row.get(counter)) if counter else None
        self._number = self._number + 1 if stated is None else stated
        commit = _first_text(row, roles.commit)
        return Run(
            self._number,
            value,
            status,
            description=_first_text(row, roles.description),
            commit=commit,
            reason=_first_text(row, roles.reason),
            timestamp=fields.timestamp(row[roles.time[0]]) if roles.time else None,
            metrics=metrics,
            outcome=outcome,
            error=_first_text(row, roles.error),
            offset=offset,
            final=True,
            notes=_notes(row, roles),
        )


def _notes(row: Record, roles: Roles) -> Record | None:
    """pi-autoresearch's "actionable side information", or else the other fields that describe the run."""
    if notes := row.get("asi"):
        return notes if type(notes) is dict else {"note": notes}
    if len(roles.description) < 2:
        return None
    return {name: row[name] for name in roles.description if " " in fields.text(row[name])}


def verdict_of(row: Record, roles: Roles) -> tuple[Status, str]:
    """The row's status, and its word for it. A crash in any field outranks a discard in another."""
    found, word = Status.PENDING, ""
    for name in roles.verdict:
        raw = row[name]
        status = fields.verdict(raw)
        if status is Status.OTHER:
            better = found is Status.PENDING and not word and number(raw) is None
        else:
            better = found in (Status.PENDING, Status.OTHER) and bool(raw or raw is False)
        if better or (status is Status.CRASH and found is Status.DISCARD):
            found, word = status, fields.text(raw)
    return found, word


def sample_of(row: Record, roles: Roles, values: dict[str, float], before: dict[str, float]) -> ColumnSample:
    delta = number(row[roles.delta[0]]) if roles.delta else None
    return ColumnSample(*verdict_of(row, roles), values, before, delta)


def unusable_value(run: Run, raw: Any, line: int) -> list[Problem]:
    """A run that failed may hold any word for a value, but one that was kept may not."""
    if run.value is not None or run.status is Status.CRASH:
        return []
    if is_out_of_range(raw) or (run.status in KEPT and not is_missing(raw)):
        return [Problem(line, f"The value {fields.quoted(raw)} is not {what_a_value_must_be(raw)}.")]
    return []


def _first_text(row: Record, names: tuple[str, ...]) -> str:
    for name in names:
        value = row[name]
        if type(value) is str and value and value != "-":
            return value
    return ""
