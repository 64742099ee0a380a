"""The texts of a run, and the box that shows them. Long lines fold, so that none of a change is hidden."""

import re
from collections.abc import Sequence
from typing import ClassVar

from rich.style import Style
from textual.binding import Binding
from textual.color import Color
from textual.strip import Strip

from autoresearch_tui.analysis.run_story import OUTPUTS, RunStory, read_change
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.text import printable
from autoresearch_tui.ui.detail.diff_rows import DiffRow, diff_rows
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
SUMMARY, DIFF, LOG = "Summary", "Diff", "Log"
TABS = {
    SUMMARY: "The verdict and its evidence",
    DIFF: "The change",
    "Prompt": "What the agent was told",
    "Agent": "What the agent printed",
    "Check": "What the check printed",
    "Benchmark": "What the benchmark last printed",
    LOG: "The run as it was logged",
}
_JSON_MEMBER = re.compile(r'(\s*"[^"]*":)(.*)')


def _text_rows(text: str, tone: Tone = Tone.PLAIN) -> list[DiffRow]:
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


def has_text(tab: str, story: RunStory) -> bool:
    return tab not in OUTPUTS or any(name in story.outputs for name in OUTPUTS[tab])


def diff_page(source: Source, segment: Segment, index: int, story: RunStory) -> list[DiffRow]:
    """Runs git, so call it off the screen's thread. Without a diff, it shows what the log has instead."""
    change = read_change(source, segment, index)
    if not isinstance(change, str):
        return diff_rows(change)
    logged = [DiffRow([]), DiffRow([(TABS[LOG], Tone.STRONG)]), *_logged(story)] if story.record.text else []
    return [*_text_rows(change, Tone.MUTED), *logged]


def text_page(tab: str, story: RunStory, *, ours: bool) -> list[DiffRow]:
    if tab == LOG:
        return _logged(story) or _text_rows("The log no longer holds this run.", Tone.MUTED)
    rows: list[DiffRow] = []
    for name, heading in OUTPUTS[tab].items():
        if name in story.outputs:
            rows += [DiffRow([])] if rows else []
            rows += [DiffRow([(heading, Tone.STRONG)], heading=True)] if heading else []
            rows += _text_rows(story.outputs[name])
    why = "Nothing was saved for this run." if ours else "Only autoresearch-tui's own loop saves this."
    return rows or _text_rows(why, Tone.MUTED)


def _logged(story: RunStory) -> list[DiffRow]:
    rows = []
    for row in _text_rows(story.record.text):
        member = _JSON_MEMBER.fullmatch(row.text[0][0])
        rows.append(DiffRow([(member[1], Tone.ACCENT), (member[2], Tone.PLAIN)]) if member else row)
    return rows
