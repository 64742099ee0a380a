"""The Scope page."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.ui.wizard.metric import MetricPage
from autoresearch_tui.ui.wizard.page import MUTED, LabelledInput, Menu, Note, Page, described
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase
from autoresearch_tui.workflows.plan.scope import Scope, join_globs, other_globs, split_globs


class CheckList(Menu):
    BINDINGS: ClassVar = [("space", "select")]


class ScopePage(Page):
    PHASE = WizardPhase.SCOPE
    NAME = "scope"
    HEADING = "Which files may the agent change?"
    KEYS: ClassVar[Mapping[str, str]] = {"space": "tick", "tab": "next field"}

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._ticked: dict[str, bool] = {}
        self._menu = CheckList(classes="long")
        self._more, self._off_limits = (
            LabelledInput("More globs", example="such as lib/**/*.c"),
            LabelledInput("Off limits"),
        )
        self._total, self._warning = Note(classes="total"), Note(classes="warning")

    def body(self) -> ComposeResult:
        yield from (self._menu, self._more, self._off_limits, self._total, self._warning)

    async def begin(self) -> None:
        suggested = await self.wizard.work(self.planner.suggested_scope)
        self._ticked = dict.fromkeys(suggested.globs, True)
        self._ticked |= {
            glob: False for glob in other_globs(self.planner.survey.layout) if glob not in self._ticked
        }
        self._off_limits.input.value = join_globs(suggested.off_limits)
        self._menu.offer(list(self._ticked))
        self._menu.focus()
        await self._count()

    def on_input_changed(self) -> None:
        self.run_worker(self._count, exclusive=True, group="count")  # type: ignore[arg-type]

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        event.stop()
        glob = list(self._ticked)[event.option_index]
        self._ticked[glob] = not self._ticked[glob]
        self.on_input_changed()

    async def submit(self) -> None:
        await self.wizard.work(partial(self.planner.set_scope, self._scope()))
        await self.wizard.go_to(MetricPage(self.planner))

    def _scope(self) -> Scope:
        ticked = (glob for glob, is_ticked in self._ticked.items() if is_ticked)
        return Scope((*ticked, *split_globs(self._more.value)), split_globs(self._off_limits.value))

    async def _count(self) -> None:
        scope, layout = self._scope(), self.planner.survey.layout
        width = min(max(map(len, self._ticked), default=0), 50)
        for index, (glob, is_ticked) in enumerate(list(self._ticked.items())):
            try:
                size = counted(
                    len(await asyncio.to_thread(Scope((glob,), scope.off_limits).files, layout)), "file"
                )
            except UserError:
                size = ""
            tick = Content.styled("[x] ", "bold $success") if is_ticked else Content.styled("[ ] ", MUTED)
            row = described(one_line(glob), size + ", everything" * (glob == "."), width)
            self._menu.replace_option_prompt_at_index(index, tick + row)
        try:
            files = await asyncio.to_thread(scope.files, layout)
        except UserError as error:
            self._total.say()
            self._warning.say(str(error))
        else:
            self._total.say(f"{counted(len(files), 'file')} in scope{': ' * bool(files)}{listed(files, 3)}")
            self._warning.say(*scope.warnings(layout))
