"""The list of sessions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.geometry import Size

from autoresearch_tui.metric import Direction, format_pct
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.browser.overlay import MARKS
from autoresearch_tui.ui.line_view import RowList
from autoresearch_tui.ui.lines import Line, Span, cell, space, width_of
from autoresearch_tui.ui.marks import local_time
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.sessions import SessionEntry

GAP = 2
SHORTEST_NAME = 18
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
class _Column:
    title: str
    value: Callable[[SessionEntry], Span]
    most: int
    right: bool = False
    fewest: int | None = None


class SessionTable(RowList):
    DEFAULT_CLASSES = "box"

    def __init__(self, project: Path, moved: Callable[[], object]) -> None:
        super().__init__()
        self.entries: Sequence[SessionEntry] = ()
        self.pinned: SessionEntry | None = None
        self._moved, self._cursor, self._when_empty = moved, 0, "Looking for sessions…"
        self._laid_out: dict[int, list[Line]] = {}
        self._columns = [
            _Column("name", lambda entry: (one_line(entry.name, 200), Tone.PLAIN), 48),
            _Column("kind", lambda entry: (kind_of(entry), _kind_tone(entry)), 12),
            _Column("runs", lambda entry: (f"{entry.runs:,}", Tone.PLAIN), 9, right=True),
            _Column(
                "kept",
                lambda entry: (f"{entry.kept_experiments:,}" if entry.source else "", Tone.PLAIN),
                9,
                right=True,
            ),
            _Column("gain  ", _result, 12, right=True),
            _Column("updated", lambda entry: (local_time(entry.updated_at or None), Tone.MUTED), 16),
            _Column("metric", lambda entry: (_metric(entry), Tone.PLAIN), 26, fewest=12),
            _Column("path", lambda entry: (place_of(entry, project), Tone.MUTED), 60, fewest=20),
        ]

    @property
    def selected(self) -> SessionEntry | None:
        return self.entries[self._cursor] if self.entries else None

    def show(self, entries: Sequence[SessionEntry], when_empty: str) -> None:
        """The selected session stays selected while it is listed."""
        before, self.entries, self._when_empty = self.selected, entries, when_empty
        places = [(entry.path, entry.segment) for entry in entries]
        place = before and (before.path, before.segment)
        self._laid_out = {}
        self.refresh(layout=True)
        self.pick(places.index(place) if place and place in places else 0)

    def pick(self, row: int) -> None:
        self._cursor = max(0, min(row, len(self.entries) - 1))
        self.redraw()
        self.scroll_to(y=self.top_showing(self._cursor), animate=False)
        self.refresh()
        self._moved()

    def pin(self, entry: SessionEntry | None) -> None:
        """Moves on to the nearest that it can be compared with."""
        self.pinned, here = entry, self._cursor
        others = [i for i, each in enumerate(self.entries) if entry and can_compare(each) and i != here]
        self.pick(next((index for index in others if index > here), others[-1] if others else here))

    def move(self, step: int) -> None:
        self.pick(self._cursor + step)

    @property
    def selected_row(self) -> int:
        return self._cursor

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.entries) + 1

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.entries:
            return [[space(1), (self._when_empty, Tone.MUTED)]]
        if width not in self._laid_out:
            self._laid_out[width] = self._lay_out(width - 4)
        rows = zip((None, *self.entries), self._laid_out[width], strict=True)
        return [[*self._margin(entry), *row] for entry, row in rows]

    def _lay_out(self, room: int) -> list[Line]:
        rows = [[(column.title, Tone.MUTED) for column in self._columns]]
        rows += [[column.value(entry) for column in self._columns] for entry in self.entries]
        widths = self._widths(rows, room)
        lines = []
        for row in rows:
            line: Line = []
            for column, (text, tone), cells in zip(self._columns, row, widths, strict=False):
                line += [(cell(text, cells, right=column.right), tone), space(GAP)]
            lines.append(line[:-1])
        return lines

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

    def _margin(self, entry: SessionEntry | None) -> Line:
        chosen = entry is not None and entry is self.selected
        mark = (
            MARKS[0] if entry and entry is self.pinned else MARKS[1] if chosen and self.pinned else space(1)
        )
        return [("▌", Tone.ACCENT) if chosen else space(1), mark, space(1)]

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.refresh()


def _kind_tone(entry: SessionEntry) -> Tone:
    return Tone.ACCENT if entry.kind == "current" else Tone.MUTED


def _metric(entry: SessionEntry) -> str:
    return _ARROWS[entry.direction] + one_line(entry.metric, 80) if entry.metric else ""
