"""The rules shared by all logs in which one row holds a run and its verdict."""

from sys import intern
from typing import Any

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.roles import Roles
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


class Rows:
    """Numbers runs, opens segments, and tells placeholders from measurements."""

    def __init__(self) -> None:
        self.config = Config()
        self._announced = False
        self._stated = False
        self._number = 0
        self._zero_is_real = False

    def open(self, config: Config, *, stated: bool) -> Config:
        """Begins a segment. Unless its config is stated, a change of the rows' metric begins another."""
        self.config, self._announced, self._stated, self._zero_is_real = config, True, stated, False
        return config

    def follow(self, row: Record, roles: Roles, metric: str | None) -> list[Event]:
        """Takes note of what a row says of its metric. Gives the config of any segment that this opens."""
        events: list[Event] = []
        config = self.config
        renamed = metric and config.metric and metric != config.metric and not config.metric_inferred
        if not self._announced or (renamed and not self._stated):
            config = self.open(Config(name=fields.label(row.get("goal"))), stated=False)
            events.append(config)
        if metric and (config.metric is None or config.metric_inferred):
            config.metric, config.metric_inferred = metric, False
        if roles.direction and config.direction is None:
            config.direction = fields.direction(row[roles.direction[0]])
        if roles.unit and not config.unit:
            config.unit = fields.label(row[roles.unit[0]])
        return events

    def run(
        self,
        row: Record,
        roles: Roles,
        value: float | None,
        metrics: dict[str, float] | None,
        offset: int,
    ) -> Run:
        status, word = verdict_of(row, roles)
        if status in KEPT:
            self._zero_is_real |= value == 0
        elif status is Status.CRASH or (value == 0 and not self._zero_is_real):
            value = metrics = None
        stated = whole_number(row[roles.number[0]]) if roles.number else None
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
            outcome=intern(fields.key(word)) if status is Status.OTHER else _OUTCOMES.get(word, ""),
            error=_first_text(row, roles.error),
            offset=offset,
            final=True,
        )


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
