"""The dashboard app: it follows one log at a time, draws it, and sets going what its keys ask for."""

import asyncio
import gc
import os
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import SystemCommand
from textual.screen import Screen

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.job import JobEvent
from autoresearch_tui.journal.discovery import Source, find_logs
from autoresearch_tui.metric import Direction
from autoresearch_tui.phases import Phase
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.away import send_word
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.driver import Driver
from autoresearch_tui.ui.follower import Follower
from autoresearch_tui.ui.keys import PALETTE
from autoresearch_tui.ui.milestones import NoticeKind, Standing, has_keeps, milestones, notice_of
from autoresearch_tui.ui.notices import Notices
from autoresearch_tui.ui.terminal_title import TerminalTitle
from autoresearch_tui.ui.theme import THEMES
from autoresearch_tui.ui.themed_app import ThemedApp, on_termination
from autoresearch_tui.ui.view import View
from autoresearch_tui.workflows.security.files import is_security_log

if TYPE_CHECKING:
    from autoresearch_tui.jobs.stop_rules import Stop
    from autoresearch_tui.loop.job import LoopJob


SEARCH_SECONDS = 2
LIVE_FRAME_SECONDS = 0.25
"""Few frames, because the dashboard shares the machine with the benchmark."""


class DashboardApp(ThemedApp[None]):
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
        projects: Path | None = None,
    ) -> None:
        """With `projects`, it opens on the list of those in that folder."""
        super().__init__()
        self.commands, self._fullscreen = commands, fullscreen
        self.files = SessionFiles(source.files.project)
        """Of the project's main session."""
        self._watch = partial(Watch, metric=metric, direction=direction)
        self._first_launch = launch
        self._projects = projects
        self._log_count = 1
        self._frame_due = False
        self._standing: Standing | None = None
        self._security: Sequence[tuple[str, str]] = ()
        self.follower = self._follower_of(source)
        self.notices = Notices(self, self._show_bars, lambda: self.source.files)
        self.notices.can_review = lambda: self.screen is self.dashboard and has_keeps(self.view.session)
        self._title = TerminalTitle(self)
        self.driver = Driver(self, self.notices, self._catch_up)

    @property
    def view(self) -> View:
        follower, watch = self.follower, self.follower.watch
        return View(
            watch.session,
            watch.progress,
            follower.preview,
            self._log_count,
            self.commands,
            output=follower.output.lines,
            security=self._security,
            flash=self.notices.flash,
            unread=self.notices.unread,
            handing_over=self.driver.handing_over,
            among_projects=self._projects is not None,
        )

    @property
    def source(self) -> Source:
        return self.follower.watch.session.source

    def get_default_screen(self) -> Screen[None]:
        self.dashboard = Dashboard(self.view, fullscreen=self._fullscreen)
        return self.dashboard

    def on_mount(self) -> None:
        self._live_frames = self.set_interval(LIVE_FRAME_SECONDS, self._live_frame)
        self.set_interval(1, self._show_bars)  # The last run ages even while no file changes.
        self.call_after_refresh(self.begin)
        if self._projects:
            from autoresearch_tui.ui.browser.projects import ProjectsScreen

            self.install_screen(ProjectsScreen(self._projects, self.commands, self._enter), "projects")
            self.action_list_projects()

    def on_unmount(self) -> None:
        self._title.restore()

    def begin(self) -> None:
        """All that can wait for the first frame."""
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        self._follow()
        self._show_bars()
        self.run_worker(self._look_for_logs())
        if self._first_launch:
            launch = self._first_launch
            self._run_once("loop", partial(self._run_loop, launch, ask=bool(launch.came_from)))

    def _follower_of(self, source: Source) -> Follower:
        if is_security_log(source.log):
            source = Source(SessionFiles(source.files.project, source.log.parent), source.log)
        return Follower(self._watch(source))

    def _follow(self) -> None:
        self._standing = None
        self._post_notices()
        if self._security or is_security_log(self.source.log):
            self._show()
        self.run_worker(self.follower.follow(self._on_change), group="follow", exclusive=True)
        word = send_word(self, self.follower.watch, self.notices.post, asks=not self._first_launch)
        self.run_worker(word, group="away", exclusive=True)

    def _catch_up(self, events: list[JobEvent]) -> None:
        self.follower.read()
        self.follower.events += events
        self._on_change()

    def _on_change(self) -> None:
        """A new run shows at once. A loop's stream of small steps waits for the next frame."""
        view = self.view
        if view.session.live and view.runs_version == self.dashboard.view.runs_version:
            self._frame_due = True
            self._live_frames.resume()
        else:
            self._show()
        self._post_notices()

    def _post_notices(self) -> None:
        follower, session = self.follower, self.follower.watch.session
        if follower.watch.progress < 1:
            return
        before, self._standing = self._standing, Standing.of(session)
        if before and session.live:  # After an audit or a finalize, the old stop is no news.
            self._standing = replace(self._standing, stop=before.stop)
        events, follower.events = follower.events, []
        for event in events:
            if said := notice_of(event):
                self.notices.post(said, silently=before is None)
        for notice in milestones(before, self._standing, session) if before else ():
            # The driver knows more of how its own loop ended.
            if not (self.driver.launch and notice.kind in (NoticeKind.HALT, NoticeKind.STOP)):
                self.notices.post(notice)

    def _live_frame(self) -> None:
        if self._frame_due:
            self._show()
        elif not self.follower.watch.session.live:
            self._live_frames.pause()
        elif int(time.time()) != int(self.dashboard.view.now):
            self.dashboard.show_clock(self.view)

    def _show(self) -> None:
        self._frame_due = False
        self._security = _security_lines(self.source)
        self.dashboard.show(self.view)
        self._live_frames.resume()

    def _show_bars(self) -> None:
        if self.is_running:
            view = self.view
            self.dashboard.show_bars(view)
            self._title.show(view)

    def open_log(self, log: Path | None) -> None:
        if log and log != self.source.log:
            self.follower = self._follower_of(Source(self.files, log))
            self.dashboard.history.action_follow()
            self._show()
            self._follow()

    def _enter(self, source: Source) -> None:
        self.files = SessionFiles(source.files.project)
        self.dashboard.history.search.clear()
        self.dashboard.history.search_again()
        self.open_log(source.log)
        self.pop_screen()
        self.run_worker(self.find_logs())

    def action_list_projects(self) -> None:
        if not self._projects:
            self.notices.say("Open the dashboard on a folder of projects to list them.")
        elif self.screen is self.dashboard:
            self.push_screen("projects")

    async def find_logs(self) -> list[Path]:
        logs = await asyncio.to_thread(find_logs, self.files.project)
        if self._log_count != (count := max(len(logs), 1)):
            self._log_count = count
            self._show()
        return logs

    async def _look_for_logs(self) -> None:
        """Until there is one to show, wherever in the project it appears."""
        while True:
            began = time.process_time()
            logs = await self.find_logs()
            cost = time.process_time() - began
            if self.follower.watch.session.log_exists or self.driver.launch:
                return
            if logs:
                self.open_log(logs[0])
                return
            # Less often in a large project, to stay near idle.
            await asyncio.sleep(min(max(SEARCH_SECONDS, 300 * cost), 5 * SEARCH_SECONDS))

    @property
    def stop(self) -> "Stop | None":
        """How the last loop that ran in this app ended."""
        return self.driver.stop

    async def finish_work(self) -> None:
        await self.driver.outlast_loop()

    def handle_signals(self) -> None:
        on_termination(self.driver.leave, self.driver.hang_up)

    def _run_once(self, group: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """A key that is pressed again while its work is under way does nothing."""
        if not any(worker.group == group and not worker.is_finished for worker in self.workers):
            self.run_worker(work(), group=group)

    def action_start(self) -> None:
        if self.view.session.live or self.driver.launch:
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
        if launch := await self.driver.prepare_with_agent(self.files):
            await self._run_loop(launch, ask=not launch.trusted)

    async def _run_loop(self, launch: "LoopJob", *, ask: bool = False) -> None:
        if ask and not await self.driver.consents_to(launch):
            return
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

    async def action_review(self) -> None:
        from autoresearch_tui.ui.review.screen import ReviewScreen

        session = self.view.session
        if session.live and session.live.phase == Phase.ASKING:
            await self.action_control("review")
        elif self.screen is self.dashboard:
            self.push_screen(ReviewScreen(lambda: session))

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


def _security_lines(source: Source) -> Sequence[tuple[str, str]]:
    if not is_security_log(source.log):
        return ()
    from autoresearch_tui.ui.security import security_lines

    return security_lines(source) or ()
