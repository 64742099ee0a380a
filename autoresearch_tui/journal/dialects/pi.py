"""pi-autoresearch, Factory Droid and their ports: a number under `metric` and a word under `status`."""

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.base import read_config
from autoresearch_tui.journal.dialects.roles import roles_of
from autoresearch_tui.journal.dialects.rows import Rows, unusable_value
from autoresearch_tui.journal.events import Event
from autoresearch_tui.journal.json_lines import Record
from autoresearch_tui.journal.numbers import number, numbers_in, tokens_in

PI, DROID, PI_VARIANT = "pi", "droid", "pi-variant"


def is_pi(record: Record) -> bool:
    return type(record.get("metric")) in (float, int) and "status" in record


class PiReader:
    def __init__(self, rows: Rows) -> None:
        self.dialect = PI_VARIANT
        self._rows = rows

    def read(self, entry: Record, line: int, offset: int) -> list[Event]:
        if entry.get("type") == "config":
            self.dialect = PI if "bestDirection" in entry else PI_VARIANT
            return [self._rows.open(read_config(entry), stated=True)]
        if "type" in entry or "run" not in entry:
            self.dialect = PI_VARIANT
        roles = roles_of(tuple(entry))
        name = entry[roles.metric_name[0]]
        events = self._rows.follow(entry, roles, fields.label(name) if type(name) is str else None)
        run = self._rows.run(entry, roles, number(entry["metric"]), numbers_in(entry.get("metrics")), offset)
        run.tokens = tokens_in(entry.get("iterationTokens"))
        if run.notes:
            run.reason = run.reason or fields.text(run.notes.get("rollback_reason"))
        return [*events, *self._rows.place(run), *unusable_value(run, entry["metric"], line)]
