"""Starts, pauses and ends the loop. The loop runs in a thread; the panes learn of it from its files."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import App
from textual.notifications import SeverityLevel

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, read_typed_file
from autoresearch_tui.text import printable
from autoresearch_tui.ui import phrases, texts
from autoresearch_tui.ui.dialogs import CANCEL, Choice, Dialog
from autoresearch_tui.ui.lines import wrap

if TYPE_CHECKING:
    from autoresearch_tui.analysis.session import Session
    from autoresearch_tui.loop.launch import Launch
    from autoresearch_tui.loop.stops import Stop

START = Choice(("y", "enter"), "start")
STOP_AND_QUIT = Choice(("y", "enter"), "stop it and quit")
LEAVE_RUNNING = Choice(("y", "enter"), "quit and leave it running")
STOP_IT_TOO = Choice(("s",), "stop it too")


class Driver:
    def __init__(self, app: App[None], files: SessionFiles) -> None:
        self._app, self._files = app, files
        self._leaving = False
        self.launch: Launch | None = None
        """The loop that runs in this app."""
        self.stop: Stop | None = None
        self.error: UserError | None = None
        """Why the last loop could not go on, if that is how it ended."""

    async def prepare(self) -> "Launch | None":
        try:
            return await asyncio.to_thread(_prepare, self._files)
        except UserError as error:
            self._tell("The loop cannot start", f"{error.problem}\n\n{error.cure}")
            return None

    async def consents_to(self, launch: "Launch") -> bool:
        if launch.trusted:
            return True
        plan = partial(texts.plan, launch.budget, launch.commands, launch.context)
        question = Dialog("Run these commands?", plan, (START, CANCEL))
        return await self._app.push_screen_wait(question) is START

    async def run(self, launch: "Launch") -> None:
        self.launch = launch
        self._notify(f"Budget: {launch.budget}\nPress c to see what the agent is told.", "Started")
        try:
            await asyncio.to_thread(self._run, launch)
        finally:
            # If the app is closing under the loop, Python still waits for the thread to save its work.
            launch.interrupt()
            self.launch = None
        if self._leaving:
            self._app.exit()
        elif self.error:
            self._tell("The loop cannot go on", f"{self.error.problem}\n\n{self.error.cure}")
        elif self.stop and self.stop.halted:
            self._tell("The loop halted", f"{self.stop.reason}\n\n{self.stop.cure}")
        elif self.stop:
            self._notify(f"{self.stop.reason} {self.stop.cure}", "Stopped")

    def _run(self, launch: "Launch") -> None:
        self.stop = self.error = None
        try:
            self.stop = launch.run(partial(self._hear, launch))
        except UserError as error:
            self.error = error

    def _hear(self, launch: "Launch", message: str) -> None:
        """In the loop's thread. All that it says after its start-up notices is in the panes already."""
        if launch.live.phase == "preparing":
            self._app.notify(printable(message), severity="warning", timeout=15, markup=False)

    async def show_context(self, session: "Session") -> None:
        """Of the loop that is running, or else of the one that `s` would start."""
        if session.live:
            commands = self.launch.commands if self.launch else []
            budget = phrases.budget_left(session.live, time.time())
            prompt = self._latest_prompt(session.next_run) or (self.launch.context if self.launch else "")
            body = partial(texts.plan, budget, commands, prompt or "Nothing yet.")
        elif launch := self.launch or await self.prepare():
            body = partial(texts.plan, launch.budget, launch.commands, launch.context)
        else:
            return
        await self._app.push_screen(Dialog("Budget, commands and context", body))

    def _latest_prompt(self, next_run: int) -> str:
        for run in (next_run, next_run - 1):
            with contextlib.suppress(UserError):
                return read_typed_file(self._files.runs / str(run) / "prompt.md")
        return ""

    def switch_pause(self, session: "Session") -> None:
        from autoresearch_tui.loop import control

        # The file, not the session, which may be one key press behind.
        pausing = not os.path.lexists(self._files.pause_sentinel)
        message = self._request(control.pause if pausing else control.resume)
        if message and pausing and not session.honours_pause and not session.live:
            self._notify(
                "The pause file is set, but the tool that writes this log is not known to honour it. "
                "Its loop may go on.",
                "Pause requested",
                warning=True,
            )
        elif message:
            self._notify(message)

    async def quit(self, session: "Session") -> None:
        if self._leaving:
            return
        if self.launch:
            text = (
                "The loop runs inside this dashboard and ends with it. Its work in progress is saved first."
            )
            if await self._ask("Stop the loop and quit?", text, STOP_AND_QUIT) is STOP_AND_QUIT:
                self.leave()
        elif session.live:
            from autoresearch_tui.loop import control

            text = (
                f"A loop is running in another process ({session.live.pid}). It does not need this dashboard."
            )
            choice = await self._ask("Quit?", text, LEAVE_RUNNING, STOP_IT_TOO)
            if choice is LEAVE_RUNNING or (choice is STOP_IT_TOO and self._request(control.request_quit)):
                self.leave()
        else:
            self.leave()

    def leave(self) -> None:
        """Closes the app, once a loop that runs in it has saved its work."""
        self._leaving = True
        if self.launch:
            self._notify("Saving the work in progress…", "Stopping")
            self.launch.interrupt()
        else:
            self._app.exit()

    def _request(self, request: Callable[[SessionFiles], str]) -> str | None:
        try:
            return request(self._files)
        except UserError as error:
            self._notify(str(error), warning=True)
        except OSError as error:
            self._notify(f"Cannot write {error.filename}: {error.strerror}.", warning=True)
        return None

    async def _ask(self, title: str, text: str, *choices: Choice) -> Choice:
        return await self._app.push_screen_wait(Dialog(title, partial(wrap, text), (*choices, CANCEL)))

    def _tell(self, title: str, text: str) -> None:
        self._app.push_screen(Dialog(title, partial(wrap, text.strip())))

    def _notify(self, message: str, title: str = "", *, warning: bool = False) -> None:
        self._app.clear_notifications()
        severity: SeverityLevel = "warning" if warning else "information"
        self._app.notify(printable(message), title=title, severity=severity, markup=False)


def _prepare(files: SessionFiles) -> "Launch":
    from autoresearch_tui.loop.launch import Options, prepare

    return prepare(files, Options())
