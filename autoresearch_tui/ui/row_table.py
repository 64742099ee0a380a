"""Textual's table in our tones, for every list but the history, which may have 100,000 rows."""

from collections.abc import Sequence

from rich.text import Text
from textual.widgets import DataTable

from autoresearch_tui.ui.line_view import Themed
from autoresearch_tui.ui.lines import Line


class RowTable(DataTable[Text], Themed):
    """Subclasses call `fill` from `redraw`."""

    DEFAULT_CLASSES = "box"
    DEFAULT_CSS = """
    RowTable, RowTable:focus {
        background: $background;
        background-tint: transparent;
        overflow-x: hidden;
        & > .datatable--header, & > .datatable--header-hover {
            background: $background;
            background-tint: transparent;
            text-style: none;
        }
        & > .datatable--cursor { background: $primary 20%; text-style: none; }
        & > .datatable--hover { background: $primary 8%; }
    }
    RowTable:ansi > .datatable--cursor { background: transparent; text-style: reverse; }
    """

    def __init__(self, *, cell_padding: int = 1) -> None:
        super().__init__(
            cursor_type="row", cursor_foreground_priority="renderable", cell_padding=cell_padding
        )

    def fill(self, header: Sequence[tuple[Line, int]], rows: Sequence[Sequence[Line]], selected: int) -> None:
        """`header` has the title and the width of each column."""
        top = self.scroll_y
        with self.prevent(DataTable.RowHighlighted):
            self.clear(columns=True)
            for title, width in header:
                self.add_column(self.palette.text(title), width=width)
            self.add_rows(map(self.palette.text, row) for row in rows)
            self.scroll_y = self.scroll_target_y = top
            self.move_cursor(row=selected)
