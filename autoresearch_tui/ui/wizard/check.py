"""The correctness check, which ends the Metric phase, and the Direction page."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.wizard.page import LabelledInput, Menu, Note, Page, described
from autoresearch_tui.ui.wizard.verify import WorktreePage
from autoresearch_tui.workflows.plan.plan import Measure
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase
from autoresearch_tui.workflows.plan.scope import Scope

_SUCH_AS = {
    Direction.LOWER: "as with time, size, errors or loss",
    Direction.HIGHER: "as with throughput, coverage or a score",
}


class CheckPage(Page):
    PHASE = WizardPhase.METRIC
    HEADING = "Which command says that nothing broke?"
    NAME = "check"

    def __init__(self, planner: Planner, measure: Measure, scope: Scope | None = None) -> None:
        super().__init__(planner)
        self._measure, self._scope = measure, scope
        self._check = LabelledInput(
            "", planner.suggested_check(measure), "such as make test; empty for no check"
        )

    def body(self) -> ComposeResult:
        yield self._check
        yield Note("A change that fails it is never kept, however much it improves the number.")
        toolchain = self.planner.survey.toolchain(None)
        if not (toolchain and toolchain.runner):
            yield Note(
                "No tests were found. If you have a command that checks the results, type it.", "warning"
            )

    async def submit(self) -> None:
        await self.wizard.work(
            partial(self.planner.set_metric, self._measure, self._check.value, self._scope)
        )
        await self.wizard.go_to(DirectionPage(self.planner))


class DirectionPage(Page):
    PHASE = WizardPhase.DIRECTION
    KEYS: ClassVar[Mapping[str, str]] = {"↑↓": "choose"}

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        measure = planner.plan.measure
        self.HEADING = f"Which way is better for {(measure and measure.metric) or 'this number'}?"
        rows = [described(f"{way.title()} is better", _SUCH_AS[way], 16) for way in Direction]
        self._menu = Menu(rows, list(Direction).index(planner.suggested_direction()))

    def body(self) -> ComposeResult:
        yield self._menu

    async def submit(self) -> None:
        self.planner.set_direction(list(Direction)[self._menu.chosen])
        await self.wizard.go_to(WorktreePage(self.planner))
