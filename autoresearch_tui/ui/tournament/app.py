"""The app that the autoreason command opens: the screen, with the tournament running behind it."""

import asyncio
from functools import partial
from typing import ClassVar

from textual.binding import Binding

from autoresearch_tui.ui.dialogs import CANCEL, Choice, Dialog
from autoresearch_tui.ui.lines import wrap
from autoresearch_tui.ui.styles import STYLES
from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.tournament.screen import TournamentScreen
from autoresearch_tui.workflows.autoreason.engine import Engine

_STOP = Choice(("y", "enter", "q"), "stop")
_STOP_QUESTION = (
    "The calls under way are given up. All finished ones are kept, and the same command resumes from them."
)


class LiveTournamentScreen(TournamentScreen):
    LEAVE_LABEL = "quit"

    def action_close(self) -> None:
        self.call_later(self.app.run_action, "leave")


class TournamentApp(ThemedApp[None]):
    TITLE = "autoreason"
    # Textual loads a screen's own stylesheet only when that screen is pushed.
    CSS_PATH: ClassVar = [STYLES / "dashboard.tcss", STYLES / "tournament.tcss"]
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._playing: asyncio.Future[object] | None = None

    async def finish_work(self) -> None:
        """Waits for the tournament to end too, and raises what it raised."""
        self._engine.interrupt()
        if self._playing:
            await self._playing

    def get_default_screen(self) -> LiveTournamentScreen:
        return LiveTournamentScreen(self._engine.folder)

    def on_mount(self) -> None:
        self._playing = asyncio.get_running_loop().run_in_executor(None, self._engine.run)
        self._playing.add_done_callback(lambda done: self.exit() if done.exception() else self.bell())

    def action_leave(self) -> None:
        if self._playing is None or self._playing.done():
            self.exit()
            return
        question = Dialog("Stop the tournament?", partial(wrap, _STOP_QUESTION), (_STOP, CANCEL))
        self.push_screen(question, lambda choice: self.exit() if choice == _STOP else None)
