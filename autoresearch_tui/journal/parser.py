"""Turns the lines of a log into events, whatever its dialect."""

import re

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.dialects.base import Lookahead, Reader
from autoresearch_tui.journal.dialects.evidence import Evidence
from autoresearch_tui.journal.dialects.handmade import HandmadeReader
from autoresearch_tui.journal.dialects.native import NATIVE, NativeReader, check_config, is_native
from autoresearch_tui.journal.dialects.pi import DROID, PI, PiReader, is_pi
from autoresearch_tui.journal.dialects.roles import named
from autoresearch_tui.journal.dialects.rows import Rows
from autoresearch_tui.journal.dialects.table import TableReader
from autoresearch_tui.journal.events import Config, Decision, Event, Problem, Run
from autoresearch_tui.journal.fields import label, quoted
from autoresearch_tui.journal.follower import Line
from autoresearch_tui.journal.json_lines import BadLineError, JsonLines, Record, object_in
from autoresearch_tui.journal.limits import MAX_LINE_BYTES, MAX_LINES_BEFORE_FIRST_EVENT

_CONFLICT_MARKER = re.compile(r"(<{7}|>{7}|\|{7})(\s|$)|={7}\s*$")
_NOT_A_LOG = "This is not an experiment log."
_WHAT_A_LOG_IS = (
    "A log has one JSON object a line, or a table with a `status`, `decision` or `result` column."
)
_NO_CONFIG = "The first event must be a config."
_FOREIGN_ROW = "This run is in another tool's format, not a result with a `value`."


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


class UnknownMetric(Problem):
    """A segment's first measured row lacks the metric that was asked for."""


class MetricChoice:
    """The name picks a column or a secondary metric. Where the log's metric has no name, it gives it one."""

    def __init__(self, metric: str) -> None:
        self._wanted = metric
        self._stated = Config()
        self._shown: Config | None = None
        self._secondary = False
        self._answered = False

    def apply(self, events: list[Event], line: int) -> list[Event]:
        chosen: list[Event] = []
        for event in events:
            if isinstance(event, Config):
                chosen.append(self._open(event))
                continue
            if isinstance(event, Run):
                if not self._shown:
                    chosen.append(self._open(Config()))
                chosen += self._choose(event, line)
            elif isinstance(event, Decision) and self._secondary:
                event.gain_pct = None
            chosen.append(event)
        return chosen

    def _open(self, config: Config) -> Config:
        self._stated, self._secondary, self._answered = config, False, False
        self._shown = Config(config.name, label(self._wanted), created_at=config.created_at)
        self._describe()
        return self._shown

    def _describe(self) -> None:
        """What the log says of its own metric does not hold for another. Rows may say more as they come."""
        stated = self._stated
        own = not self._secondary and (not stated.metric or named(self._wanted, [stated.metric]))
        source = stated if own else Config(segment=-1)
        if shown := self._shown:
            shown.direction, shown.unit, shown.ours = source.direction, source.unit, source.ours
            shown.seal, shown.segment = source.seal, source.segment
            if not stated.metric:  # A name for the metric does not say which column holds it.
                shown.column, shown.rival = source.column, source.rival

    def _choose(self, run: Run, line: int) -> list[Problem]:
        own, others = self._stated.metric, run.metrics or {}
        name = named(self._wanted, others)
        self._secondary = not named(self._wanted, [own]) if own else self._secondary or bool(name)
        self._describe()
        if not self._secondary:
            return []
        # A row may have a gap in the log's own column, and still a value in this one.
        measured = run.value is not None or (run.final and bool(name))
        run.value, run.before = others[name] if name and measured else None, None
        if not measured or self._answered:
            return []
        self._answered = True
        known = ", ".join(quoted(known) for known in [own, *others][:12])
        return (
            []
            if name
            else [
                UnknownMetric(line, f"No metric here is called {quoted(self._wanted)}. There are: {known}.")
            ]
        )


class ObjectReader:
    def __init__(self, ahead: Lookahead) -> None:
        self.doubts: list[Problem] = []
        """Faults of the latest config, unless the rows after it show that it is another dialect's."""
        self._json = JsonLines()
        rows = Rows()
        self._native, self._pi, self._handmade = NativeReader(), PiReader(rows), HandmadeReader(rows, ahead)
        self._reader: Reader[Record] | None = None
        self._strict = False
        self._spaced = False
        self._config: tuple[Record, int] | None = None

    @property
    def dialect(self) -> str:
        dialect = self._reader.dialect if self._reader else NATIVE
        # Droid writes pi's fields. All that tells it apart is the spacing of Python's JSON.
        return DROID if dialect == PI and self._spaced else dialect

    @property
    def evidence(self) -> Evidence:
        return self._handmade.evidence

    def read(self, entry: str, line: int, offset: int) -> list[Event]:
        record = self._json.parse(entry)
        if record.get("type") == "config":
            self._spaced = entry.startswith('{"type": ')
            return self._read_config(record, line, offset)
        if self._strict:
            if "value" not in record and "median" not in record and is_pi(record):
                return [*self._pi.read(record, line, offset), Problem(line, _FOREIGN_ROW)]
            return self._native.read(record, line, offset)
        if is_native(record):
            faults = check_config(*self._config) if self._config else [Problem(line, _NO_CONFIG)]
            self._reader, self._strict, self.doubts = self._native, True, []
            return [*faults, *self._native.read(record, line, offset)]
        reader = self._pi if is_pi(record) else self._handmade
        events = reader.read(record, line, offset)
        if events and self._reader in (None, self._native):
            self._reader, self.doubts = reader, []
        return events

    def _read_config(self, record: Record, line: int, offset: int) -> list[Event]:
        native = is_native(record)
        self._config, self._strict = (record, line), native and "schema_version" in record
        self._reader = self._native if native else self._pi
        self.doubts = check_config(record, line) if native and not self._strict else []
        return (self._native if self._strict else self._pi).read(record, line, offset)
