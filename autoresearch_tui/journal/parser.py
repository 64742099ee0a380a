"""Turns the lines of a log into events, whatever its dialect."""

import re

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.dialects.base import Reader
from autoresearch_tui.journal.dialects.lookahead import Lookahead
from autoresearch_tui.journal.dialects.native import NATIVE
from autoresearch_tui.journal.dialects.objects import ObjectReader
from autoresearch_tui.journal.dialects.table import TableReader
from autoresearch_tui.journal.events import Event, Problem
from autoresearch_tui.journal.follower import Line
from autoresearch_tui.journal.json_lines import BadLineError, object_in
from autoresearch_tui.journal.limits import MAX_LINE_BYTES, MAX_LINES_BEFORE_FIRST_EVENT
from autoresearch_tui.journal.metric_choice import MetricChoice

_CONFLICT_MARKER = re.compile(r"(<{7}|>{7}|\|{7})(\s|$)|={7}\s*$")
_NOT_A_LOG = "This is not an experiment log."
_WHAT_A_LOG_IS = (
    "A log has one JSON object a line, or a table with a `status`, `decision` or `result` column."
)


class LogParser:
    def __init__(self, metric: str | None = None) -> None:
        self.entries = 0
        """Lines that are not blank."""
        self._choice = MetricChoice(metric) if metric else None
        self._ahead = Lookahead()
        self._objects, self._table = ObjectReader(self._ahead), TableReader(self._ahead, metric)
        self._reader: Reader[str] | None = None
        # Until the log shows what it is, a strange line may be a broken object or a table's title.
        self._strange: list[Problem] = []
        self._looks_like_json = False

    @property
    def dialect(self) -> str:
        if self._reader:
            return self._reader.dialect
        return "unknown" if self._strange and not self._looks_like_json else NATIVE

    @property
    def doubts(self) -> list[Problem]:
        """Problems that later lines may clear up."""
        if self._reader or not self._strange:
            return self._objects.doubts
        if self._looks_like_json:
            return self._strange
        return [Problem(self._strange[0].line, f"{_NOT_A_LOG} {_WHAT_A_LOG_IS}")]

    @property
    def overturned(self) -> bool:
        """Whether later rows have shown that earlier ones were read wrongly."""
        return self._table.evidence.overturned or self._objects.evidence.overturned

    def parse(self, lines: list[Line]) -> list[Event]:
        """Raises UserError once it is plain that the file is no log."""
        self._ahead.lines = lines
        events: list[Event] = []
        for number, offset, text in lines:
            if text is not None and (not text or text.isspace()):
                continue
            if not self._reader and len(self._strange) >= MAX_LINES_BEFORE_FIRST_EVENT:
                break
            self.entries += 1
            found = (
                self._read(text, number, offset) if self._reader else self._read_first(text, number, offset)
            )
            events += self._choice.apply(found, number) if self._choice else found
        self._ahead.lines = []
        if not self._reader and len(self._strange) >= MAX_LINES_BEFORE_FIRST_EVENT:
            raise UserError(_NOT_A_LOG, _WHAT_A_LOG_IS)
        return events

    def is_whole(self, text: str, at_rest: bool) -> bool:
        """Whether a last line without its newline can be used. Only JSON shows for certain where it ends."""
        if self._reader is self._objects or (not self._reader and text.lstrip().startswith("{")):
            return object_in(text) is not None
        return at_rest and self._table.is_whole(text)

    def _read_first(self, text: str | None, number: int, offset: int) -> list[Event]:
        if text and object_in(text) is not None:
            self._reader = self._objects
            return [*self._strange, *self._read(text, number, offset)]
        if text is None or text.lstrip().startswith(("{", "[")):
            self._looks_like_json = True
        else:
            events = self._read(text, number, offset, self._table)
            if self._table.header:
                self._reader = self._table
                return events
        self._strange += [event for event in self._read(text, number, offset) if isinstance(event, Problem)]
        return []

    def _read(
        self, text: str | None, number: int, offset: int, reader: Reader[str] | None = None
    ) -> list[Event]:
        if text is None:
            return [Problem(number, f"The line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB.")]
        if text[0] != "{":
            text = text.lstrip("\ufeff")  # Files that were joined keep their byte-order marks.
            if _CONFLICT_MARKER.match(text):
                return [
                    Problem(number, "A merge-conflict marker. Resolve the conflict; both sides are shown.")
                ]
        try:
            return (reader or self._reader or self._objects).read(text, number, offset)
        except BadLineError as error:
            return [Problem(number, str(error))]
