"""Hands each line of a JSONL log to the reader of its dialect. A log may change dialect as it goes."""

from autoresearch_tui.journal.dialects.base import Reader
from autoresearch_tui.journal.dialects.evidence import Evidence
from autoresearch_tui.journal.dialects.handmade import HandmadeReader
from autoresearch_tui.journal.dialects.lookahead import Lookahead
from autoresearch_tui.journal.dialects.native import NATIVE, NativeReader, check_config, is_native
from autoresearch_tui.journal.dialects.pi import DROID, PI, PiReader, is_pi
from autoresearch_tui.journal.dialects.rows import Rows
from autoresearch_tui.journal.events import Event, Problem
from autoresearch_tui.journal.json_lines import JsonLines, Record

_NO_CONFIG = "The first event must be a config."
_FOREIGN_ROW = "This run is in another tool's format, not a result with a `value`."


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
