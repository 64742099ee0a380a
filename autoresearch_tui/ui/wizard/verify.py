"""The Verify phase's pages: what the worktree lacks, and the dry run."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Log

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.budget import DEFAULT_RUNS
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.ui.wizard.launch import AgentPage
from autoresearch_tui.ui.wizard.page import FactList, LabelledInput, Menu, Note, Page
from autoresearch_tui.workflows.plan import outlook
from autoresearch_tui.workflows.plan.dry_run import DryRunFailed
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase
from autoresearch_tui.workflows.plan.remedies import remedies
from autoresearch_tui.workflows.plan.scope import join_globs, split_globs

_WAYS_BACK = {
    "set-up": "the set-up or the links",
    "check": "the check",
    "metric": "the metric",
    "scope": "the scope",
}


class Output(Log):
    def __init__(self) -> None:
        super().__init__(max_lines=400)
        self.display = False

    def on_resize(self) -> None:
        self.scroll_end(animate=False, x_axis=False)  # The cause of a failure is usually at the end.


class WorktreeFields(Vertical):
    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self._planner = planner
        self._setup = LabelledInput("Set-up", example="a command that prepares each worktree, once")
        self._links = LabelledInput("Links", example="ignored paths to share, such as data")

    def compose(self) -> ComposeResult:
        yield from (self._setup, self._links)

    def load(self) -> None:
        self._setup.input.value, self._links.input.value = (
            self._planner.plan.setup,
            join_globs(self._planner.plan.link),
        )

    def store(self) -> None:
        self._planner.mend(
            replace(self._planner.plan, setup=self._setup.value, link=split_globs(self._links.value))
        )


class WorktreePage(Page):
    PHASE = WizardPhase.VERIFY
    HEADING = "What a private copy of the project needs"
    KEYS: ClassVar[Mapping[str, str]] = {"tab": "next field"}
    NAME = "set-up"
    enter_does = "dry run"

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._fields, self._whole = WorktreeFields(planner), Note(classes="detail")

    def body(self) -> ComposeResult:
        reasons = [each.why for each in self.planner.prerequisites or ()]
        yield Note(
            "\n".join(["Experiments run in git worktrees: copies that hold only committed files.", *reasons])
        )
        yield from (self._fields, self._whole)

    async def begin(self) -> None:
        if not (self.planner.plan.setup or self.planner.plan.link):
            await self.submit()

    def refill(self) -> None:
        self._fields.load()

    def on_input_changed(self) -> None:
        setup = self._fields.query(LabelledInput).first()
        self._whole.say(f"$ {setup.value}" * (len(setup.value) >= setup.input.size.width > 0))

    async def submit(self) -> None:
        self._fields.store()
        await self.wizard.go_to(DryRunPage(self.planner))


class DryRunPage(Page):
    PHASE = WizardPhase.VERIFY
    HEADING = "A dry run on the unchanged code"

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._facts, self._warning, self._failure = (
            FactList(),
            Note(classes="warning"),
            Note(classes="refusal"),
        )
        self._proved, self._output, self._menu = Note(classes="proved"), Output(), Menu(classes="ways")
        self._ways: list[Callable[[], Awaitable[None]]] = []

    def body(self) -> ComposeResult:
        yield from (self._facts, self._proved, self._warning, self._failure, self._output, self._menu)

    async def begin(self) -> None:
        planner = self.planner
        self._failure.say()
        self._menu.offer([])
        self._output.clear()
        self._ways = [self.begin]
        try:
            await self.wizard.work(partial(planner.verify, self.wizard.watcher), "Preparing")
        except UserError as failure:
            await self._lead_back(failure)
            return
        runs, budget = DEFAULT_RUNS[Mode.ASSISTED], planner.settings.measuring_budget
        self._output.display = False
        await self._facts.show(outlook.figures(planner.plan, planner.findings, runs, budget))
        self._proved.say(*(f"✓ {fact}" for fact in outlook.proved(planner.plan, planner.findings)))
        self._warning.say(*outlook.warnings(planner.plan, planner.findings), *planner.findings.notices)
        self._ways, self.enter_does = [lambda: self.wizard.go_to(AgentPage(planner))], "next"

    async def submit(self) -> None:
        await self._ways[self._menu.chosen]()

    async def _lead_back(self, failure: UserError) -> None:
        output, at_fault = (
            (failure.output, failure.at_fault) if isinstance(failure, DryRunFailed) else ("", "")
        )
        self._failure.say(str(failure))
        self._output.clear().write_lines(output.splitlines())
        self._output.display = bool(output)
        offered = await self.wizard.work(partial(remedies, self.planner.survey, self.planner.plan, output))
        ways: dict[str, Callable[[], Awaitable[None]]] = {
            each.label: partial(self._try, each.plan) for each in offered
        }
        for name in sorted(_WAYS_BACK, key=lambda name: name != at_fault):
            ways[f"Change {_WAYS_BACK[name]}"] = partial(self.wizard.back_to, name)
        ways["Run it again"] = self.begin
        self._ways, self.enter_does = list(ways.values()), "choose"
        self._menu.offer(list(ways))
        self._menu.focus()

    async def _try(self, mended: Plan) -> None:
        self.planner.mend(mended)
        await self.begin()
