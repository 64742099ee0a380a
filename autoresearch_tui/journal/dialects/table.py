"""Tables: Karpathy's results.tsv, autoresearch-results.tsv and home-made ones, read by column name."""

import re
from dataclasses import replace

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.base import Lookahead
from autoresearch_tui.journal.dialects.evidence import ColumnSample, Evidence, points_of_name
from autoresearch_tui.journal.dialects.header import OTHER_TABLE, Header, guess_header, read_header, split
from autoresearch_tui.journal.dialects.roles import before_of, named
from autoresearch_tui.journal.dialects.rows import Rows, sample_of, unusable_value, verdict_of
from autoresearch_tui.journal.events import Config, Event, Problem, Status
from autoresearch_tui.journal.json_lines import BadLineError
from autoresearch_tui.journal.numbers import (
    decimal_mark_of,
    has_doubtful_comma,
    is_missing,
    is_out_of_range,
    quantity,
)
from autoresearch_tui.readings import units

Row = dict[str, str]

_TABS = ("\t", "\\t")
_SETTING = re.compile(r"#+\s*([\w -]{1,30})[:=]\s*(.*)")
_RULE = re.compile(r"[-=+:|\s,;\"]*|```\w*\s*")
_SUMMARY_ROWS = frozenset({"total", "totals", "sum", "mean", "average"})
_UNIT = re.compile(r"%|[^\W\d_]{1,8}(/\w{1,4})?")


def _rows_in(text: str, header: Header) -> list[Row]:
    """One row, or more where a newline was left out."""
    names = header.names
    cells = split(text, header.delimiter)
    if len(cells) == len(names):
        return [dict(zip(names, cells, strict=True))]
    place = names.index(header.roles.verdict[0])
    if header.delimiter in _TABS and len(cells) < len(names) and not _is_verdict(cells, place):
        cells = split(text.replace("\\t", "\t"), "\t")
    rows, start = [], 0
    while True:
        end = start + len(names)
        if len(cells) >= end + len(names) - 1 and _is_verdict(cells, end - 1 + place):
            last, first = _unglued(cells[end - 1], cells[start])
            rows.append(_named([*cells[start : end - 1], last], header, place))
            cells[start := end - 1] = first
        elif len(cells) >= end + len(names) and _is_verdict(cells, end + place):
            rows.append(_named(cells[start:end], header, place))
            start = end
        else:
            return [*rows, _named(cells[start:], header, place)]


def _is_verdict(cells: list[str], index: int) -> bool:
    return 0 <= index < len(cells) and fields.verdict_is_given(cells[index])


def _unglued(cell: str, above: str) -> tuple[str, str]:
    """A row's last cell and the next row's first, which is as long as the one above it or counts on from it."""
    if "\\n" in cell:
        last, _, first = cell.rpartition("\\n")
        return last, first
    following = str(int(above) + 1) if above.isdecimal() and len(above) < 10 else above
    cut = max(len(cell) - len(following if cell.endswith(following) else above), 0)
    return cell[:cut].rstrip(), cell[cut:]


def _named(cells: list[str], header: Header, place: int) -> Row:
    names, commas = header.names, header.delimiter == ","
    # A row that has gained or lost cells before its verdict gets that back under its name.
    found = place + len(cells) - len(names)
    if not commas and found >= 1 and not _is_verdict(cells, place) and _is_verdict(cells, found):
        cells = (cells[:found] + [""] * place)[:place] + cells[found:]
    last = len(names) - 1
    cells[last:] = [(", " if commas else " ").join(filter(None, cells[last:]))]
    return dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=True))


