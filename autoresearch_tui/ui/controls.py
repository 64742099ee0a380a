"""The keys that direct a loop, in this process or any other. They reach it through its files."""

import asyncio
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import App

from autoresearch_tui.analysis.pause import PauseFiles
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.contract.agent_names import PROGRAMS
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.live import LiveState, read_live
from autoresearch_tui.journal.numbers import number
from autoresearch_tui.loop import control
from autoresearch_tui.phases import Phase
from autoresearch_tui.suspicions import kind_named
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.ui import dialogs
from autoresearch_tui.ui.dialogs import CANCEL, Choice, Dialog
from autoresearch_tui.ui.lines import wrap
from autoresearch_tui.ui.notices import Notices
from autoresearch_tui.ui.prompts import FormDialog

if TYPE_CHECKING:
    from autoresearch_tui.system.process import Finished

_FLAGS_SHOWN = 3
INSTALL = Choice(("y",), "install")
KEEP, DISCARD, LATER = Choice(("y",), "keep"), Choice(("n",), "discard"), Choice(("escape", "q"), "later")


class Controls:
    """For one key press. Each public method is an action, and may raise UserError to refuse."""

    def __init__(self, app: App[None], notices: Notices, session: Session) -> None:
        self._app, self._notices, self._session = app, notices, session

    async def pause(self) -> None:
        session, files = self._session, self._session.source.files
        # The file, not the session, which may be one key press behind.
        if any(map(os.path.lexists, PauseFiles(session.source).paths)):
            self._send(control.resume, files, session.source.log)
        elif session.is_ours:
            _written(control.pause, files)
            waits = "The loop waits after this experiment." if session.live else "No loop starts here."
            self._notices.say(f"{waits} Press p to resume.")
        else:
            self._notices.warn(
                f"{_written(control.pause_other_tool, session)}\nPress I to install it if it is missing."
            )

    async def install_guard(self) -> None:
        hosts = [Choice((str(key),), host) for key, host in enumerate(PROGRAMS, 1)]
        text = (
            "The guard is a hook that keeps the agent waiting at its next edit while the project is paused."
        )
        question = Dialog("Where does the agent run?", partial(wrap, text), (*hosts, CANCEL))

        async def work() -> None:
            if (host := await self._app.push_screen_wait(question)) in hosts:
                try:
                    changes = await asyncio.to_thread(self._install, host.label, "--dry-run")
                    if changes.stdout:
                        plan = Dialog("Make these changes?", partial(wrap, changes.stdout), (INSTALL, CANCEL))
                        if await self._app.push_screen_wait(plan) is not INSTALL:
                            return
                    done = await asyncio.to_thread(self._install, host.label, "--yes")
                    said = [line for line in done.output.splitlines() if line not in done.stdout.splitlines()]
                    self._notices.tell("The guard", "\n".join(said))
                except UserError as error:
                    self._notices.tell("The guard is not installed", str(error))

        self._app.run_worker(work())

    def _install(self, host: str, option: str) -> "Finished":
        from autoresearch_tui.system import process

        command = [sys.executable, "-P", "-m", "autoresearch_tui", "install", host, "--guard-only", option]
        finished = process.run(command, cwd=PauseFiles(self._session.source).files.project)
        if not finished.ok:
            raise UserError(finished.output)
        return finished

    async def steer(self) -> None:
        about = "It goes at the top of the next experiment's context." + self._unheard
        send = partial(self._send, control.steer, self._files)
        await self._app.push_screen(FormDialog("Steer the agent", about, {"›": ""}, send))

    async def add_idea(self) -> None:
        about = "It joins the backlog, which every experiment's context shows." + self._unheard
        send = partial(self._send, control.add_idea, self._files)
        await self._app.push_screen(FormDialog("Add an idea", about, {"›": ""}, send))

    async def change_budget(self) -> None:
        live = self._live
        totals = {"Runs": live.max_runs, "Minutes": live.max_minutes, "Dollars": live.max_cost}
        fields = {
            label: "" if total is None else f"{round(total, 2) or total:.10g}"
            for label, total in totals.items()
        }
        about = (
            f"Totals for this start, which has made {counted(live.runs_done, 'run')}. Blank changes nothing."
        )
        send = partial(self._set_budget, list(fields.values()))
        await self._app.push_screen(FormDialog("Change the budget", about, fields, send))

    def _set_budget(self, shown: list[str], *typed: str) -> None:
        changed = (new if amount(new) != amount(old) else "" for old, new in zip(shown, typed, strict=True))
        max_runs, max_minutes, max_cost = map(amount, changed)
        if max_runs is None and max_minutes is None and max_cost is None:
            raise UserError("The budget is unchanged. Type a new total, or press Escape.")
        if max_runs is not None and not max_runs.is_integer():
            raise UserError("Runs must be a whole number.")
        self._send(
            control.set_budget,
            self._files,
            None if max_runs is None else int(max_runs),
            max_minutes,
            max_cost,
        )

    async def skip(self) -> None:
        live = self._live
        if not live.in_experiment:
            raise UserError(f"No experiment is under way: the loop is {live.phase}.")
        text = "The loop gives it up and goes on. It is logged, and its change stays reachable."
        if sum(worker.run > 0 for worker in live.workers) > 1:
            text = f"Under way: {', '.join(str(worker.run) for worker in live.workers if worker.run)}. {text}"
            await self._app.push_screen(FormDialog("Skip which run?", text, {"›": str(live.run)}, self._skip))
        else:
            self._confirm(f"Skip run {live.run}?", text, "skip", partial(control.skip, self._files, live.run))

    def _skip(self, typed: str) -> None:
        run = number(typed, bare=True)
        if run is None or not run.is_integer():
            raise UserError("Give the number of a run that has a worker.")
        self._send(control.skip, self._files, int(run))

    async def undo(self) -> None:
        files, best = self._files, self._session.segment.best
        if best is None or best.status is not Status.KEEP:
            raise UserError("There is no keep to undo.")
        text = (
            f"{one_line(best.description, 300)}\n\nThe branch moves back to the best before it. "
            "The log gains a decision, and the commit stays reachable."
        )
        self._confirm(f"Undo run {best.number}?", text, "undo", partial(_undo, files, best.number))

    async def settle_flags(self) -> None:
        files, keeps = self._files, self._session.segment.flagged_keeps
        shown = [f"⚑ Run {run.number}: {one_line(run.flag, 200)}" for run in keeps[-_FLAGS_SHOWN:]]
        if earlier := keeps[:-_FLAGS_SHOWN]:
            shown.append(f"Also flagged: {listed((str(run.number) for run in earlier), 12)}.")
        how = "Give a run to clear its flag, or a kind (the word in brackets) to allow it from now on."
        about = "\n".join([*(shown or ["No keep is flagged."]), "", how])
        fields = {"Run": "", "Kind": ""}
        await self._app.push_screen(FormDialog("Flags", about, fields, partial(self._settle_flags, files)))

    def _settle_flags(self, files: SessionFiles, typed: str, kind: str) -> None:
        from autoresearch_tui.loop.record.flags import request_allow, request_unflag

        run = number(typed, bare=True)
        if (run is None or not run.is_integer()) and (typed.strip() or not kind.strip()):
            raise UserError("Give the number of a flagged run, or a kind.")
        allowed = kind_named(kind) if kind.strip() else None
        if run is not None:
            self._send(request_unflag, files, int(run))
        if allowed:
            self._send(request_allow, files, allowed)

    async def switch_asking(self) -> None:
        from autoresearch_tui.contract.settings import load_settings

        files = self._files
        live = read_live(files.live)
        if live and live.phase == Phase.ASKING:  # Turning it off now would keep that run unseen.
            raise UserError(f"Run {live.run} waits for your answer.", "Press v to give it first.")
        asks = live.asks_before_keep if live else load_settings(files).ask_before_keep
        self._send(control.ask_before_keep, files, not asks)

    async def review(self) -> None:
        from autoresearch_tui.ui.waiting_keep import change_of

        live = self._live
        if live.phase != Phase.ASKING:
            raise UserError(
                "No keep waits for an answer.", "" if live.asks_before_keep else "Press w to be asked."
            )
        change = await asyncio.to_thread(change_of, self._session, live.run)

        def answer(choice: Choice | None) -> None:
            if choice in (KEEP, DISCARD):
                self._in_background(partial(self._answered, live.run, choice is KEEP))

        body = partial(dialogs.waiting_keep, live, change)
        self._app.push_screen(Dialog(f"Keep run {live.run}?", body, (KEEP, DISCARD, LATER)), answer)

    @property
    def _files(self) -> SessionFiles:
        """Never those of a session other than the one on screen."""
        session, files = self._session, self._session.source.files
        if session.live or os.path.realpath(session.source.log) == os.path.realpath(files.log):
            files = SessionFiles(files.project, session.source.log.parent) if session.live else files
            control.require_session(files)
            return files
        raise UserError(
            "This log is another tool's, or a past session's, so it can only be watched from here."
        )

    @property
    def _unheard(self) -> str:
        return control.unheard(self._session.live)

    @property
    def _live(self) -> LiveState:
        if live := read_live(self._files.live):
            return live
        raise UserError("No loop is running.", "Press s to start one.")

    def _answered(self, run: int, keep: bool) -> str:
        if self._live.run != run:
            raise UserError(f"Run {run} has had its answer from elsewhere.")
        return control.answer(self._files, keep)

    def _confirm(self, title: str, text: str, verb: str, request: Callable[[], str]) -> None:
        yes = Choice(("y", "enter"), verb)
        question = Dialog(title, partial(wrap, text), (yes, CANCEL))
        self._app.push_screen(
            question, lambda choice: self._in_background(request) if choice is yes else None
        )

    def _in_background(self, request: Callable[[], str]) -> None:
        async def work() -> None:
            try:
                self._notices.say(await asyncio.to_thread(_written, request))
            except UserError as error:
                self._notices.warn(str(error))

        self._app.run_worker(work())

    def _send(self, request: Callable[..., str], *arguments: object) -> None:
        self._notices.say(_written(request, *arguments))


def _written(request: Callable[..., str], *arguments: object) -> str:
    try:
        return request(*arguments)
    except OSError as error:
        raise UserError(f"Cannot write {error.filename}: {error.strerror}.") from error


def amount(typed: str) -> float | None:
    if not (text := typed.strip().removeprefix("$")):
        return None
    value = number(text, bare=True)
    if value is None or value >= 1e9:
        raise UserError(f"“{one_line(typed, 30)}” is no budget. Give a plain number, such as 60.")
    return value


def _undo(files: SessionFiles, run: int) -> str:
    from autoresearch_tui.loop.record.undo import request_undo  # Slow to import.

    return request_undo(files, run)
