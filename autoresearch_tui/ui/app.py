"""The dashboard app: what each of its keys sets going."""

import asyncio
import gc
import os
from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import SystemCommand
from textual.screen import Screen

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.following_app import FollowingApp
from autoresearch_tui.ui.keys import PALETTE
from autoresearch_tui.ui.termination import on_termination
from autoresearch_tui.ui.theme import THEMES
from autoresearch_tui.workflows.security.files import is_security_log

if TYPE_CHECKING:
    from autoresearch_tui.jobs.stop_rules import Stop
    from autoresearch_tui.loop.job import LoopJob


class DashboardApp(FollowingApp):
    TITLE = "autoresearch"
    ESCAPE_TO_MINIMIZE = False

    def __init__(
        self,
        source: Source,
        *,
        commands: Sequence[tuple[str, str]],
        fullscreen: bool = False,
        metric: str | None = None,
        direction: Direction | None = None,
        launch: "LoopJob | None" = None,
    ) -> None:
        super().__init__(source, commands, fullscreen, metric, direction)
        self._first_launch = launch

    @property
    def stop(self) -> "Stop | None":
        """How the last loop that ran in this app ended."""
        return self.driver.stop

    async def finish_work(self) -> None:
        await self.driver.outlast_loop()

    def handle_signals(self) -> None:
        on_termination(self.driver.leave, self.driver.hang_up)

    def begin(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        super().begin()
        if self._first_launch:
            self._run_once("loop", partial(self._run_loop, self._first_launch))

    def _run_once(self, group: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """A key that is pressed again while its work is under way does nothing."""
        if not any(worker.group == group and not worker.is_finished for worker in self.workers):
            self.run_worker(work(), group=group)

    def action_start(self) -> None:
        if self.view.session.live:
            self.notices.say("A loop is running already.")
        elif is_security_log(self.source.log):
            self.notices.say("`autoresearch-tui security` starts this kind of loop.")
        elif self.view.session.total_runs or os.path.lexists(self.files.contract):
            self._run_once("loop", self._start)
        else:
            self._run_once("loop", self._plan)

    async def _plan(self) -> None:
        from autoresearch_tui.ui.wizard.screen import WizardScreen

        if planned := await self.push_screen_wait(WizardScreen(self.files)):
            self._show()
            if planned.launch:
                await self._run_loop(planned.launch)
            else:
                self.notices.say(f"Keeps will land on {planned.branch}.", "Saved")

    async def _start(self) -> None:
        if (launch := await self.driver.prepare(self.files)) and await self.driver.consents_to(launch):
            await self._run_loop(launch)

    async def _run_loop(self, launch: "LoopJob") -> None:
        self.open_log(launch.files.log)
        await self.driver.run(launch)

    async def action_control(self, name: str) -> None:
        from autoresearch_tui.ui.controls import Controls

        try:
            await getattr(Controls(self, self.notices, self.view.session), name)()
        except UserError as error:
            self.notices.say(f"{error.problem} {error.cure}")
        self.follower.look_now()

    async def action_quit(self) -> None:
        self._run_once("quit", partial(self.driver.quit, self.view.session))

    def action_show_context(self) -> None:
        self._run_once("dialog", partial(self.driver.show_context, self.view.session))

    def action_show_notices(self) -> None:
        self.notices.show_all()

    def action_switch_bell(self) -> None:
        self.notices.switch_bell()

    def action_switch_theme(self) -> None:
        self.theme = next(theme.name for theme in THEMES if theme.dark != self.current_theme.dark)

    def action_choose_log(self) -> None:
        self._run_once("dialog", self._choose_log)

    async def _choose_log(self) -> None:
        from autoresearch_tui.ui.picker import log_picker

        if logs := await self.find_logs():
            await self.push_screen(log_picker(logs, self.source), self.open_log)
        else:
            self.notices.say("This project has no log yet.")

    def action_browse(self) -> None:
        from autoresearch_tui.ui.browser.screen import BrowserScreen

        if self.screen is self.dashboard:
            self.push_screen(BrowserScreen(self.files.project, self.commands))

    def action_open_tournament(self) -> None:
        self._run_once("dialog", self._open_tournament)

    async def _open_tournament(self) -> None:
        from autoresearch_tui.ui.picker import tournament_picker
        from autoresearch_tui.ui.tournament.screen import TournamentScreen
        from autoresearch_tui.workflows.autoreason.records import list_tournaments

        found = await asyncio.to_thread(list_tournaments, self.files)
        if not found:
            self.notices.say("No tournament yet. `autoresearch-tui autoreason FILE` holds one.")
        elif (
            folder := await self.push_screen_wait(tournament_picker(found)) if found[1:] else found[0].folder
        ):
            await self.push_screen(TournamentScreen(folder))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in screen.ACTIONS if isinstance(screen, ActionScreen) else ():
            if action is not PALETTE:
                run = partial(screen.run_action, action.name)
                yield SystemCommand(action.purpose, f"Key: {action.key_label}", run)
        for pane in screen.panes if isinstance(screen, Dashboard) else ():
            enlarge = partial(screen.run_action, f"enlarge('{pane.KEY[-1]}')")
            yield SystemCommand(f"Enlarge {pane.TITLE}", f"Key: {pane.KEY[-1]}", enlarge)
        yield SystemCommand("Change the theme", "Light, dark and others", self.action_change_theme)
