"""JSON rows whose keys an agent or a person made up."""

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.base import Lookahead, read_config
from autoresearch_tui.journal.dialects.evidence import ColumnSample, Evidence
from autoresearch_tui.journal.dialects.roles import Roles, before_of, named, roles_of
from autoresearch_tui.journal.dialects.rows import Rows, sample_of, unusable_value, verdict_of
from autoresearch_tui.journal.events import KEPT, Config, Event, Status
from autoresearch_tui.journal.json_lines import BadLineError, Record, object_in
from autoresearch_tui.journal.numbers import is_missing, is_out_of_range, number, numbers_in

HANDMADE = "other-jsonl"
_RUN_TYPES = (None, "run", "result", "experiment", "iteration")
_SAYS_LITTLE = (Status.PENDING, Status.OTHER, Status.CRASH)
_NESTS = ("after", "metrics", "results", "result")
_VALUE = "value"
"""Stands for any key that is called the value outright."""


class HandmadeReader:
    dialect = HANDMADE

    def __init__(self, rows: Rows, ahead: Lookahead) -> None:
        self.evidence = Evidence()
        self._rows = rows
        self._ahead = ahead
        self._config = rows.config
        self._seen: set[str] = set()
        """The names that have held a number since the evidence began."""

    def read(self, entry: Record, line: int, offset: int) -> list[Event]:
        names = tuple(entry)
        roles = roles_of(names)
        status, _ = verdict_of(entry, roles)
        stated = _first_number(entry, roles.value)
        if stated is None and status in _SAYS_LITTLE:
            numbered = _first_number(entry, roles.number) is not None
            if status is not Status.CRASH and not (numbered and roles.verdict):
                return self._not_a_run(entry, roles)
            if status is Status.CRASH and entry.get("type") not in _RUN_TYPES and not numbered:
                return []  # A hook or a tool failed, not a run.

        measurements = _measurements(entry, roles)
        name = _metric_name(entry, roles) if measurements or stated is not None else None
        events = self._rows.follow(entry, roles, name)
        present = [_VALUE, *measurements] if stated else [*measurements]
        if not events and not name and status in KEPT and self._has_moved(present):
            events = [self._rows.open(Config(name=self._rows.config.name), stated=False)]
        if self._rows.config is not self._config:
            self.evidence, self._seen = Evidence(), set()
        # Where another dialect's rows have given the values so far, there is nothing to infer.
        if (
            present
            and self.evidence.wants(line)
            and (self.evidence.finding.metric or not self._rows.has_kept)
        ):
            self._weigh(entry, line, present)
        self._seen.update(present)

        source = stated or self._source(entry, roles, measurements)
        raw = (entry[source] if stated else measurements.get(source, entry.get(source))) if source else None
        run = self._rows.run(entry, roles, number(raw), measurements or None, offset)
        run.before = _before(entry, names, source) if source else None
        events += self._rows.place(run)
        self._config = self._rows.config
        return [*events, *unusable_value(run, raw, line)]

    def _not_a_run(self, entry: Record, roles: Roles) -> list[Event]:
        if entry.get("type") in _RUN_TYPES and "event" not in entry and not roles.direction:
            raise BadLineError("Not a run: it has no verdict, such as `status`, and no value.")
        config = read_config(entry)
        # Notes and reports of hooks are neither runs nor faults.
        return [self._rows.open(config, stated=True)] if config.direction else []

    def _has_moved(self, present: list[str]) -> bool:
        """Whether the metric's key is gone, and a new one has come."""
        metric = self.evidence.finding.metric
        gone = metric and metric not in present and not named(self._rows.config.metric, present)
        return bool(gone and self._rows.config is self._config and not self._seen.issuperset(present))

    def _weigh(self, entry: Record, line: int, present: list[str]) -> None:
        config, known = self._rows.config, self.evidence.finding.metric
        samples, last = [_sample(entry)], line
        keys = dict.fromkeys([*present, *([known] if known else [])])
        for number_, text in self._ahead.after(line):
            if later := object_in(text):
                renamed = _metric_name(later, roles_of(tuple(later))) not in (None, config.metric)
                if later.get("type") == "config" or renamed:
                    break
                samples.append(sample := _sample(later))
                if samples[0].status not in KEPT and not any(each.status in KEPT for each in samples[1:-1]):
                    keys |= dict.fromkeys(sample.values)
            last = number_
        names = [*keys]  # Keys that come only after the first keep may measure something else.
        own = None if config.metric_inferred else named(config.metric, names)
        stated = [name for name in (_VALUE, own) if name and name in names]
        finding = self.evidence.add(samples, last, stated, [name for name in names if name not in stated])
        self._rows.adopt(finding, inferred=finding.metric not in stated)

    def _source(self, entry: Record, roles: Roles, measurements: dict[str, float]) -> str | None:
        """The key of the value, in a row that has no number under a name such as `value`."""
        config, inferred = self._rows.config, self.evidence.finding.metric
        if config.column:
            return inferred
        odd = (n for n in roles.value if type(entry[n]) is not dict and entry[n] != config.metric)
        return named(config.metric, measurements) or named(config.metric, entry) or next(odd, None)


def _first_number(entry: Record, names: tuple[str, ...]) -> str | None:
    for name in names:
        if number(entry[name]) is not None:
            return name
    return None


def _sample(entry: Record) -> ColumnSample:
    names = tuple(entry)
    roles = roles_of(names)
    values = _measurements(entry, roles)
    before = {name: value for name in values if (value := _before(entry, names, name)) is not None}
    if (stated := _first_number(entry, roles.value)) and (value := number(entry[stated])) is not None:
        values[_VALUE] = value
    return sample_of(entry, roles, values, before)


def _before(entry: Record, names: tuple[str, ...], name: str) -> float | None:
    if type(nest := entry.get("before")) is dict:
        return number(nest.get(name))
    earlier = before_of(name, names)
    return number(entry[earlier]) if earlier else None


def _metric_name(entry: Record, roles: Roles) -> str | None:
    for name in roles.metric_name:
        raw = entry[name]
        if type(raw) is str and raw[:1].isalpha() and not is_missing(raw) and not is_out_of_range(raw):
            return fields.label(raw)
    return None


def _measurements(entry: Record, roles: Roles) -> dict[str, float]:
    """The row's numbers by name, the nested ones first."""
    found: dict[str, float] = {}
    for nest in _NESTS:
        if not found and nest in entry:
            found = numbers_in(entry[nest]) or {}
    for name in roles.other:
        if (value := number(entry[name], bare=True)) is not None:
            found.setdefault(name, value)
    return found
