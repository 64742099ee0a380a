"""The list of sessions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual import events
from textual.coordinate import Coordinate

from autoresearch_tui.metric import Direction, format_pct
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.bars import ACTIVITY_MARKS, need_headline
from autoresearch_tui.ui.browser.overlay import MARKS
from autoresearch_tui.ui.lines import Line, Span, cell, space, width_of
from autoresearch_tui.ui.marks import STATE_MARKS, local_time
from autoresearch_tui.ui.row_table import RowTable
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.sessions import SessionEntry

GAP = 2
SHORTEST_NAME = 18
_MARGINS = 5
"""The outer padding, the mark before a name, and the scrollbar."""
_ARROWS = {Direction.LOWER: "↓ ", Direction.HIGHER: "↑ ", None: "  "}


def kind_of(entry: SessionEntry) -> str:
    if entry.segment is not None:
        return f"segment {entry.segment + 1}"
    return "other log" if entry.kind == "other" else entry.kind


def place_of(entry: SessionEntry, project: Path) -> str:
    """Our own logs all have one name, so their folder says more."""
    ours = entry.source and entry.path == entry.source.files.log
    return one_line(os.path.relpath(entry.path.parent if ours else entry.path, project))


def can_compare(entry: SessionEntry | None) -> bool:
    return bool(entry and entry.source and entry.runs)


def _result(entry: SessionEntry) -> Span:
    if entry.note:
        return ("unreadable", Tone.BAD) if entry.source else (entry.note, Tone.MUTED)
    gain = entry.headline_gain_pct
    tone = Tone.MUTED if not gain else Tone.GOOD if gain > 0 else Tone.WARNING
    return format_pct(gain) + (" ✓" if entry.audited else "  "), tone


@dataclass(frozen=True)
class _TableColumn:
    title: str
    value: Callable[[SessionEntry], Span]
    most: int
    right: bool = False
    fewest: int | None = None


class SessionTable(RowTable):
    def __init__(self, project: Path, moved: Callable[[], object]) -> None:
        super().__init__()
        self.entries: Sequence[SessionEntry] = ()
        self.pinned: SessionEntry | None = None
        self._moved, self._cursor, self._when_empty = moved, 0, "Looking for sessions…"
        self._names: list[Span] = []
        self._columns = [
            _TableColumn("name", lambda entry: (one_line(entry.name, 200), Tone.PLAIN), 48),
            _TableColumn("kind", lambda entry: (kind_of(entry), _kind_tone(entry)), 12),
            _TableColumn("runs", lambda entry: (f"{entry.runs:,}", Tone.PLAIN), 9, right=True),
            _TableColumn(
                "kept",
                lambda entry: (f"{entry.kept_experiments:,}" if entry.source else "", Tone.PLAIN),
                9,
                right=True,
            ),
            _TableColumn("gain  ", _result, 12, right=True),
            _TableColumn("updated", lambda entry: (local_time(entry.updated_at or None), Tone.MUTED), 16),
            _TableColumn("metric", lambda entry: (_metric(entry), Tone.PLAIN), 26, fewest=12),
            _TableColumn("path", lambda entry: (place_of(entry, project), Tone.MUTED), 60, fewest=20),
        ]

    def list_projects(self) -> None:
        _, _, runs, kept, gain, updated, metric, path = self._columns
        self._columns = [
            _TableColumn("project", lambda entry: (one_line(entry.project, 200), Tone.PLAIN), 40),
            _TableColumn("activity", _activity, 10),
            gain,
            _TableColumn("needs you", _need, 30, fewest=12),
            *(runs, kept, updated, metric, path),
        ]

    @property
    def selected(self) -> SessionEntry | None:
        return self.entries[self._cursor] if self.entries else None

    def show(self, entries: Sequence[SessionEntry], when_empty: str) -> None:
        """The selected session stays selected while it is listed."""
        before, self.entries, self._when_empty = self.selected, entries, when_empty
        places = [(entry.path, entry.segment) for entry in entries]
        place = before and (before.path, before.segment)
        self._cursor = places.index(place) if place and place in places else 0
        self.redraw()
        self._moved()

    def pick(self, row: int) -> None:
        before, self._cursor = self._cursor, max(0, min(row, len(self.entries) - 1))
        for changed in {before, self._cursor} if self.entries else ():
            self.update_cell_at(Coordinate(changed, 0), self.palette.text(self._name_cell(changed)))
        self.move_cursor(row=self._cursor)
        self._moved()

    def pin(self, entry: SessionEntry | None) -> None:
        """Moves on to the nearest that it can be compared with."""
        self.pinned, here = entry, self._cursor
        others = [i for i, each in enumerate(self.entries) if entry and can_compare(each) and i != here]
        self.redraw()
        self.pick(next((index for index in others if index > here), others[-1] if others else here))

    def move(self, step: int) -> None:
        self.pick(self._cursor + step)

    @property
    def page(self) -> int:
        return max(self.size.height - 1, 1)

    def on_data_table_row_highlighted(self) -> None:
        if self.cursor_row != self._cursor:
            self.pick(self.cursor_row)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and event.style.meta.get("row", -1) >= 0:
            self.app.simulate_key("enter")

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if not self.entries:
            self.fill([([(self._when_empty, Tone.MUTED)], len(self._when_empty))], [], 0)
            return
        rows = [[(column.title, Tone.MUTED) for column in self._columns]]
        rows += [[column.value(entry) for column in self._columns] for entry in self.entries]
        widths = self._widths(rows, max(self.size.width - _MARGINS, 1))
        header, *body = (
            [
                [(cell(text, cells, right=column.right), tone)]
                for column, (text, tone), cells in zip(self._columns, row, widths, strict=False)
            ]
            for row in rows
        )
        self._names = [row[0][0] for row in body]
        header[0].insert(0, space(2))
        marked = [[self._name_cell(index), *row[1:]] for index, row in enumerate(body)]
        self.fill([(title, width_of(title)) for title in header], marked, self._cursor)

    def _widths(self, rows: list[Line], room: int) -> list[int]:
        """Of the first columns that fit. Names, metrics and paths give way to a point."""
        name, *wanted = (
            min(max(width_of([row[index]]) for row in rows), column.most)
            for index, column in enumerate(self._columns)
        )
        widths = [min(name, max(SHORTEST_NAME, room * 3 // 10), room)]
        for column, cells in zip(self._columns[1:], wanted, strict=True):
            left = room - sum(widths) - GAP * len(widths)
            if left < min(cells, column.fewest or cells):
                break
            widths.append(min(cells, left))
        widths[0] = min(name, widths[0] + room - sum(widths) - GAP * (len(widths) - 1))
        return widths

    def _name_cell(self, row: int) -> Line:
        is_compared = self.pinned and row == self._cursor
        mark = MARKS[0] if self.entries[row] is self.pinned else MARKS[1] if is_compared else space(1)
        return [mark, space(1), self._names[row]]


def _activity(entry: SessionEntry) -> Span:
    if entry.state == "idle" and entry.activity and entry.runs:
        return ACTIVITY_MARKS[entry.activity]
    return STATE_MARKS[entry.state]


def _need(entry: SessionEntry) -> Span:
    if not entry.attention:
        return one_line(entry.note), Tone.BAD
    text, tone = need_headline(entry.attention[0])[0]
    return text + (f" +{len(entry.attention) - 1}" if entry.attention[1:] else ""), tone


def _kind_tone(entry: SessionEntry) -> Tone:
    return Tone.ACCENT if entry.kind == "current" else Tone.MUTED


def _metric(entry: SessionEntry) -> str:
    return _ARROWS[entry.direction] + one_line(entry.metric, 80) if entry.metric else ""
