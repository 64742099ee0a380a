"""What every dialect's reader is given and offers, and what their config lines have in common."""

from bisect import bisect_left
from typing import Any, Protocol, TypeVar

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.evidence import SAMPLE_ROWS
from autoresearch_tui.journal.events import WRITER, Config, Event
from autoresearch_tui.journal.follower import Line
from autoresearch_tui.journal.json_lines import Record
from autoresearch_tui.journal.numbers import whole_number

LogEntry = TypeVar("LogEntry", contravariant=True)


class Reader(Protocol[LogEntry]):
    """Turns a log's entries, which are lines of text or JSON objects, into events."""

    @property
    def dialect(self) -> str:
        """The kind of log, as far as the entries so far tell."""

    def read(self, entry: LogEntry, line: int, offset: int) -> list[Event]:
        """May raise BadLineError."""


def read_config(record: Record) -> Config:
    """A config from the names that any dialect gives its parts."""
    named = {fields.key(name): value for name, value in record.items()}

    def first(*names: str) -> Any:
        return next((named[name] for name in names if type(named.get(name)) in (str, int, float)), None)

    return Config(
        name=fields.label(first("name", "goal", "objective", "title")),
        metric=fields.label(first("metric_name", "metric", "primary_metric")) or None,
        direction=fields.direction(first("direction", "best_direction", "metric_direction")),
        unit=fields.label(first("unit", "metric_unit")),
        created_at=fields.timestamp(first("created_at", "created", "timestamp", "ts")),
        ours=named.get("writer") == WRITER,
        seal=fields.text(named.get("seal")),
        segment=whole_number(named.get("segment")),
    )


class Lookahead:
    def __init__(self) -> None:
        self.lines: list[Line] = []

    def after(self, line: int) -> list[tuple[int, str]]:
        """The next few, with their numbers."""
        start = bisect_left(self.lines, line + 1, key=lambda each: each[0])
        return [(number, text) for number, _, text in self.lines[start : start + SAMPLE_ROWS] if text]
