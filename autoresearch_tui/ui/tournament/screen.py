"""Shows one tournament from its folder and follows it while it runs: the screen, and the command's app."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.dialogs import CANCEL, Choice, Dialog
from autoresearch_tui.ui.key_bar import Hint
from autoresearch_tui.ui.keys import Action, bindings
from autoresearch_tui.ui.line_view import TextBlock
from autoresearch_tui.ui.lines import Line, space, spread, wrap
from autoresearch_tui.ui.theme import STYLES, Tone
from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.tournament.panes import Passes, TournamentFacts, TournamentPane, TournamentView
from autoresearch_tui.ui.tournament.readers import Ballots, Changes, Critique
from autoresearch_tui.workflows.autoreason import live_record
from autoresearch_tui.workflows.autoreason.engine import Engine
from autoresearch_tui.workflows.autoreason.records import RECORD, read_tournament

_POLL_SECONDS = 0.25
_ROOMY = (120, 30)
_PANES: tuple[type[Passes | TournamentPane], ...] = (Passes, TournamentFacts, Changes, Critique, Ballots)
_ACTIONS = (
    Action(
        "toggle_changes('other_challenger')", "v", "other challenger", "Show the other challenger's changes."
    ),
    Action("toggle_changes('whole_text')", "w", "whole text", "Show the whole text instead of the changes."),
    Action("pause", "p", "", "Pause once the calls under way are done, or resume."),
    Action("close", "q", "", "Leave. The same command resumes an unfinished tournament."),
)
_HELP = {
    "A": "The incumbent: the original at first, then the latest winner.",
    "B": "A, revised to answer the critique.",
    "AB": "A and B merged, by a writer who does not know which is which.",
    "Scores": "Each judge sees the three in a new random order, and gives 3, 2 and 1 points. Ties go to A, then B.",
    "*": "Code overruled the points. The Ballots pane says why.",
    "Streak": "Passes in a row that A has won. Two end the tournament.",
    "← →": "Choose a pass, or the result.",
    "1-5": "Go to a pane; again to enlarge it. ↑ and ↓ scroll it.",
}
_STOP = Choice(("y", "enter", "q"), "stop")
_STOP_QUESTION = (
    "The calls under way are given up. All finished ones are kept, and the same command resumes from them."
)


class TournamentScreen(ActionScreen[None]):
    TITLE = "A tournament"
    EXPLANATION = _HELP
    ACTIONS = _ACTIONS
    LEAVE_LABEL = "back"
    CSS_PATH = STYLES / "tournament.tcss"
    AUTO_FOCUS = "Passes"
    ESCAPE_TO_MINIMIZE = False
    BINDINGS: ClassVar = [
        Binding("left,h", "step(-1)", priority=True),
        Binding("right,l", "step(1)", priority=True),
        *(Binding(pane.KEY, f"open({index})") for index, pane in enumerate(_PANES)),
        *bindings(_ACTIONS),
        Binding("question_mark", "explain"),
        Binding("escape", "back"),
    ]

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder = folder.absolute()
        self._stamp = self._record_stamp()
        self._following = True
        self._view: TournamentView | None = None
        self._problem = ""
        try:
            self._view = TournamentView(folder, read_tournament(folder), running=False, paused=False, row=0)
        except UserError as error:
            self._problem = str(error)

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self.key_bar)
        if self._view is None:
            yield TextBlock(lambda width: wrap(self._problem, width, Tone.BAD), id="tournament-problem")
            return
        yield TextBlock(self._summary, id="tournament-summary")
        with Container(id="tournament-panes"):
            yield from (
                Passes(self._view),
                Changes(self._view).add_class("open"),
                TournamentFacts(self._view),
            )
            yield from (Critique(self._view), Ballots(self._view))

    def on_mount(self) -> None:
        self._poll(force=True)
        self.set_interval(_POLL_SECONDS, self._poll)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _ROOMY[0] or event.size.height < _ROOMY[1], "compact")

    def _record_stamp(self) -> object:
        with suppress(OSError):
            status = (self._folder / RECORD).stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def _poll(self, force: bool = False) -> None:
        if (old := self._view) is None:
            return
        record, stamp = old.record, self._record_stamp()
        if stamp != self._stamp:
            self._stamp = stamp
            with suppress(UserError):  # Moved or damaged meanwhile: what was read last stays.
                record = read_tournament(self._folder)
        view = replace(old, record=record, running=record.running, paused=live_record.is_paused(self._folder))
        if self._following:
            done = len(record.winners)
            view = replace(view, row=done if record.stop and record.stop.finished else self._latest(view))
        if force or view != old or (view.running and record.live and record.live.waiting_until):
            self._show(view)

    @staticmethod
    def _latest(view: TournamentView) -> int:
        """A new pass has nothing to show until its revision is in."""
        count = len(view.record.passes)
        return max(count - 1 if view.text("B", count) else count - 2, 0)

    def _show(self, view: TournamentView) -> None:
        self._view = view
        for pane in (*self.query(Passes), *self.query(TournamentPane)):
            pane.show(view)
        for block in self.query(TextBlock):
            block.redraw()
        self.key_bar.redraw()

    def heading(self, width: int) -> Line:
        title: Line = [("autoreason", Tone.KEY), space(3)]
        if not (view := self._view):
            return title
        title += [(one_line(view.record.name), Tone.STRONG), space(3)]
        title.append((f"pass {len(view.record.passes)} of at most {view.record.max_passes}", Tone.PLAIN))
        return spread(title, [view.state()], width)

    def _summary(self, width: int) -> list[Line]:
        """For the compact layout, where the Tournament pane is out of sight."""
        if not (view := self._view):
            return []
        stop, warnings = view.record.stop, view.record.warnings
        if stop:
            return wrap(" ".join([stop.message, *warnings, stop.cure]), width, view.state()[1], most=2)
        return wrap(one_line(view.record.terms.task), width, Tone.MUTED, most=2)

    def hints(self) -> list[Hint]:
        leaving = ("q", self.LEAVE_LABEL)
        if not (view := self._view):
            return [leaving]
        pause = [("p", "resume" if view.paused else "pause")] if view.running else []
        named = [(pane.KEY, pane.TITLE.lower()) for pane in _PANES[2:]]
        panes = named if self.has_class("compact") else [("1-5", "panes")]
        rest = [(action.key_label, action.label) for action in _ACTIONS if action.label]
        return [("←→", "pass"), *panes, *pause, *rest, ("?", "help"), leaving]

    def action_step(self, steps: int) -> None:
        if view := self._view:
            row = max(min(view.row + steps, view.row_count - 1), 0)
            self._following = view.running and row == self._latest(view)
            self._show(replace(view, row=row))

    def on_data_table_row_highlighted(self) -> None:
        if self._view and (steps := self.query_one(Passes).cursor_row - self._view.row):
            self.action_step(steps)

    def action_open(self, index: int) -> None:
        for pane in self.query(_PANES[index]):
            self._open(pane, enlarge=pane.has_focus and not self.has_class("enlarged"))

    def _open(self, pane: Passes | TournamentPane, enlarge: bool) -> None:
        self.set_class(enlarge, "enlarged")
        self.query(".pane").remove_class("chosen")
        pane.add_class("chosen")
        if not isinstance(pane, Passes):
            self.query(TournamentPane).remove_class("open")
            pane.add_class("open")
        self.set_focus(pane)

    def action_toggle_changes(self, option: str) -> None:
        for pane in self.query(Changes):
            setattr(pane, option, not getattr(pane, option))
            pane.show(pane.view)
            self._open(pane, enlarge=self.has_class("enlarged"))

    def action_pause(self) -> None:
        if self._view and self._view.running:
            try:
                live_record.send(self._folder, "resume" if live_record.is_paused(self._folder) else "pause")
            except OSError as error:
                self.notify(f"Cannot pause or resume: {error.strerror}.", severity="error", markup=False)
            self._poll()

    def action_back(self) -> None:
        if self.has_class("enlarged"):
            self.remove_class("enlarged")
        else:
            self.action_close()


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
