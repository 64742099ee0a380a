"""Tables: Karpathy's results.tsv, autoresearch-results.tsv and home-made ones, read by column name."""

import re
from dataclasses import replace

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.header import OTHER_TABLE, Header, guess_header, read_header, split
from autoresearch_tui.journal.dialects.roles import named
from autoresearch_tui.journal.dialects.rows import Rows, unusable_value, verdict_of
from autoresearch_tui.journal.events import KEPT, Config, Event, Problem, Status
from autoresearch_tui.journal.json_lines import BadLineError
from autoresearch_tui.journal.numbers import (
    decimal_mark_of,
    has_doubtful_comma,
    is_missing,
    is_out_of_range,
    quantity,
)

_SETTING = re.compile(r"#+\s*([\w -]{1,30})[:=]\s*(.*)")
_RULE = re.compile(r"[-=+:|\s,;\"]*|```\w*\s*")
_SUMMARY_ROWS = frozenset({"total", "totals", "sum", "mean", "average"})
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0}
_UNIT = re.compile(r"%|[^\W\d_]{1,8}(/\w{1,4})?")


class TableReader:
    def __init__(self) -> None:
        self.header: Header | None = None
        self.nearby: list[str] = []
        """Lines around the one being read, which help to settle what its commas and odd cells mean."""
        self._rows = Rows()
        self._settings = Config()
        self._column: str | None = None
        self._numeric: dict[str, bool] = {}
        self._decimal_mark = ""

    @property
    def dialect(self) -> str:
        return self.header.dialect if self.header else OTHER_TABLE

    def read(self, entry: str, line: int, offset: int) -> list[Event]:
        if entry.lstrip('" ').startswith("#") and (self.header or not read_header(entry)):
            return self._read_comment(entry)
        if _RULE.fullmatch(entry):
            return []
        row = self._row(entry)
        if self.header and row and _has_verdict(row, self.header):
            return self._read_row(self.header, row, line, offset)
        if header := read_header(entry):
            return [] if header == self.header else self._begin(header)
        if self.header and row and self._is_row(self.header, row, entry):
            return self._read_row(self.header, row, line, offset)
        if not self.header and (header := guess_header(entry)):
            return [*self._begin(header), *self.read(entry, line, offset)]
        raise BadLineError(f"Not a row of the table: {fields.quoted(entry)}.")

    def is_whole(self, text: str) -> bool:
        """Whether this could be all of a line: no cell that matters is missing or plainly cut short."""
        if not self.header or text.startswith("#"):
            return True
        names, roles = self.header.names, self.header.roles
        cells = split(text, self.header.delimiter)
        if any(name not in roles.description for name in names[len(cells) :]):
            return False
        last = names[min(len(cells), len(names)) - 1]
        return last not in roles.verdict or fields.verdict_is_given(cells[-1]) or bool(read_header(text))

    def _read_comment(self, text: str) -> list[Event]:
        match = _SETTING.match(text.strip('\t\r;," '))
        name, value = (fields.key(match[1]), fields.label(match[2])) if match else ("", "")
        before = self._settings
        if name in ("metric_direction", "direction", "best_direction"):
            self._settings = replace(before, direction=fields.direction(value))
        elif name in ("metric", "metric_name"):
            self._settings = replace(before, metric=value or None)
        elif name in ("unit", "metric_unit"):
            self._settings = replace(before, unit=value)
        elif name in ("goal", "objective"):
            self._settings = replace(before, name=value)
        changed = (before.metric, before.direction) != (self._settings.metric, self._settings.direction)
        return self._begin(self.header) if self.header and changed else []

    def _begin(self, header: Header) -> list[Event]:
        if not self.header:
            cells = (cell for text in self.nearby for cell in split(text, header.delimiter))
            self._decimal_mark = decimal_mark_of(cells)
        self.header, self._column, self._numeric = header, None, {}
        config = self._rows.open(replace(self._settings), stated=False)
        self._name_metric(header, self._choose_column(header, {}))
        return [config]

    def _row(self, text: str) -> dict[str, str] | None:
        if not self.header:
            return None
        names, delimiter = self.header.names, self.header.delimiter
        cells = split(text, delimiter)
        if len(cells) != len(names):
            cells = _realigned(cells, self.header)
            last = len(names) - 1
            cells[last:] = [(", " if delimiter == "," else " ").join(filter(None, cells[last:]))]
            cells += [""] * (len(names) - len(cells))
        return dict(zip(names, cells, strict=True))

    def _is_row(self, header: Header, row: dict[str, str], text: str) -> bool:
        """Tells a row whose verdict is unknown or still to come from a line of prose."""
        cells = len(split(text, header.delimiter))
        reaches_verdict = cells > min(header.names.index(name) for name in header.roles.verdict)
        has_number = any(quantity(row[name])[0] is not None for name in header.names[1:])
        has_word = (
            header.delimiter == "\t" and cells >= len(header.names) and verdict_of(row, header.roles)[1]
        )
        is_summary = fields.key(row[header.names[0]]) in _SUMMARY_ROWS
        return reaches_verdict and bool(has_number or has_word) and not is_summary

    def _choose_column(self, header: Header, row: dict[str, str]) -> str | None:
        roles = header.roles
        if column := named(self._settings.metric, header.names):
            return column
        candidates = (*roles.value, *roles.other, *roles.verdict[1:])
        return next((name for name in candidates if name not in row or self._is_numeric(name, row)), None)

    def _is_numeric(self, column: str, row: dict[str, str]) -> bool:
        """One odd cell must not hand the metric to another column, so the rows nearby have a say."""
        if _could_be_value(row[column]):
            return True
        if column not in self._numeric:
            rows = (self._row(text) or {} for text in self.nearby)
            self._numeric[column] = any(quantity(other[column])[0] is not None for other in rows)
        return self._numeric[column]

    def _settle_column(self, header: Header, row: dict[str, str]) -> str | None:
        """The metric's column is fixed by the first row that has a measurement in it."""
        column = self._choose_column(header, row)
        value = quantity(row[column], self._decimal_mark)[0] if column else None
        status, _ = verdict_of(row, header.roles)
        if value is None or (status not in KEPT and (status is Status.CRASH or not value)):
            return column
        self._column = column
        self._name_metric(header, column)
        return column

    def _name_metric(self, header: Header, column: str | None) -> None:
        config = self._rows.config
        if config.metric is None or config.metric_inferred:
            name = fields.label(column) if column in header.roles.other else ""
            config.metric, config.metric_inferred = name or None, bool(name)

    def _read_row(self, header: Header, row: dict[str, str], line: int, offset: int) -> list[Event]:
        roles = header.roles
        column = self._column or self._settle_column(header, row)
        cell = row[column] if column else ""
        name = next((row[name] for name in roles.metric_name if name != column), "")
        events = self._rows.follow(
            row, roles, None if not name or _could_be_value(name) else fields.label(name)
        )
        if not self._decimal_mark and not cell.isdigit():
            self._decimal_mark = decimal_mark_of(row.values())
        mark = self._decimal_mark
        others = {n: v for n in roles.other if n != column and (v := quantity(row[n], mark)[0]) is not None}
        run = self._rows.run(row, roles, self._value(cell, header), others or None, offset)
        events += [run, *unusable_value(run, cell, line)]
        if not mark and header.delimiter != ";" and run.value is not None and has_doubtful_comma(cell):
            doubt = (
                f"{fields.quoted(cell)} is read as {run.value:g}. If the comma marks decimals, write a point."
            )
            events.append(Problem(line, doubt))
        return events

    def _value(self, cell: str, header: Header) -> float | None:
        """The cell's number, in the unit of the column's first."""
        mark = self._decimal_mark or ("," if header.delimiter == ";" and "," in cell else "")
        value, unit = quantity(cell, mark)
        config = self._rows.config
        if value is None or not unit:
            return value
        if not config.unit and _UNIT.fullmatch(unit):
            config.unit = unit
        if unit != config.unit and unit in _SECONDS and config.unit in _SECONDS:
            return value * _SECONDS[unit] / _SECONDS[config.unit]
        return value


def _has_verdict(row: dict[str, str], header: Header) -> bool:
    repeats_header = all(name == cell for name, cell in row.items())
    return any(fields.verdict_is_given(row[name]) for name in header.roles.verdict) and not repeats_header


def _could_be_value(cell: str) -> bool:
    """A number, or what people write for want of one."""
    failed = fields.verdict(cell) is Status.CRASH or is_out_of_range(cell) or cell.startswith("#")
    return is_missing(cell) or failed or quantity(cell)[0] is not None


def _realigned(cells: list[str], header: Header) -> list[str]:
    """Puts the verdict back under its name, in a row that has gained or lost cells before it."""
    place = header.names.index(header.roles.verdict[0])
    found = place + len(cells) - len(header.names)
    in_place = place < len(cells) and fields.verdict_is_given(cells[place])
    if in_place or found < 1 or header.delimiter == "," or not fields.verdict_is_given(cells[found]):
        return cells
    return (cells[:found] + [""] * place)[:place] + cells[found:]
