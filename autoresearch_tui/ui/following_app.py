"""The half of the app that only watches: it follows one log at a time, draws it, and posts its notices."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.screen import Screen

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.events import JobEvent
from autoresearch_tui.journal.discovery import Source, find_logs
from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.driver import Driver
from autoresearch_tui.ui.follower import Follower
from autoresearch_tui.ui.milestones import NoticeKind, Standing, milestones, notice_of
from autoresearch_tui.ui.notices import Notices
from autoresearch_tui.ui.terminal_title import TerminalTitle
from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.view import View
from autoresearch_tui.workflows.security.files import is_security_log

SEARCH_SECONDS = 2
LIVE_FRAME_SECONDS = 0.25
"""Few frames, because the dashboard shares the machine with the benchmark."""


class FollowingApp(ThemedApp[None]):
    def __init__(
        self,
        source: Source,
        commands: Sequence[tuple[str, str]],
        fullscreen: bool,
        metric: str | None,
        direction: Direction | None,
    ) -> None:
        super().__init__()
        self.commands, self._fullscreen = commands, fullscreen
        self.files = SessionFiles(source.files.project)
        """Of the project's main session."""
        self._watch = partial(Watch, metric=metric, direction=direction)
        self._log_count = 1
        self._frame_due = False
        self._standing: Standing | None = None
        self._security: Sequence[tuple[str, str]] = ()
        self.follower = self._follower_of(source)
        self.notices = Notices(self, self._show_bars, lambda: self.source.files)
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

    def on_unmount(self) -> None:
        self._title.restore()

    def begin(self) -> None:
        """All that can wait for the first frame."""
        self._follow()
        self._show_bars()
        self.run_worker(self._look_for_logs())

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


def _security_lines(source: Source) -> Sequence[tuple[str, str]]:
    if not is_security_log(source.log):
        return ()
    from autoresearch_tui.ui.security.summary import security_lines

    return security_lines(source) or ()
