from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.message import Message

from autoresearch_tui.analysis.gain import Gain, best_text
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.columns import FIXED, Column, metric_names
from autoresearch_tui.ui.history_rows import HistoryColumns, HistoryRow, HistoryRows
from autoresearch_tui.ui.line_view import RowList
from autoresearch_tui.ui.lines import Line, hint, joined, leading, space, width_of
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.preferences import remember, remembered_columns
from autoresearch_tui.ui.search import Search
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View


class History(Pane, RowList):
    """Newest first. It follows new runs until the user scrolls or selects, and then holds still."""

    KEY = "6"
    TITLE = "Results History"
    EXPLANATION: ClassVar = {
        "value": "What the run measured, or – if it measured nothing. The best is in bold. "
        "With ≈ it is on the baseline's scale, by its paired gain, as in the chart; r shows it as measured.",
        "delta": "The gain against the best of its time. Plus is better, whichever way the metric points.",
        "C": "Chooses further columns. Until then, secondary metrics take the room that is spare.",
        "duration": "How long the experiment took. With ≈ it is the time since the run before.",
        "%": "Shows each secondary metric as its change against the best of the run's time, as logged. The "
        "worst side effect is the largest change for the worse, among metrics whose names tell which way that is.",
        "S": "Sorts by a column, as a click on its header does. The same again turns the order round.",
        "P": "Plots one metric against another, for the runs that are listed.",
        "⚑ review": "The keep may be a cheat, by its code or its measurements. Open the run to see why.",
        "/ h": "Search for words in each run's number, description, reason, error, notes or commit, and "
        "compare numbers, as in delta>2, duration>5m, or rss>10% for a change; show only the "
        "kept, discarded, crashed or flagged runs. Escape shows all again.",
        "Keys": "Arrows, Page Up, Page Down and End select a run, and Enter opens it. Home or Escape "
        "returns to following the newest.",
    }
    BINDINGS: ClassVar = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
        Binding("end,G", "oldest"),
        Binding("home,g", "follow"),
    ]

    @dataclass
    class Moved(Message):
        """The selection has changed."""

        row: HistoryRow | None

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.search = Search()
        self._told: HistoryRow | None = None
        self._rows = HistoryRows(view.newest)
        self._table: HistoryColumns | None = None
        self._cursor: int | None = None
        self._unseen = 0
        self._table_top = 0
        self._chosen = remembered_columns()

    @property
    def selected(self) -> HistoryRow | None:
        """The row under the cursor, or else the newest."""
        if not self._rows:
            return None
        return self._rows[len(self._rows) - 1 if self._cursor is None else self._cursor]

    def show(self, view: View) -> None:
        if view.runs_version == self.view.runs_version:
            self.view = view
            self.update_note()  # An audit adds no run.
            return
        earlier, rows = self._rows, HistoryRows(view.newest, self.search.places(view.newest))
        top = round(self.scroll_target_y)
        if earlier and (top or self._cursor is not None):
            anchor = rows.carried_over(max(len(earlier) - 1 - top, 0), earlier)
            self._cursor = None if self._cursor is None else rows.carried_over(self._cursor, earlier)
            shift = -top if anchor is None else len(rows) - 1 - anchor - top
            self._unseen, top = max(self._unseen + shift, 0), top + shift
        self._rows, self.view = rows, view
        self._lay_out(top)

    def show_values(self, *, as_measured: bool) -> None:
        self.search.as_measured = as_measured
        self.search_again()

    def sort_by(self, key: str | None) -> None:
        if key:
            self.search.sort_by(self.search.columns(self.view.newest.segment)[key])
            self._cursor = None  # The answer is at the top.
            self.search_again()

    def column_choices(self) -> list[tuple[Column, bool]]:
        """Each that can be shown or hidden, and whether it is wanted now."""
        columns, shown = self.search.columns(self.view.newest.segment), self._layout.widths
        return [
            (each, self._chosen.get(key, key in shown)) for key, each in columns.items() if key not in FIXED
        ]

    def choose_columns(self, chosen: dict[str, bool]) -> None:
        self._chosen |= chosen
        remember("columns", remembered_columns() | chosen)
        self.redraw()

    def search_again(self) -> None:
        """After the search has changed. The selected run stays selected if it still shows."""
        session, row = self.view.newest, None if self._cursor is None else self.selected
        self._rows = HistoryRows(session, self.search.places(session))
        self.action_follow()
        if row:
            self.select(row)

    def select(self, row: HistoryRow) -> None:
        if (position := self._rows.position_of(row)) is not None:
            self.pick(len(self._rows) - 1 - position)

    def redraw(self) -> None:
        self._lay_out(round(self.scroll_target_y))

    def _lay_out(self, top: int) -> None:
        self._table = None
        # Even a short list can scroll to `top`, so that rows arriving above it do not push it down.
        self.set_line_count(max(len(self._rows) + 1, top + self.size.height if top else 0))
        if top != self.scroll_target_y:
            self.scroll_to(y=top, animate=False, force=True)
        self.update_note()
        self.refresh(self.size.region)
        if (row := None if self._cursor is None else self.selected) != self._told:
            self._told = row
            self.post_message(self.Moved(row))

    def caption(self) -> Line:
        search = self.search
        if not search.is_on:
            return self._audit_caveat()
        words: Line = [(f"“{one_line(search.text, 24)}”", Tone.ACCENT)] if search.text.strip() else []
        only: Line = [(search.only, Tone.ACCENT)] if search.only else []
        count: Line = [(f"{search.count:,} of {self.view.newest.total_runs:,}", Tone.MUTED)]
        order: Line = (
            [(f"by {search.sort_name}{search.arrow(search.sort)}", Tone.ACCENT)] if search.sort else []
        )
        changes: Line = [("changes in %", Tone.ACCENT)] if search.changes else []
        return joined([only, words, count if only or words else [], order, changes])

    def _audit_caveat(self) -> Line:
        """The audit gives the best another value than its row has."""
        segment = self.view.session.segment
        if not (segment.best and segment.paired and Gain.of(segment).basis == "audited"):
            return []
        return [(f"the audit puts run {segment.best.number} at {best_text(segment)}", Tone.MUTED)]

    def note(self) -> Line:
        self._unseen = min(self._unseen, round(self.scroll_target_y))
        unseen: Line = [(f"↑ {counted(self._unseen, 'new run')}", Tone.WARNING)] if self._unseen else []
        opening = [] if self._cursor is None else hint("enter", "open")
        undoing = hint("u", "undo") if opening and self._selects_latest_keep() else []
        following = hint("home", "follow") if opening or self.scroll_target_y else []
        keys = {"/": "search", "h": "filter", "S": "sort"}
        keys |= {"%": "side effects"} if metric_names(self.view.newest.segment, 2) else {}
        keys |= {"C": "columns", "P": "plot"}
        asking = [hint(*each) for each in keys.items() if self.view.newest.total_runs > 1]
        ending = "reset" if self.search.sort or self.search.changes else "show all"
        clearing = hint("esc", ending) if self.search.is_on else following
        room = self.outer_size.width - 6 - (width_of(clearing) + 2 if clearing else 0)
        first = leading([*filter(None, (unseen, opening, undoing)), *asking], room, space(2))
        return joined([first, clearing], space(2))

    def _selects_latest_keep(self) -> bool:
        segment, run = self.view.newest.segment, self.selected and self.selected.run
        return segment.config.ours and run is segment.best and run is not segment.baseline

    @property
    def selected_row(self) -> int | None:
        return None if self._cursor is None else len(self._rows) - 1 - self._cursor

    @property
    def _layout(self) -> HistoryColumns:
        if not self._table or self._table_top != self.scroll_offset.y:
            self._table_top, self.search.is_preview = self.scroll_offset.y, self.view.preview is not None
            end = len(self._rows) - self._table_top
            in_sight = [self._rows[position] for position in range(max(end - self.page, 0), end)]
            width = self.size.width - 2  # Less the scrollbar, and a cell of air before it.
            self._table = HistoryColumns.fitting(
                self.view.newest.segment, width, in_sight, self.search, self._chosen
            )
        return self._table

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y == 0:
            self.sort_by(self._layout.key_at(offset.x))

    def line_at(self, index: int) -> Line:
        if index == 0:
            return self._layout.header()
        if (position := len(self._rows) - index) < 0:
            nothing = f" No run matches. {self.search.advice}" if self.search.is_on else " No runs yet."
            return [(nothing, Tone.MUTED)] if index == 1 else []
        return self._layout.line(
            self._rows[position], selected=position == self._cursor, deltas=self.view.preview is None
        )

    def pick(self, row: int) -> None:
        if self._rows:
            row = max(0, min(row, len(self._rows) - 1))
            self._cursor = len(self._rows) - 1 - row
            self._lay_out(self.top_showing(row))

    def action_move(self, step: int) -> None:
        self.pick(self.scroll_offset.y if self.selected_row is None else self.selected_row + step)

    def action_page(self, step: int) -> None:
        self.pick(
            (self.scroll_offset.y if self.selected_row is None else self.selected_row) + step * self.page
        )

    def action_oldest(self) -> None:
        self.pick(len(self._rows))

    def action_follow(self) -> None:
        self._cursor = None
        self._lay_out(0)
