"""The screen: where the panes go, and the keys that only change what is shown."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.widget import Widget

from autoresearch_tui.journal.live import Phase
from autoresearch_tui.ui import texts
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
from autoresearch_tui.ui.view import View

TWO_COLUMNS = 140
"""The width that the ten panes need to sit side by side."""
FULL_HEIGHT = 45
_STRIP_HEIGHT = 11
_ABOVE_STRIP = 24
"""The rows that a long reason leaves to the bars, the chart and the history."""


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
        self._side: list[Pane] = [kind(view) for kind in (SessionInformation, Overview, Success, TimeSeries)]
        self._side.append(CommandReference(view, self.GROUPS))
        self._decisions = Decisions(view)
        self._strip = [self._decisions, Statistics(view), HealthPane(view)]
        self._summary, self._security, self.live = Summary(view), SecurityStrip(view), LivePane(view)
        self._hot_line, self._hot_spots = HotSpotsStrip(view), HotSpots(view)
        self.panes: list[Pane] = [*self._side, self.chart, self.history, *self._strip]
        self._choose_layout(*self.app.size)
        self._make_room()

    def compose(self) -> ComposeResult:
        yield from (Vertical(self.top_bar, self._attention, id="header"), self.bottom())
        strip = Horizontal(*self._strip, id="strip")
        above = (self._summary, self._security, self._hot_line, self._hot_spots)
        main = Vertical(*above, self.chart, self.live, self.history, strip, id="main")
        yield Container(Vertical(*self._side, id="side"), main, id="body")

    def bottom(self) -> Widget:
        return self.key_bar

    def heading(self, width: int) -> Line:
        return top_line(self._bars_view, width)

    def hints(self) -> list[Hint]:
        return key_hints(self._bars_view, enlarged=self.maximized is not None)

    def notice(self) -> Line:
        return self._bars_view.flash

    def show(self, view: View) -> None:
        self.view = view
        self._make_room()
        self.show_bars(view)
        for panel in (self._summary, self._security, self._hot_line, self._hot_spots, self.live, *self.panes):
            panel.show(view)
        self.call_after_refresh(self._fit_strip)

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

    def _fit_strip(self) -> None:
        """The bottom row grows for a long reason, as far as the chart and the history can spare."""
        if self.maximized or self.has_class("standard"):
            return
        spare = self.size.height - _ABOVE_STRIP - self.live.outer_size.height
        height = min(self._decisions.lines_needed() + self._decisions.gutter.height, spare)
        grows = height > _STRIP_HEIGHT and not self.has_class("stacked")
        styles = self.query_one("#strip").styles
        if grows or styles.inline.has_rule("height"):  # Setting it lays the screen out again.
            styles.height = height if grows else None

    def on_resize(self, event: events.Resize) -> None:
        self._choose_layout(*event.size)
        self.show_bars(self._bars_view)

    def _choose_layout(self, width: int, height: int) -> None:
        full = width >= TWO_COLUMNS and height >= FULL_HEIGHT if self._full is None else self._full
        self.set_class(not full, "standard")
        self.set_class(full and width < TWO_COLUMNS, "stacked")
        self.call_after_refresh(self._fit_strip)
        self.call_after_refresh(self._keep_focus_in_sight)

    def _keep_focus_in_sight(self) -> None:
        shown: list[Pane] = [self.chart, self.history] if self.has_class("standard") else self.panes
        if (
            self.focused not in (*shown, *([self.live] if self.has_class("live") else []))
            and not self.maximized
        ):
            self.history.focus(scroll_visible=False)

    @property
    def _focused_pane(self) -> Pane:
        return self.focused if isinstance(self.focused, Pane) else self.history

    def action_switch_view(self) -> None:
        self._shrink()
        self._full = self.has_class("standard")
        self._choose_layout(*self.size)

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
            SearchBox(self.history.search.text, "description, reason or error", self._search)
        )

    def _search(self, text: str) -> None:
        self.history.search.text = text
        self.history.search_again()

    def action_next_filter(self) -> None:
        self._show_history()
        self.history.search.next_filter()
        self.history.search_again()

    def _show_history(self) -> None:
        if self.maximized not in (None, self.history):
            self._shrink()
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
            self.history.search.only = ""
            self._search("")
        else:
            self.history.action_follow()

    def action_explain(self) -> None:
        pane = self._focused_pane
        self.app.push_screen(Dialog(pane.TITLE, partial(texts.explanation, pane.EXPLANATION)))

    def action_open_run(self) -> None:
        from autoresearch_tui.ui.detail.screen import RunScreen

        def stay_with(index: int | None) -> None:
            if row and index is not None and index != row.index:
                self.history.select(HistoryRow(row.segment, index))

        if (row := self.history.selected) and row.run and self.is_active:
            self.app.push_screen(RunScreen(self.view.newest, row.index, row.segment), stay_with)
