"""The dashboard app: follows one log at a time, and hands the loop's keys to the driver."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App, SystemCommand
from textual.screen import Screen

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.journal.discovery import Source, find_logs
from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.actions import ACTIONS
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.driver import Driver
from autoresearch_tui.ui.follower import Follower
from autoresearch_tui.ui.termination import on_termination, surviving_hang_up
from autoresearch_tui.ui.theme import THEMES
from autoresearch_tui.ui.view import View

if TYPE_CHECKING:
    from autoresearch_tui.loop.launch import Launch
    from autoresearch_tui.loop.stops import Stop

SEARCH_SECONDS = 2
LIVE_FRAME_SECONDS = 0.25
"""Few frames, because the dashboard shares the machine with the benchmark."""

# The wheel carries styles/ inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).resolve().parents[1]
_STYLES = _PACKAGE / "styles" if (_PACKAGE / "styles").is_dir() else _PACKAGE.parent / "styles"


class DashboardApp(App[None]):
    TITLE = "autoresearch"
    CSS_PATH = _STYLES / "dashboard.tcss"
    ALLOW_SELECT = False
    ESCAPE_TO_MINIMIZE = False

    def __init__(
        self,
        source: Source,
        *,
        commands: Sequence[tuple[str, str]],
        fullscreen: bool = False,
        metric: str | None = None,
        direction: Direction | None = None,
        launch: "Launch | None" = None,
    ) -> None:
        super().__init__()
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = THEMES[0].name
        self._commands, self._fullscreen, self._first_launch = commands, fullscreen, launch
        self._watch = partial(Watch, metric=metric, direction=direction)
        self._log_count = 1
        self._frame_due = False
        self.follower = Follower(self._watch(source))
        self.driver = Driver(self, source.files)

    @property
    def stop(self) -> "Stop | None":
        """How the last loop that ran in this app ended."""
        return self.driver.stop

    @property
    def view(self) -> View:
        watch = self.follower.watch
        return View(watch.session, watch.progress, self.follower.preview, self._log_count, self._commands)

    @property
    def source(self) -> Source:
        return self.follower.watch.session.source

    async def run_async(self, **options: Any) -> None:
        with surviving_hang_up():
            await super().run_async(**options)

    def get_default_screen(self) -> Screen[None]:
        self.dashboard = Dashboard(self.view, fullscreen=self._fullscreen)
        return self.dashboard

    def on_mount(self) -> None:
        self._live_frames = self.set_interval(LIVE_FRAME_SECONDS, self._live_frame)
        if not self.is_headless:
            on_termination(partial(self.call_later, self.driver.leave))
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        """All that can wait for the first frame."""
        self._follow()
        self.run_worker(self._look_for_logs())
        if self._first_launch:
            self._alone("loop", partial(self._run_loop, self._first_launch))

    def _follow(self) -> None:
        self.run_worker(self.follower.follow(self._on_change), group="follow", exclusive=True)

    def _on_change(self) -> None:
        """A new run shows at once. A loop's stream of small steps waits for the next frame."""
        view = self.view
        if view.session.live and view.runs_version == self.dashboard.view.runs_version:
            self._frame_due = True
            self._live_frames.resume()
        else:
            self._show()

    def _live_frame(self) -> None:
        if self._frame_due:
            self._show()
        elif not self.follower.watch.session.live:
            self._live_frames.pause()
        elif int(time.time()) != int(self.dashboard.view.now):
            self.dashboard.show_clock(self.view)

    def _show(self) -> None:
        self._frame_due = False
        self.dashboard.show(self.view)
        self._live_frames.resume()

    def open_log(self, log: Path | None) -> None:
        if log and log != self.source.log:
            self.follower = Follower(self._watch(Source(self.source.files, log)))
            self.dashboard.history.action_follow()
            self._show()
            self._follow()

    async def _find_logs(self) -> list[Path]:
        logs = await asyncio.to_thread(find_logs, self.source.files.project)
        if self._log_count != (count := max(len(logs), 1)):
            self._log_count = count
            self._show()
        return logs

    async def _look_for_logs(self) -> None:
        """Until there is one to show, wherever in the project it appears."""
        while True:
            began = time.process_time()
            logs = await self._find_logs()
            cost = time.process_time() - began
            if self.follower.watch.session.log_exists or self.driver.launch:
                return
            if logs:
                self.open_log(logs[0])
                return
            # Less often in a large project, to stay near idle.
            await asyncio.sleep(min(max(SEARCH_SECONDS, 300 * cost), 5 * SEARCH_SECONDS))

    def _alone(self, group: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """A key that is pressed again while its work is under way does nothing."""
        if not any(worker.group == group and not worker.is_finished for worker in self.workers):
            self.run_worker(work(), group=group)

    def action_start(self) -> None:
        self._alone("loop", self._start)

    async def _start(self) -> None:
        if (launch := await self.driver.prepare()) and await self.driver.consents_to(launch):
            await self._run_loop(launch)

    async def _run_loop(self, launch: "Launch") -> None:
        self.open_log(self.source.files.log)
        await self.driver.run(launch)

    def action_pause(self) -> None:
        self.driver.switch_pause(self.view.session)
        self.follower.look_now()

    async def action_quit(self) -> None:
        self._alone("quit", partial(self.driver.quit, self.view.session))

    def action_show_context(self) -> None:
        self._alone("dialog", partial(self.driver.show_context, self.view.session))

    def action_choose_log(self) -> None:
        self._alone("dialog", self._choose_log)

    async def _choose_log(self) -> None:
        from autoresearch_tui.ui.log_picker import LogPicker

        if logs := await self._find_logs():
            await self.push_screen(LogPicker(logs, self.source), self.open_log)
        else:
            self.notify("This project has no log yet.")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.dashboard:
            for action in ACTIONS:
                if action.name != "app.command_palette":
                    run = partial(screen.run_action, action.name)
                    yield SystemCommand(action.purpose, f"Key: {action.key_label}", run)
            for pane in self.dashboard.panes:
                enlarge = partial(self.dashboard.action_enlarge, pane.KEY[-1])
                yield SystemCommand(f"Enlarge {pane.TITLE}", f"Key: {pane.KEY[-1]}", enlarge)
        yield SystemCommand("Change the theme", "Light, dark and others", self.action_change_theme)
