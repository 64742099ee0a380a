"""The keeps beside their whole diff. Its keys choose among them; `steps.py` acts on the choice."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content

from autoresearch_tui.analysis.commit_diff import read_diff
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.bars import measure_label
from autoresearch_tui.ui.detail.diff_rows import DiffRow, diff_rows
from autoresearch_tui.ui.detail.reader import Pager
from autoresearch_tui.ui.detail.screen import RunScreen
from autoresearch_tui.ui.keys import PALETTE, THEME, Action, bindings
from autoresearch_tui.ui.line_view import Box, LineView
from autoresearch_tui.ui.lines import Line, hint, joined, space, spread
from autoresearch_tui.ui.review import panes
from autoresearch_tui.ui.review.steps import Steps
from autoresearch_tui.ui.theme import STYLES, Tone
from autoresearch_tui.workflows.review import Keep, Selection, read_night

SIDE_BY_SIDE, TALL = 140, 36
_TO_THE_END = 10**9
EXPLANATION = {
    "● ○ ★": "Taken, not taken, and the suggested place to stop: the keep with at least 80% of the gain whose "
    "share of the gain is furthest ahead of its share of the lines.",
    "Σ": "The gain of the keeps up to this one, compounded from the log, and the lines of their whole diff. "
    "The gain is an estimate until you audit it.",
    "group": "Keeps that share a file. Each group becomes a branch and a pull request.",
    "answers": "On how many inputs the keep was shown to answer as the code before it did.",
}
_KEYS = (
    Action("stop_here", "space", "stop here", "Take the keeps up to this one"),
    Action("leave_out", "x", "leave out", "Leave this keep's group out, or take it again"),
    Action("switch_pane", "tab", "diff", "Enlarge the diff, or return to the keeps"),
    Action("step('audit')", "a", "audit", "Measure the choice afresh against its base, and run the checks"),
    Action(
        "step('pull_request')",
        "p",
        "pull request",
        "Finalize, show the pull requests, and ask before pushing",
    ),
    Action("step('finalize')", "f", "finalize", "Make a branch of each group, and measure it"),
    Action("step('export')", "e", "export", "Write a report of the session"),
    Action("open_run", "enter", "open", "Open this run: its own diff, samples, prompt and output"),
    Action("step('choose_base')", "o", "base", "Put the keeps on another branch"),
    Action("reload", "r", "", "Read the session and the base again"),
    Action("move(1)", "down,j", "", "Select the next keep"),
    Action("move(-1)", "up,k", "", "Select the previous keep"),
    Action(f"move({_TO_THE_END})", "end,G", "", "Select the last keep"),
    Action(f"move(-{_TO_THE_END})", "home,g", "", "Select the first keep"),
    Action("scroll_diff(1)", "pagedown,J", "", "Scroll the diff down"),
    Action("scroll_diff(-1)", "pageup,K", "", "Scroll the diff up"),
    Action("jump(1)", "n", "", "Scroll to the next file"),
    Action("jump(-1)", "N", "", "Scroll to the previous file"),
    THEME,
    replace(PALETTE, label=""),
    Action("explain", "?", "keys", "Explain the columns and the keys"),
    Action("back", "escape,q", "back", "Return to the keeps, or close the review"),
)


class Chart(LineView, can_focus=False):
    DEFAULT_CLASSES = "box"
    BORDER_TITLE = "Gain against size"

    def __init__(self, keeps: panes.KeepList) -> None:
        super().__init__()
        self._keeps = keeps

    def draw(self, width: int, height: int) -> list[Line]:
        selection = self._keeps.selection
        return panes.gain_against_size(selection, self._keeps.keep, width, height) if selection else []


class ReviewScreen(ActionScreen[None]):
    TITLE = "Review"
    EXPLANATION = EXPLANATION
    ACTIONS = _KEYS
    BINDINGS: ClassVar = bindings(ACTIONS, priority=True)
    CSS_PATH = STYLES / "review.tcss"
    AUTO_FOCUS = "KeepList"

    def __init__(self, load: Callable[[], Session], segment: int | None = None) -> None:
        """`segment` is an index into the session's, and by default the last."""
        super().__init__()
        self._load, self._segment = load, segment
        self._wanted = asyncio.Event()
        self._steps = Steps(self.app, self._read)
        self._keeps, self._diff = panes.KeepList(self._show), Pager()
        self._keeps.border_title = "Keeps"
        self._choice = Box("Your choice", self._choice_lines, id="choice")
        self._facts = Box("", self._keep_lines, id="keep")

    def compose(self) -> ComposeResult:
        weighing = Horizontal(Chart(self._keeps), self._choice, id="weighing")
        side = Vertical(self._keeps, weighing, self._facts, id="choosing")
        yield from (self.top_bar, Container(side, self._diff, id="review"), self.key_bar)

    def on_mount(self) -> None:
        self.action_reload()
        self.run_worker(self._keep_loading())

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= SIDE_BY_SIDE, "wide")
        self.set_class(event.size.height >= TALL, "tall")

    def heading(self, width: int) -> Line:
        night = self._keeps.selection and self._keeps.selection.night
        name = phrases.session_name(night.session) if night else ""
        metric = measure_label(night.segment, width // 4) if night else []
        return spread([("Review", Tone.KEY), space(3), (name, Tone.STRONG)], metric, width)

    def labels(self) -> dict[str, str]:
        selection = self._keeps.selection
        idle = ["leave_out"] * (not (selection and selection.groups[1:]))
        if not (selection and selection.night.can_finalize):
            idle += ["step('pull_request')", "step('finalize')", "step('choose_base')"]
        return dict.fromkeys(idle, "") | ({"switch_pane": "keeps"} if self.has_class("reading") else {})

    def _choice_lines(self, width: int) -> list[Line]:
        selection = self._keeps.selection
        return panes.choice_facts(selection, self._steps.measured(selection), width) if selection else []

    def _keep_lines(self, width: int) -> list[Line]:
        return panes.keep_facts(self._keeps.keep, width) if self._keeps.keep else []

    def action_reload(self) -> None:
        self.action_step("reload")

    async def _read(self, onto: str | None) -> None:
        def read() -> Selection:
            session = self._load()
            segments = session.segments if self._segment is None else session.segments[: self._segment + 1]
            return Selection(read_night(session, segments[-1] if segments else session.segment, onto))

        fresh, old = await asyncio.to_thread(read), self._keeps.selection
        self._keeps.selection = replace(old, night=fresh.night) if old else fresh
        self._keeps.when_empty = "Nothing is kept that the base lacks, so there is nothing to review."
        self._keeps.move(0 if old else _TO_THE_END)
        self.call_after_refresh(self._keeps.move, 0)  # Only then is there a size to scroll in.

    def _show(self) -> None:
        keep = self._keeps.keep
        self._facts.border_title = f"Run {keep.run.number}" if keep else ""
        self._keeps.styles.height = (
            max(len(self._keeps.selection.night.keeps) if self._keeps.selection else 0, 1) + 3
        )
        for view in (self._keeps, self._choice, self._facts, *self.query(Chart)):
            view.redraw()
            view.refresh(layout=True)
        hints = (hint(*each) for each in self.hints() if each[0] in ("a", "f", "p", "e"))
        self._choice.border_subtitle = self._choice.styled(joined(hints, space(2)))
        self.redraw_bars()
        self._wanted.set()

    async def _keep_loading(self) -> None:
        """One diff at a time, so that a held key skips those that it passes."""
        shown = None
        while await self._wanted.wait():
            self._wanted.clear()
            selection, keep = self._keeps.selection, self._keeps.keep
            if selection and keep and shown != (shown := (keep, selection.hidden)):
                self._diff.show(await asyncio.to_thread(_diff_page, selection, keep))
                base = one_line(selection.night.base_name, 40) or "the baseline"
                self._diff.border_title = Content(f"The whole diff from {base} to run {keep.run.number}")

    def _choose(self, selection: Selection) -> None:
        self._keeps.selection = selection
        self._show()

    def action_move(self, step: int) -> None:
        """Here and not in the list, or a quick key after it would act on the keep before."""
        if self.focused is self._diff:
            self._diff.scroll_relative(y=step, animate=False, immediate=True)
        else:
            self._keeps.move(step)

    def action_stop_here(self) -> None:
        if self.has_class("reading"):
            self.action_scroll_diff(1)
        elif (selection := self._keeps.selection) and (keep := self._keeps.keep):
            self._choose(replace(selection, upto=keep.run.number))

    def action_leave_out(self) -> None:
        if (selection := self._keeps.selection) and (keep := self._keeps.keep):
            group = next((group for group in selection.groups if keep.step in group.steps), None)
            if group is None:
                self.notify("This keep is in no group that could be left out.")
                return
            runs, without = {step.run for step in group.steps}, set(selection.without)
            self._choose(
                replace(selection, without=without - runs if without & runs else without | {keep.run.number})
            )

    def action_step(self, name: str) -> None:
        async def step() -> None:
            await self._steps.take(name, self._keeps.selection)
            if self._keeps.selection is None:
                self._keeps.when_empty = "The keeps could not be read. Press r to try again."
            self._show()

        if not any(worker.group == "step" and not worker.is_finished for worker in self.workers):
            self.run_worker(step(), group="step")

    def action_open_run(self) -> None:
        if (selection := self._keeps.selection) and (keep := self._keeps.keep) and self.is_active:
            self.app.push_screen(RunScreen(selection.night.session, keep.index, keep.segment))

    def action_switch_pane(self) -> None:
        self.toggle_class("reading")
        self.set_focus(self._diff if self.has_class("reading") else self._keeps, scroll_visible=False)
        self.key_bar.redraw()

    def action_scroll_diff(self, step: int) -> None:
        self._diff.scroll_relative(y=step * max(self._diff.size.height - 1, 1), animate=False)

    def action_jump(self, step: int) -> None:
        self._diff.jump(step)

    def action_back(self) -> None:
        (self.action_switch_pane if self.has_class("reading") else self.action_close)()


def _diff_page(selection: Selection, keep: Keep) -> list[DiffRow]:
    night = selection.night
    why = {"merged": "The base has this keep already.", "conflicts": "This keep conflicts with the base."}
    try:
        if not keep.after:
            raise UserError(
                why.get(keep.absent, "This keep's commit is not here."), "Press enter to open its run."
            )
        return diff_rows(read_diff(night.session.source.log.parent, night.base, keep.after, selection.hidden))
    except UserError as error:
        return [DiffRow([(one_line(str(error)), Tone.MUTED)])]
