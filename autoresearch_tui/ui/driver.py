"""Starts the loop, and ends it or lets it go. It runs in a thread; the panes learn of it from its files."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import App

from autoresearch_tui.errors import OUT_OF_MEMORY, UserError
from autoresearch_tui.files import SessionFiles, read_typed_file
from autoresearch_tui.jobs.job import JobEvent, Listener
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import dialogs, phrases
from autoresearch_tui.ui.dialogs import CANCEL, Choice, Dialog
from autoresearch_tui.ui.lines import wrap
from autoresearch_tui.ui.milestones import Notice
from autoresearch_tui.ui.notices import Notices

if TYPE_CHECKING:
    from autoresearch_tui.analysis.session import Session
    from autoresearch_tui.jobs.stop_rules import Stop
    from autoresearch_tui.loop.job import LoopJob
    from autoresearch_tui.loop.optimise import Optimise

START = Choice(("y", "enter"), "start")
STOP_AND_QUIT = Choice(("y", "enter"), "stop it and quit")
BACKGROUND = Choice(("b",), "go on in the background")
LEAVE_RUNNING = Choice(("y", "enter"), "quit and leave it running")
STOP_IT_TOO = Choice(("s",), "stop it too")
_STOPPING = {"y": "Stop it now. Its work in progress is saved first."}
_GOING_ON = {
    "b": "Let it go on in the background, with the budget that is left. The dashboard closes once the "
    "present experiment is judged, and any dashboard that you open later has full control."
}


class Driver:
    def __init__(
        self, app: App[None], notices: Notices, catch_up: Callable[[list[JobEvent]], object]
    ) -> None:
        """`catch_up` reads the loop's files at once, and is given what the loop has said."""
        self._app, self._notices, self._catch_up = app, notices, catch_up
        self._leaving = False
        self._running: asyncio.Future[None] | None = None
        self.handing_over = False
        self.launch: LoopJob | None = None
        """The loop that runs in this app."""
        self.stop: Stop | None = None
        self.error: UserError | None = None
        """Why the last loop could not go on, if that is how it ended."""

    async def prepare(self, files: SessionFiles) -> "Optimise | None":
        try:
            return await asyncio.to_thread(_prepare, files)
        except UserError as error:
            self._notices.tell("The loop cannot start", f"{error.problem}\n\n{error.cure}")
            return None

    async def prepare_with_agent(self, files: SessionFiles) -> "Optimise | None":
        from autoresearch_tui.ui.agent_offer import lacks_agent, offer_agents

        lacks = await asyncio.to_thread(lacks_agent, files)
        return (
            None
            if lacks and not await offer_agents(self._app, self._notices, files)
            else await self.prepare(files)
        )

    async def consents_to(self, launch: "LoopJob") -> bool:
        plan = partial(dialogs.plan, launch.plan, launch.commands, launch.prompt)
        source = f" from {one_line(launch.came_from, 40)}" if launch.came_from else ""
        question = Dialog(f"Run these commands{source}?", plan, (START, CANCEL))
        return await self._app.push_screen_wait(question) is START

    async def run(self, launch: "LoopJob") -> None:
        self.launch, loop = launch, asyncio.get_running_loop()
        self._notices.say(launch.plan, "Started")
        say = partial(loop.call_soon_threadsafe, self._app.call_later, self._hear)
        self._running = loop.run_in_executor(None, self._run, launch, say)
        await asyncio.shield(self._running)
        self._catch_up([])
        self.launch = None
        if self._leaving or self.handing_over:
            self._app.exit()
        elif self.error:
            self._notices.post(Notice.of_stop(self.error.problem, self.error.cure, halted=True))
        elif stop := self.stop:
            self._notices.post(Notice.of_stop(stop.reason, stop.cure, halted=stop.halted))

    def _run(self, launch: "LoopJob", say: Listener) -> None:
        self.stop = self.error = None
        try:
            self.stop = launch.run(say)
        except UserError as error:
            self.error = error
        except MemoryError:
            self.error = UserError(*OUT_OF_MEMORY)

    def _hear(self, event: JobEvent) -> None:
        self._catch_up([event])

    async def outlast_loop(self) -> None:
        """Once the screen is gone, the process stays until the loop has saved its work or passed it on."""
        if self.launch and self._running and not self._running.done():
            if not self.handing_over:
                self.launch.interrupt()
            await self._running

    async def show_context(self, session: "Session") -> None:
        """Of the loop that is running, or else of the one that `s` would start."""
        if session.live:
            commands = self.launch.commands if self.launch else []
            budget = phrases.budget_left(session.live, time.time())
            prompt = _latest_prompt(session) or (self.launch.prompt if self.launch else "")
            body = partial(dialogs.plan, budget, commands, prompt or "Nothing yet.")
        elif launch := self.launch or await self.prepare(session.source.files):
            body = partial(dialogs.plan, launch.plan, launch.commands, launch.prompt)
        else:
            return
        await self._app.push_screen(Dialog("Budget, commands and context", body))

    async def quit(self, session: "Session") -> None:
        if self._leaving:
            return
        if self.launch:
            await self._quit_with_loop()
        elif session.live:
            text = (
                f"A loop is running in another process ({session.live.pid}). It does not need this dashboard."
            )
            question = Dialog("Quit?", partial(wrap, text), (LEAVE_RUNNING, STOP_IT_TOO, CANCEL))
            choice = await self._app.push_screen_wait(question)
            if choice is LEAVE_RUNNING or (choice is STOP_IT_TOO and self._stop_other_loop(session)):
                self.leave()
        else:
            self.leave()

    async def _quit_with_loop(self) -> None:
        ways = _STOPPING if self.handing_over else _STOPPING | _GOING_ON
        choices = (STOP_AND_QUIT, CANCEL) if self.handing_over else (STOP_AND_QUIT, BACKGROUND, CANCEL)
        question = Dialog("Stop the loop and quit?", partial(dialogs.explanation, ways), choices)
        choice = await self._app.push_screen_wait(question)
        if choice is STOP_AND_QUIT or (choice is BACKGROUND and not self.launch):
            self.leave()
        elif choice is BACKGROUND:
            self._hand_over()
            self._notices.say("You can close the terminal now, or wait for this experiment.")

    def _stop_other_loop(self, session: "Session") -> bool:
        from autoresearch_tui.loop import control

        try:
            control.request_quit(_beside_log(session))
        except OSError as error:
            self._notices.warn(f"Cannot write {error.filename}: {error.strerror}.")
            return False
        return True

    def leave(self) -> None:
        """Closes the app, once a loop that runs in it has saved its work."""
        self._leaving = True
        if not self.launch:
            self._app.exit()
            return
        self.launch.interrupt()
        self._app.call_later(self._notices.say, "Saving the work in progress…", "Stopping")

    def hang_up(self) -> None:
        """With no terminal there is nothing to draw, but the loop need not end."""
        self._hand_over()
        self._app.exit()

    def _hand_over(self) -> None:
        if self.launch and not self._leaving:
            self.handing_over = True
            self.launch.is_handing_over = True


def _beside_log(session: "Session") -> SessionFiles:
    return SessionFiles(session.source.files.project, session.source.log.parent)


def _latest_prompt(session: "Session") -> str:
    for run in (session.next_run, session.next_run - 1):
        with contextlib.suppress(UserError):
            return read_typed_file(_beside_log(session).runs / str(run) / "prompt.md")
    return ""


def _prepare(files: SessionFiles) -> "Optimise":
    from autoresearch_tui.loop.optimise import Optimise, Options

    return Optimise.prepare(files, Options())
