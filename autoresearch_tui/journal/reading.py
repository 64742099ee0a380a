"""A log as a stream of events, and events.jsonl, where our loop records what is not a run."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.events import Event, OtherEncoding, Problem, SideEvent
from autoresearch_tui.journal.follower import FileChangedError, FileFollower, Line
from autoresearch_tui.journal.json_lines import BadLineError, parse_object
from autoresearch_tui.journal.parser import LogParser

CHUNK_BYTES = 256 << 10
_REST_SECONDS = 2.0


class LogStream:
    """With `once`, the file is taken to be finished, so a last line that breaks off is a problem."""

    def __init__(self, path: Path, metric: str | None = None, *, once: bool = False) -> None:
        self.file = FileFollower(path)
        self.parser = LogParser(metric)
        self._once = once
        self._size_when_opened: int | None = None
        self._torn: Problem | None = None

    @property
    def open_problems(self) -> list[Problem]:
        """Problems that the file's next bytes may yet clear up."""
        return [*self.parser.doubts, *([self._torn] if self._torn else [])]

    def read(self, max_bytes: int = CHUNK_BYTES) -> list[Event]:
        """The next events. Raises FileChangedError, or UserError for a file that cannot be read at all."""
        was_overturned = self.parser.overturned
        events = self._parse(self.file.read(max_bytes))
        if self._size_when_opened is None:
            self._size_when_opened = self.file.size
        self._torn = None
        last = self.file.unfinished_line()
        if last and (text := last[2]) and text.strip():
            if self.parser.is_whole(text, self._at_rest()):
                self.file.take_unfinished_line()
                events += self._parse([last])
            elif self._once:
                message = "The last line breaks off: its writer was interrupted, or is still writing."
                self._torn = Problem(last[0], message, torn=True)
        has_grown = not self._once and self.file.size != self._size_when_opened
        if has_grown and self.parser.overturned and not was_overturned and self.file.size <= CHUNK_BYTES:
            raise FileChangedError  # Read afresh, all its rows are weighed together.
        return events

    def _parse(self, lines: list[Line]) -> list[Event]:
        numbers = range(lines[0][0], lines[-1][0] + 1) if lines else ()
        guesses = [
            OtherEncoding(
                line, f"Not Unicode, so read as {name.title()}. If it looks wrong, save it as UTF-8."
            )
            for name, line in self.file.encodings.items()
            if line in numbers
        ]
        return [*self.parser.parse(lines), *guesses]

    def _at_rest(self) -> bool:
        unchanged = self.file.size == self._size_when_opened
        return self._once or unchanged or time.time() - self.file.modified > _REST_SECONDS


def read_side_events(file: FileFollower) -> Iterator[SideEvent]:
    """The events that are new. Bad lines are passed over, since no run depends on them."""
    while True:
        for _, _, text in file.read(CHUNK_BYTES):
            with suppress(BadLineError):
                data = parse_object(text or "")
                yield SideEvent(fields.text(data.get("type")), fields.timestamp(data.get("timestamp")), data)
        if file.at_end:
            return
