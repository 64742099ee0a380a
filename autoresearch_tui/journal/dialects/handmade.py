"""JSON rows whose keys an agent or a person made up."""

from typing import Any

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.base import read_config
from autoresearch_tui.journal.dialects.roles import Roles, named, roles_of
from autoresearch_tui.journal.dialects.rows import Rows, unusable_value, verdict_of
from autoresearch_tui.journal.events import Config, Event, Status
from autoresearch_tui.journal.json_lines import BadLineError, Record
from autoresearch_tui.journal.numbers import is_missing, is_out_of_range, number, numbers_in

HANDMADE = "other-jsonl"
_RUN_TYPES = (None, "run", "result", "experiment", "iteration")
_NESTS = ("after", "metrics", "results", "result")


class HandmadeReader:
    dialect = HANDMADE

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._guess: tuple[Config, str] | None = None

    def read(self, entry: Record, line: int, offset: int) -> list[Event]:
        roles = roles_of(tuple(entry))
        status, _ = verdict_of(entry, roles)
        stated = next((entry[name] for name in roles.value if number(entry[name]) is not None), None)
        numbered = any(number(entry[name]) is not None for name in roles.number)
        if status in (Status.PENDING, Status.OTHER) and stated is None and not (numbered and roles.verdict):
            return self._not_a_run(entry, roles)
        if entry.get("type") not in _RUN_TYPES and stated is None and status is Status.CRASH and not numbered:
            return []  # A hook or a tool failed, not a run.

        measurements = _measurements(entry, roles)
        name = _metric_name(entry, roles) if measurements or stated is not None else None
        events = self._rows.follow(entry, roles, name)
        raw = stated if stated is not None else self._find_value(entry, roles, measurements, status)
        run = self._rows.run(entry, roles, number(raw), measurements or None, offset)
        return [*events, run, *unusable_value(run, raw, line)]

    def _not_a_run(self, entry: Record, roles: Roles) -> list[Event]:
        if entry.get("type") in _RUN_TYPES and "event" not in entry and not roles.direction:
            raise BadLineError("Not a run: it has no verdict, such as `status`, and no value.")
        config = read_config(entry)
        # Notes and reports of hooks are neither runs nor faults.
        return [self._rows.open(config, stated=True)] if config.direction else []

    def _find_value(self, entry: Record, roles: Roles, measurements: dict[str, float], status: Status) -> Any:
        config = self._rows.config
        if name := named(config.metric, measurements):
            return measurements[name]
        if name := named(config.metric, entry):
            return entry[name]
        if self._guess and self._guess[0] is config:
            return measurements.get(self._guess[1])
        for name in roles.value:
            if type(entry[name]) is not dict and entry[name] != config.metric:
                return entry[name]
        if not measurements or status is Status.CRASH:
            return None
        name = named("total", measurements) or next(iter(measurements))
        self._guess = config, name
        if config.metric is None:
            config.metric, config.metric_inferred = fields.label(name), True
        return measurements[name]


def _metric_name(entry: Record, roles: Roles) -> str | None:
    for name in roles.metric_name:
        raw = entry[name]
        if type(raw) is str and raw[:1].isalpha() and not is_missing(raw) and not is_out_of_range(raw):
            return fields.label(raw)
    return None


def _measurements(entry: Record, roles: Roles) -> dict[str, float]:
    """The row's numbers by name, the likeliest to be its metric first."""
    found: dict[str, float] = {}
    for nest in _NESTS:
        found = found or numbers_in(entry.get(nest)) or {}
    for name in roles.other:
        if (value := number(entry[name], bare=True)) is not None:
            found.setdefault(name, value)
    return found
