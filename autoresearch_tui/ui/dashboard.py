"""The screen: where the panes go, and the keys that only change what is shown."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Size
from textual.widget import Widget

from autoresearch_tui.phases import Phase
from autoresearch_tui.ui import dialogs
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.actions import ACTIONS, GROUPS, PANE_BINDINGS
from autoresearch_tui.ui.bars import attention_lines, key_hints, top_line
from autoresearch_tui.ui.dialogs import Dialog
from autoresearch_tui.ui.history_rows import HistoryRow
from autoresearch_tui.ui.key_bar import Hint
from autoresearch_tui.ui.keys import Action, bindings
from autoresearch_tui.ui.line_view import TextBlock
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.panes.command_reference import CommandReference
from autoresearch_tui.ui.panes.decisions import Decisions
from autoresearch_tui.ui.panes.health import HealthPane
from autoresearch_tui.ui.panes.history import History
from autoresearch_tui.ui.panes.hot_spots import HotSpots, HotSpotsStrip
from autoresearch_tui.ui.panes.live import LivePane
from autoresearch_tui.ui.panes.overview import Overview
from autoresearch_tui.ui.panes.security import SecurityStrip
from autoresearch_tui.ui.panes.session_information import SessionInformation
from autoresearch_tui.ui.panes.statistics import Statistics
from autoresearch_tui.ui.panes.success import Success
from autoresearch_tui.ui.panes.summary import Summary
from autoresearch_tui.ui.panes.time_series import TimeSeries
from autoresearch_tui.ui.panes.trend_chart import TrendChart
from autoresearch_tui.ui.tiles import Tile, Tiles, across, down
from autoresearch_tui.ui.view import View

WIDE, HALF = Size(140, 45), Size(100, 50)
"""The sizes from which the ten panes open at once. When asked for, they fit in a few rows less."""
_ROWS_LESS = 4
_TWO_COLUMNS = 76


class Dashboard(ActionScreen[None]):
    GROUPS: ClassVar[Mapping[str, Sequence[Action]]] = GROUPS
    ACTIONS: ClassVar[Sequence[Action]] = ACTIONS
    BINDINGS: ClassVar = [*bindings(ACTIONS), *PANE_BINDINGS]
    AUTO_FOCUS = "History"
    ALLOW_IN_MAXIMIZED_VIEW = "#header, #key-bar, #transport"

    def __init__(self, view: View, *, fullscreen: bool) -> None:
        super().__init__()
        self.view = self._bars_view = view
        self._full: bool | None = fullscreen or None
        """None leaves the choice to the terminal's size."""
        self._attention = TextBlock(lambda width: attention_lines(self._bars_view, width), id="attention")
        self._attention.display = False
        self.chart, self.history = TrendChart(view), History(view)
        self._keys = CommandReference(view, self.GROUPS)
        texts = (SessionInformation, Overview, Success, TimeSeries, Decisions, Statistics, HealthPane)
        self.panes: list[Pane] = [*(kind(view) for kind in texts), self.chart, self.history, self._keys]
        self._pages: list[Tile] = []
        self._page = 0
        self._summary, self._security, self.live = Summary(view), SecurityStrip(view), LivePane(view)
        self._hot_line, self._hot_spots = HotSpotsStrip(view), HotSpots(view)
        self._above = (self._summary, self._security, self._hot_line)
        rest = (pane for pane in self.panes if pane not in (self.chart, self.history))
        self._body = Tiles(
            *self._above, self._hot_spots, self.chart, self.live, self.history, *rest, id="body"
        )
        self._choose_layout(*self.app.size)
        self._make_room()

    def compose(self) -> ComposeResult:
        yield from (Vertical(self.top_bar, self._attention, id="header"), self.bottom())
        yield self._body

    def bottom(self) -> Widget:
        return self.key_bar

    def heading(self, width: int) -> Line:
        return top_line(self._bars_view, width)

    def hints(self) -> list[Hint]:
        hints = key_hints(self._bars_view, enlarged=self.maximized is not None)
        page = [(".", f"next page ({self._page + 1}/{len(self._pages)})")]
        return page + hints if self._pages[1:] and not self.maximized else hints

    def notice(self) -> Line:
        return self._bars_view.flash

    def show(self, view: View) -> None:
        self.view = view
        self._make_room()
        self.show_bars(view)
        for panel in (self._summary, self._security, self._hot_line, self._hot_spots, self.live, *self.panes):
            panel.show(view)

    def show_clock(self, view: View) -> None:
        """When only the time has moved, only the budget and a countdown change."""
        self.live.show(view)
        self.query_one(SessionInformation).show(view)
        self.view.now = view.now

    def show_bars(self, view: View) -> None:
        self._bars_view = view
        self.redraw_bars()
        # Less its padding. Only a change of height lays the screen out again.
        lines = len(attention_lines(view, max(self.app.size.width - 4, 1)))
        self._attention.display, self._attention.styles.height = bool(lines), lines
        self._attention.redraw()
        if self.has_class("standard") and view.runs_version == self.view.runs_version:
            self._summary.show(view)  # It tells the last run's age too.

    def _make_room(self) -> None:
        live = self.view.session.live
        if self.has_class("live") and not live:
            if self.focused is self.live and not self.maximized:  # Or Textual would pick a neighbour.
                self.set_focus(self.history, scroll_visible=False)
            self.call_after_refresh(self._keep_focus_in_sight)
        self.set_class(live is not None, "live")
        self.set_class(live is not None and len(live.workers) > 1, "parallel")
        self.live.set_class(live is not None and live.phase == Phase.ASKING, "asking")
        self.set_class(bool(self.view.security), "security")
        self.set_class(not self.view.session.segment.profile.is_empty, "profiled")

    def on_resize(self, event: events.Resize) -> None:
        self._choose_layout(*event.size)
        self.show_bars(self._bars_view)

    def _choose_layout(self, width: int, height: int) -> None:
        fits = any(width >= size.width and height >= size.height for size in (WIDE, HALF))
        full = fits if self._full is None else self._full
        self.set_class(not full, "standard")
        self._pages = self._plan(width, height) if full else []
        self._keys.idle = set() if self._pages[1:] else {"next_page"}
        self._turn_to(self._page if self._page < len(self._pages) else 0)

    def _plan(self, width: int, height: int) -> list[Tile]:
        """The pages of the ten panes."""
        panes = {int(pane.KEY): pane for pane in self.panes}

        def pane(key: int, cells: int = 0, share: int = 0) -> Tile:
            return Tile(panes[key], cells, share)

        above = [Tile(self._security), Tile(self._hot_line)]
        if width >= WIDE.width and height >= WIDE.height - _ROWS_LESS:
            side = down(pane(1), pane(2), pane(3), pane(5), pane(8, 4, 1), cells=46)
            strip = across(pane(7, 1, 1), pane(9, 28), pane(10, 32), cells=10)
            main = down(*above, pane(4, 1, 1), Tile(self.live, 7), pane(6, 1, 1), strip, share=1)
            return [across(side, main)]
        if width >= HALF.width and height >= HALF.height - _ROWS_LESS:
            side = down(pane(1), pane(2), pane(5, share=1), cells=46)
            main = down(pane(4, 8, 1), Tile(self.live, 6), pane(7, 7), pane(8, 5), share=1)
            strip = across(pane(3, 40), pane(9, 28), pane(10, 1, 1), cells=9)
            return [down(*above, across(side, main, cells=29, share=1), pane(6, 6, 2), strip)]
        first = down(*above, pane(4, 1, 11), Tile(self.live, 5), pane(6, 1, 8))
        pairs = [
            down(pane(top), pane(bottom, 7, 1), share=1) for top, bottom in ((2, 7), (1, 5), (3, 10), (9, 8))
        ]
        return [first, across(*pairs[:2]), across(*pairs[2:])] if width >= _TWO_COLUMNS else [first, *pairs]

    def _turn_to(self, page: int) -> None:
        self._page, self._body.plan = page, self._pages[page] if self._pages else None
        plan = self._body.plan
        shown = [*plan.widgets()] if plan else [*self._above, self.chart, self.live, self.history]
        for widget in (*self._above, self.live, *self.panes):
            widget.set_class(widget not in shown, "away")
        self.chart.refresh(layout=True)
        self.call_after_refresh(self._keep_focus_in_sight)

    def action_next_page(self) -> None:
        if self._pages[1:]:
            self._turn_to((self._page + 1) % len(self._pages))
            self._shrink()

    def _keep_focus_in_sight(self) -> None:
        if not self.maximized and not (self.focused and self.focused.display):
            shown = (pane for pane in (self.history, *self.panes) if pane.display)
            self.set_focus(next(shown, None), scroll_visible=False)  # A screen that is closing shows none.

    @property
    def _focused_pane(self) -> Pane:
        return self.focused if isinstance(self.focused, Pane) else self.history

    def action_switch_view(self) -> None:
        self._shrink()
        self._full, self._page = self.has_class("standard"), 0
        self._choose_layout(*self.size)
        self.key_bar.redraw()

    async def action_chart(self, action: str) -> None:
        await self.chart.run_action(action)

    def action_step(self, step: int) -> None:
        self.history.action_move(step)

    def on_history_moved(self, event: History.Moved) -> None:
        self.chart.point_at(event.row)

    def on_trend_chart_picked(self, event: TrendChart.Picked) -> None:
        self.history.select(event.row)

    async def action_search(self) -> None:
        from autoresearch_tui.ui.prompts import SearchBox

        self._show_history()
        await self.app.push_screen(
            SearchBox(self.history.search.text, "run or its notes, or delta>2", self._search)
        )

    def _search(self, text: str) -> None:
        self.history.search.text = text
        self.history.search_again()

    def action_next_filter(self) -> None:
        self._show_history()
        self.history.search.next_filter()
        self.history.search_again()

    def action_sort(self) -> None:
        from autoresearch_tui.ui.picker import column_picker

        self._show_history()
        columns = self.history.search.columns(self.view.newest.segment)
        picker = column_picker("Sort by", columns.values(), self.history.search.sort or "delta")
        self.app.push_screen(picker, self.history.sort_by)

    def action_switch_changes(self) -> None:
        self._show_history()
        self.history.search.changes = not self.history.search.changes
        self.history.search_again()

    def action_choose_columns(self) -> None:
        from autoresearch_tui.ui.picker import ColumnChooser

        self._show_history()
        self.app.push_screen(ColumnChooser(self.history.column_choices(), self.history.choose_columns))

    def action_plot(self) -> None:
        from autoresearch_tui.ui.scatter import ScatterScreen

        self.app.push_screen(ScatterScreen(self.view.newest, self.history.search))

    def _show_history(self) -> None:
        if self.maximized not in (None, self.history):
            self._shrink()
        if self._page:
            self._turn_to(0)
            self.key_bar.redraw()
        self.set_focus(self.history)

    def action_enlarge(self, key: str = "") -> None:
        """The pane with that key, or else the focused one."""
        panes = (*self.panes, self.live, self._hot_spots)
        pane = next((pane for pane in panes if pane.KEY[-1] == key), self._focused_pane)
        if pane is self.maximized:
            self._shrink()
        else:
            self.maximize(pane, container=False)
            self.set_focus(pane, scroll_visible=False)
            self.key_bar.redraw()

    def _shrink(self) -> None:
        if self.maximized in (
            self.live,
            self._hot_spots,
        ):  # Small, they have nothing for the arrows to scroll.
            self.set_focus(self.history, scroll_visible=False)
        self.maximized = None
        self.key_bar.redraw()
        self._keep_focus_in_sight()

    def action_back(self) -> None:
        if self.maximized:
            self._shrink()
        elif self.history.search.is_on:
            self.history.search.clear()
            self.history.search_again()
        elif self.view.among_projects and self.history.selected_row is None and not self.history.scroll_y:
            self.app.call_later(self.app.run_action, "list_projects")
        else:
            self.history.action_follow()

    def action_explain(self) -> None:
        pane = self._focused_pane
        self.app.push_screen(Dialog(pane.TITLE, partial(dialogs.explanation, pane.EXPLANATION)))

    def action_open_run(self) -> None:
        from autoresearch_tui.ui.detail.screen import RunScreen

        def stay_with(index: int | None) -> None:
            if row and index is not None and index != row.index:
                self.history.select(HistoryRow(row.segment, index))

        if (row := self.history.selected) and row.run and self.is_active:
            self.app.push_screen(RunScreen(self.view.newest, row.index, row.segment), stay_with)
