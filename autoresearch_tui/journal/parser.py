"""Turns the lines of a log into events."""

from autoresearch_tui.journal.dialects.native import NativeReader
from autoresearch_tui.journal.events import Event, Problem
from autoresearch_tui.journal.follower import Line
from autoresearch_tui.journal.json_lines import BadLineError, JsonLines


class LogParser:
    def __init__(self, metric: str | None = None) -> None:
        self._json, self._reader = JsonLines(), NativeReader()
        self.dialect = "native"
        self.entries = 0
        self.doubt: Problem | None = None

    def parse(self, lines: list[Line]) -> list[Event]:
        events: list[Event] = []
        for number, offset, text in lines:
            if text and text.strip():
                self.entries += 1
                try:
                    events += self._reader.read(self._json.parse(text), number, offset)
                except BadLineError as error:
                    events.append(Problem(number, str(error)))
        return events

    def is_whole(self, text: str, at_rest: bool) -> bool:
        try:
            self._json.parse(text)
        except BadLineError:
            return False
        return True
