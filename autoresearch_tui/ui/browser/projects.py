"""The sessions of a folder of projects, live, with trouble first."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.ui.browser.keys import BROWSER_KEYS, EXPLANATION
from autoresearch_tui.ui.browser.screen import BrowserScreen
from autoresearch_tui.ui.keys import Action, bindings
from autoresearch_tui.ui.lines import Line, spread
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.sessions import Projects, SessionEntry

REFRESH_SECONDS = 2
_QUIT = Action("app.quit", "q", "quit", "Quit")
_CHANGED = {
    "open": Action("open", "enter", "open", "Go into the project's dashboard. Escape there comes back"),
    "back": Action("back", "escape", "", "End the search or the comparison"),
}


class ProjectsScreen(BrowserScreen, inherit_bindings=False):
    TITLE = "Projects"
    EXPLANATION: ClassVar = {
        "activity": "What this tool's loop says of itself, or else the age of the last run against the usual pace.",
        "needs you": "The most urgent need, as in the project's dashboard. Such sessions come first.",
        **{name: meaning for name, meaning in EXPLANATION.items() if name != "kind"},
    }
    ACTIONS = (*(_CHANGED.get(each.name, each) for each in BROWSER_KEYS if each.name != "close"), _QUIT)
    BINDINGS: ClassVar = [("ctrl+c", "app.quit"), *bindings(ACTIONS, priority=True)]

    def __init__(
        self, folder: Path, commands: Sequence[tuple[str, str]], enter: Callable[[Source], object]
    ) -> None:
        super().__init__(folder, commands)
        self._projects, self._enter, self._polling = Projects(folder), enter, asyncio.Lock()
        self._table.list_projects()

    def on_mount(self) -> None:
        self.set_interval(REFRESH_SECONDS, self.action_reload)

    def action_reload(self) -> None:
        if (self.is_active or not self._entries) and not self._polling.locked():
            self.run_worker(self._list())

    async def _list(self) -> None:
        async with self._polling:
            entries = await asyncio.to_thread(self._projects.poll)
        if not entries or [*map(_as_listed, entries)] != [*map(_as_listed, self._entries)]:
            self._take(entries)

    def heading(self, width: int) -> Line:
        needy = sum(bool(entry.attention or entry.note) for entry in self._entries)
        needs: Line = [(f"{needy:,} need{'s' * (needy == 1)} you", Tone.WARNING)] if needy else []
        return spread(super().heading(width - 14 * bool(needy)), needs, width)

    def action_open(self) -> None:
        if (entry := self._table.selected) and entry.source:
            self._enter(entry.source)

    def action_close(self) -> None:
        """Escape has nothing to go back to."""


def _as_listed(entry: SessionEntry) -> object:
    return entry, entry.state, entry.activity, entry.attention