class TableReader:
    def __init__(self, ahead: Lookahead, wanted: str | None = None) -> None:
        self.header: Header | None = None
        self.evidence = Evidence()
        self._ahead = ahead
        self._wanted = wanted
        self._rows = Rows()
        self._settings = Config()
        self._column: str | None = None
        self._before: str | None = None
        self._secondary: tuple[str, ...] = ()
        self._decimal_mark = ""

    @property
    def dialect(self) -> str:
        return self.header.dialect if self.header else OTHER_TABLE

    def read(self, entry: str, line: int, offset: int) -> list[Event]:
        if entry.lstrip('" ').startswith("#") and (self.header or not read_header(entry)):
            return self._read_comment(entry)
        if _RULE.fullmatch(entry):
            return []
        rows = _rows_in(entry, self.header) if self.header else []
        if self.header and rows[1:]:
            self._weigh(self.header, rows, line)
            events = [event for row in rows for event in self._read_row(self.header, row, line, offset)]
            return [*events, Problem(line, f"{len(rows)} rows share this line. Put each on its own.")]
        if not (self.header and _has_verdict(rows[0], self.header)):
            if header := read_header(entry):
                return [] if header == self.header else self._begin(header)
            if not self.header and (header := guess_header(entry)):
                return [*self._begin(header), *self.read(entry, line, offset)]
            if not (self.header and self._is_row(self.header, rows[0], entry)):
                raise BadLineError(f"Not a row of the table: {fields.quoted(entry)}.")
        self._weigh(self.header, rows, line)
        return self._read_row(self.header, rows[0], line, offset)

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
        before, self._settings = self._settings, self._settings_in(text)
        changed = (before.metric, before.direction) != (self._settings.metric, self._settings.direction)
        return self._begin(self.header) if self.header and changed else []

    def _settings_in(self, comment: str) -> Config:
        match = _SETTING.match(comment.strip('\t\r;," '))
        name, value = (fields.key(match[1]), fields.label(match[2])) if match else ("", "")
        if name in ("metric_direction", "direction", "best_direction"):
            return replace(self._settings, direction=fields.direction(value))
        if name in ("metric", "metric_name"):
            return replace(self._settings, metric=value or None)
        if name in ("unit", "metric_unit"):
            return replace(self._settings, unit=value)
        return replace(self._settings, name=value) if name in ("goal", "objective") else self._settings

    def _begin(self, header: Header) -> list[Event]:
        if not self.header:
            cells = (cell for _, text in self._ahead.after(0) for cell in split(text, header.delimiter))
            self._decimal_mark = decimal_mark_of(cells)
        self.header, self.evidence = header, Evidence()
        config = self._rows.open(replace(self._settings), stated=False)
        self._adopt(header)
        return [config]

    def _is_row(self, header: Header, row: dict[str, str], text: str) -> bool:
        """Tells a row whose verdict is unknown or still to come from a line of prose."""
        tabs = text.replace("\\t", "\t") if header.delimiter == "\t" else text
        cells = len(split(tabs, header.delimiter))
        reaches_verdict = cells > min(header.names.index(name) for name in header.roles.verdict)
        has_number = any(quantity(row[name])[0] is not None for name in header.names[1:])
        has_word = (
            header.delimiter == "\t" and cells >= len(header.names) and verdict_of(row, header.roles)[1]
        )
        is_summary = fields.key(row[header.names[0]]) in _SUMMARY_ROWS
        return reaches_verdict and bool(has_number or has_word) and not is_summary

    def _asked_for(self, header: Header) -> str | None:
        """The column that the log or the user names. What a log says of its own metric fits no other."""
        settings = self._settings
        described = settings.metric or settings.direction or settings.unit or header.roles.direction
        return named(settings.metric if described else self._wanted, header.names)

    def _weigh(self, header: Header, rows: list[Row], line: int) -> None:
        if not self.evidence.wants(line):
            return
        rows, last = rows.copy(), line
        for number, text in self._ahead.after(line):
            if not text.startswith("#"):
                found = _rows_in(text, header)
                if _has_verdict(found[0], header):
                    rows += found
                elif (other := read_header(text)) and other != header:
                    break
                elif self._is_row(header, found[0], text):
                    rows += found
            elif self._settings_in(text).metric != self._settings.metric:
                break
            last = number
        roles, asked = header.roles, self._asked_for(header)
        stated = (asked,) if asked else roles.value
        # `result` may hold a number, where another column has the verdict.
        others = tuple(name for name in (*roles.other, *roles.verdict[1:]) if name != asked)
        samples = [self._sample(header, row, (*stated, *others)) for row in rows]
        self.evidence.add(samples, last, stated, others, numbered=bool(roles.number))
        self._adopt(header)

    def _sample(self, header: Header, row: Row, names: tuple[str, ...]) -> ColumnSample:
        mark = self._decimal_mark
        values = {n: v for n in names if (v := quantity(row[n], mark)[0]) is not None}
        earlier = {n: name for n in values if (name := before_of(n, header.names))}
        before = {n: v for n in earlier if (v := quantity(row[earlier[n]], mark)[0]) is not None}
        return sample_of(row, header.roles, values, before)

    def _adopt(self, header: Header) -> None:
        roles, finding = header.roles, self.evidence.finding
        if asked := self._asked_for(header):
            finding = finding._replace(metric=asked, rival=None)
        elif not finding.metric:  # Nothing has been measured yet.
            others = sorted(roles.other, key=points_of_name, reverse=True)
            names = (name for name in (*roles.value, *others) if name != finding.counter)
            finding = finding._replace(metric=next(names, None))
        column = self._column = finding.metric
        self._before = before_of(column, header.names) if column else None
        self._secondary = tuple(name for name in roles.other if name not in (column, finding.counter))
        self._rows.adopt(finding, inferred=column not in roles.value, is_name=header.written)

    def _read_row(self, header: Header, row: Row, line: int, offset: int) -> list[Event]:
        roles, column = header.roles, self._column
        cell = row[column] if column else ""
        name = next((row[n] for n in roles.metric_name if n != column), "") if roles.metric_name else ""
        events = self._rows.follow(
            row, roles, None if not name or _could_be_value(name) else fields.label(name)
        )
        if not self._decimal_mark and not cell.isdigit():
            self._decimal_mark = decimal_mark_of(row.values())
        mark = self._decimal_mark
        others = {n: v for n in self._secondary if (v := quantity(row[n], mark)[0]) is not None}
        run = self._rows.run(row, roles, self._value(cell, header), others or None, offset)
        if self._before:
            run.before = self._value(row[self._before], header)
        events += self._rows.place(run)
        if run.value is None:
            events += unusable_value(run, cell, line)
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
        if units.is_time(unit) and (converted := units.convert(value, unit, config.unit)) is not None:
            return converted
        return value


def _has_verdict(row: dict[str, str], header: Header) -> bool:
    for name in header.roles.verdict:
        if fields.verdict_is_given(row[name]):
            return row[name] != name or tuple(row.values()) != header.names  # Or else it repeats the header.
    return False


def _could_be_value(cell: str) -> bool:
    """A number, or what people write for want of one."""
    failed = fields.verdict(cell) is Status.CRASH or is_out_of_range(cell) or cell.startswith("#")
    return is_missing(cell) or failed or quantity(cell)[0] is not None
