"""The box that shows a diff or an output. Long lines fold, so that none of a change is out of sight."""

from collections.abc import Sequence
from typing import ClassVar

from rich.style import Style
from textual.binding import Binding
from textual.color import Color
from textual.strip import Strip

from autoresearch_tui.text import printable
from autoresearch_tui.ui.detail.diff_rows import DiffRow
from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.theme import Tone

MOST_LINES = 5000
LONGEST_TEXT = 300_000
TINT = 0.13
SCROLL_KEYS = [
    Binding("j", "scroll_down"),
    Binding("k", "scroll_up"),
    Binding("space", "page_down"),
    Binding("g", "scroll_home"),
    Binding("G", "scroll_end"),
]


def text_rows(text: str, tone: Tone = Tone.PLAIN) -> list[DiffRow]:
    """The end of a long text, since that is where a command says what went wrong."""
    lines = printable(text[-LONGEST_TEXT:]).expandtabs(4).rstrip().splitlines()
    rows = [DiffRow([(line, tone)]) for line in lines[-MOST_LINES:]]
    cut = len(lines) > MOST_LINES or len(text) > LONGEST_TEXT
    return [DiffRow([("… the start is left out", Tone.MUTED)]), *rows] if cut else rows


class Pager(LineView):
    DEFAULT_CLASSES = "box"
    BINDINGS: ClassVar = [*SCROLL_KEYS]

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[DiffRow] = ()
        self._folded: dict[int, tuple[list[Line], list[DiffRow]]] = {}
        self._row_of_line: list[DiffRow] = []

    def show(self, rows: Sequence[DiffRow]) -> None:
        if rows is not self._rows:
            self._rows, self._folded = rows, {}
            self.scroll_to(y=0, animate=False, immediate=True)
            self.redraw()
            self.refresh()

    def draw(self, width: int, height: int) -> list[Line]:
        if width not in self._folded:
            folded = [(line, row) for row in self._rows for line in row.lines(width)]
            # It is drawn twice over, with and without room for the scrollbar.
            self._folded = {known: lines for known, lines in self._folded.items() if abs(known - width) == 1}
            self._folded[width] = [line for line, _ in folded], [row for _, row in folded]
        lines, self._row_of_line = self._folded[width]
        return lines

    def jump(self, step: int) -> None:
        """To the heading of the next file or output, or of the one before."""
        top = round(self.scroll_target_y)
        beyond = range(top + step, len(self.lines) if step > 0 else -1, step)
        end = self.max_scroll_y if step > 0 else 0
        self.scroll_to(y=next((y for y in beyond if self._row_of_line[y].heading), end), animate=False)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self.lines):
            return self.paint([])
        return self.paint(self.lines[index], self._tint(self._row_of_line[index].sign))

    def _tint(self, sign: str) -> Style | None:
        colour = {"+": "success", "-": "error"}.get(sign)
        background = self.background_colors[1]
        if colour is None or background.ansi is not None:
            return None
        return Style(bgcolor=background.blend(Color.parse(self.app.theme_variables[colour]), TINT).rich_color)
