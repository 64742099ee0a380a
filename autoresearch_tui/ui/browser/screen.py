"""Every session of a project. It only reads: nothing here writes a file or starts a loop."""

import asyncio
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from autoresearch_tui.analysis.replay import Replay
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.browser import facts
from autoresearch_tui.ui.browser.keys import BROWSER_KEYS, EXPLANATION
from autoresearch_tui.ui.browser.preview import Preview
from autoresearch_tui.ui.browser.reading import LoadedEntry, read_entry
from autoresearch_tui.ui.browser.replay_screen import ReplayScreen
from autoresearch_tui.ui.browser.table import SessionTable, can_compare, kind_of, place_of
from autoresearch_tui.ui.keys import Action, bindings
from autoresearch_tui.ui.line_view import Box
from autoresearch_tui.ui.lines import Line, joined, space, spread
from autoresearch_tui.ui.prompts import SearchBox
from autoresearch_tui.ui.theme import STYLES, Tone
from autoresearch_tui.ui.tournament.screen import TournamentScreen
from autoresearch_tui.workflows.sessions import SessionEntry, list_sessions

SIDE_BY_SIDE = 130
_KEPT_IN_MEMORY = 4
_SLOW_SECONDS = 0.3
_Result = TypeVar("_Result")


class BrowserScreen(ActionScreen[None]):
    TITLE = "Sessions"
    EXPLANATION = EXPLANATION
    ACTIONS: ClassVar[Sequence[Action]] = BROWSER_KEYS
    BINDINGS: ClassVar = bindings(ACTIONS, priority=True)
    CSS_PATH = STYLES / "browser.tcss"
    AUTO_FOCUS = "SessionTable"

    def __init__(self, project: Path, commands: Sequence[tuple[str, str]]) -> None:
        """`commands` are the usage and purpose of each command, for the pane that lists them."""
        super().__init__()
        self._project, self._commands = project, commands
        self._entries: list[SessionEntry] = []
        self._words = ""
        self._read = lru_cache(_KEPT_IN_MEMORY)(read_entry)
        self._wanted = asyncio.Event()
        self._table, self._preview = SessionTable(project, self._on_move), Preview()
        self._figures = Box("Figures", self._figure_lines, id="figures")

    def compose(self) -> ComposeResult:
        yield from (
            self.top_bar,
            self._table,
            Horizontal(self._preview, self._figures, id="below"),
            self.key_bar,
        )

    def on_mount(self) -> None:
        self.action_reload()
        self.run_worker(self._keep_loading())

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= SIDE_BY_SIDE, "wide")
        self._on_move()

    def action_reload(self) -> None:
        self.run_worker(self._list(), group="list", exclusive=True)

    async def _list(self) -> None:
        entries = await asyncio.to_thread(list_sessions, self._project)
        self._read.cache_clear()
        self._take(entries)

    def _take(self, entries: list[SessionEntry]) -> None:
        self._entries = entries
        if pinned := self._table.pinned:
            place = pinned.path, pinned.segment
            self._table.pinned = next((e for e in self._entries if (e.path, e.segment) == place), None)
        self._search(self._words)

    def _search(self, words: str) -> None:
        self._words = words
        found = [entry for entry in self._entries if self._matches(entry)]
        none = (
            "No session matches." if self._entries else "No session yet. `autoresearch-tui demo` shows one."
        )
        self._table.show(found, none)
        self.top_bar.redraw()

    def _matches(self, entry: SessionEntry) -> bool:
        text = (
            f"{entry.name} {kind_of(entry)} {entry.metric or ''} {place_of(entry, self._project)}".casefold()
        )
        return all(word in text for word in self._words.casefold().split())

    def _on_move(self) -> None:
        entry = self._table.selected
        place: Line = [(place_of(entry, self._project), Tone.MUTED)] if entry else []
        self._table.border_subtitle = (
            None if self.has_class("wide") else self._table.palette.text(place) or None
        )
        self.key_bar.redraw()
        self._wanted.set()

    async def _keep_loading(self) -> None:
        """One session at a time, so that a held key skips those that it passes."""
        while await self._wanted.wait():
            self._wanted.clear()
            selected, pinned = self._table.selected, self._table.pinned
            entries = [entry for entry in dict.fromkeys((pinned, selected)) if entry and selected]
            readings = [await self._read_in_thread(partial(self._read, entry)) for entry in entries]
            if not self._wanted.is_set():
                self._show(readings)

    async def _read_in_thread(self, read: Callable[[], _Result]) -> _Result:
        """A slow read says so, or the chart of another session would pass for this one's."""
        notice = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._show, None)
        try:
            return await asyncio.to_thread(read)
        finally:
            notice.cancel()

    def _show(self, readings: Sequence[LoadedEntry] | None) -> None:
        before = [past.entry.path for past in self._preview.pasts]
        self._preview.show(readings)
        self.set_class(bool(self._preview.pasts), "charted")
        self.set_class(len(self._preview.pasts) > 1, "comparing")
        if [past.entry.path for past in self._preview.pasts] != before:
            self._figures.scroll_home(animate=False)
        self._figures.redraw()
        self.key_bar.redraw()

    def heading(self, width: int) -> Line:
        title: Line = [
            (self.title or "", Tone.KEY),
            space(3),
            (one_line(self._project.name, 80), Tone.STRONG),
        ]
        total = counted(len(self._entries), "session") if self._entries else ""
        found: Line = [(f"“{one_line(self._words, 24)}”", Tone.ACCENT)] if self._words else []
        count = f"{len(self._table.entries):,} of {total}" if self._words and total else total
        return spread(title, joined([found, [(count, Tone.MUTED)]]), width)

    def _figure_lines(self, width: int) -> list[Line]:
        return facts.figures(self._preview.pasts, width) if self._preview.pasts else []

    def labels(self) -> dict[str, str]:
        hidden = "chart" if self.has_class("figures") else "figures"
        return {
            "compare": "unpin" if self._table.pinned else "compare",
            "next_axis": "scale" if self._preview.axes[1:] else "",
            "switch_figures": "" if self.has_class("wide") else hidden,
        }

    def action_move(self, step: int) -> None:
        self._table.move(step)

    def action_page(self, step: int) -> None:
        self._table.move(step * self._table.page)

    def action_to_end(self, step: int) -> None:
        self._table.move(step * len(self._entries))

    def action_compare(self) -> None:
        if self._table.pinned:
            self._table.pin(None)
        elif not can_compare(self._table.selected):
            self.notify("Only a session with runs can be compared.")
        elif sum(map(can_compare, self._entries)) < 2:
            self.notify("There is no second session to compare it with.")
        else:
            self._table.pin(self._table.selected)

    def action_next_axis(self) -> None:
        self._preview.next_axis()

    def action_switch_figures(self) -> None:
        self.toggle_class("figures")
        self.key_bar.redraw()

    def action_scroll_figures(self, step: int) -> None:
        self._figures.scroll_relative(y=step * max(self._figures.size.height - 1, 1), animate=False)

    async def action_search(self) -> None:
        await self.app.push_screen(SearchBox(self._words, "name, kind, metric or path", self._search))

    def action_open(self) -> None:
        if entry := self._table.selected:
            self.run_worker(self._open(entry), group="open", exclusive=True)

    async def _open(self, entry: SessionEntry) -> None:
        screen: Screen[None]
        if entry.source is None:
            screen = TournamentScreen(entry.path)
        else:
            try:
                replay = await self._read_in_thread(partial(Replay, entry.source))
            except UserError as error:
                self.notify(one_line(str(error)), severity="error", markup=False)
                return
            finally:
                self._wanted.set()
            screen = ReplayScreen(replay, replay.last_of(entry.segment), self._commands)
        if self.is_active:
            self.app.push_screen(screen)

    def action_review(self) -> None:
        from autoresearch_tui.ui.review.screen import ReviewScreen

        if (entry := self._table.selected) and entry.source and self.is_active:
            self.app.push_screen(ReviewScreen(partial(load_session, entry.source), entry.segment))

    def action_back(self) -> None:
        if self._words:
            self._search("")
        elif self._table.pinned:
            self.action_compare()
        else:
            self.action_close()
