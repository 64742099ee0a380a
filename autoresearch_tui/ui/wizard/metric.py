"""The pages of the Metric phase: the suggestions, the user's own command, the check and the direction."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.ui.wizard.page import MUTED, LabelledInput, Menu, Note, Page, described, plain
from autoresearch_tui.ui.wizard.verify import Output, WorktreeFields, WorktreePage
from autoresearch_tui.workflows.plan.dry_run import DryRunFailed
from autoresearch_tui.workflows.plan.numbers import Pick
from autoresearch_tui.workflows.plan.plan import Measure
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase
from autoresearch_tui.workflows.plan.remedies import remedies
from autoresearch_tui.workflows.plan.scope import Scope
from autoresearch_tui.workflows.plan.suggestions import Suggestion

_TITLE_WIDTH = 21
_BEST_FITS = 3
_SUCH_AS = {
    Direction.LOWER: "as with time, size, errors or loss",
    Direction.HIGHER: "as with throughput, coverage or a score",
}


class MetricPage(Page):
    PHASE = WizardPhase.METRIC
    NAME = "metric"
    HEADING = "Which number says that it got better?"
    KEYS: ClassVar[Mapping[str, str]] = {"↑↓": "choose"}

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._choices: list[Suggestion | Measure | None] = []
        """A suggestion, the draft's command, or None for the user's own."""
        self._menu, self._detail = Menu(classes="long"), Note(classes="detail")

    def body(self) -> ComposeResult:
        yield from (self._menu, self._detail)

    async def begin(self) -> None:
        ranked = await self.wizard.work(self.planner.suggested_metrics)
        preferences = self.planner.preferences
        fitting = sum(each.fit > 0 or each.recipe.name == preferences.recipe for each in ranked)
        leading = min(fitting, _BEST_FITS) or sum(each.recipe.kind.unit == "s" for each in ranked[:1])
        self._choices = [
            *([preferences.measure] if preferences.measure else []),
            *ranked[:leading],
            None,
            *ranked[leading:],
        ]
        self._menu.offer([_row(choice) for choice in self._choices])
        self._menu.focus()

    def on_option_list_option_highlighted(self) -> None:
        choice = self._choices[self._menu.chosen]
        if choice is None:
            self._detail.say("Type any command. We run it once, and you pick the number from what it prints.")
        elif isinstance(choice, Measure):
            self._detail.say(choice.body)
        else:
            moved = f"The scope becomes {listed(choice.scope.globs)}." * (
                choice.scope != self.planner.plan.scope
            )
            kind = choice.recipe.kind
            self._detail.say(
                f"{kind.title}, {choice.about}. {kind.direction.title()} is better.", choice.lacks or moved
            )

    async def submit(self) -> None:
        choice, planner = self._choices[self._menu.chosen], self.planner
        if choice is None:
            await self.wizard.go_to(CommandPage(planner))
        elif isinstance(choice, Measure):
            await self.wizard.go_to(CheckPage(planner, choice))
        elif choice.questions:
            await self.wizard.go_to(QuestionsPage(planner, choice))
        else:
            await self.wizard.go_to(CheckPage(planner, choice.measure(planner.survey, {}), choice.scope))


def _row(choice: Suggestion | Measure | None) -> Content:
    if choice is None:
        return described("A command of my own", "pick the number from its output", _TITLE_WIDTH)
    if isinstance(choice, Measure):
        return described("The agent's draft", one_line(choice.body), _TITLE_WIDTH)
    return described(choice.recipe.kind.title, one_line(choice.about), _TITLE_WIDTH)


class QuestionsPage(Page):
    PHASE = WizardPhase.METRIC
    KEYS: ClassVar[Mapping[str, str]] = {"tab": "next field"}

    def __init__(self, planner: Planner, suggestion: Suggestion) -> None:
        super().__init__(planner)
        self.HEADING, self._suggestion = f"{suggestion.recipe.kind.title}, {suggestion.about}", suggestion
        self._fields = {
            name: LabelledInput("", question.example * question.default, f"such as {question.example}")
            for name, question in sorted(suggestion.questions.items(), key=lambda item: item[1].default)
        }

    def body(self) -> ComposeResult:
        for name, field in self._fields.items():
            yield Note(f"{self._suggestion.questions[name].ask}:", classes="question")
            yield field

    async def submit(self) -> None:
        answers = {name: field.value for name, field in self._fields.items()}
        measure = self._suggestion.measure(self.planner.survey, answers)
        await self.wizard.go_to(CheckPage(self.planner, measure, self._suggestion.scope))


class CommandPage(Page):
    PHASE = WizardPhase.METRIC
    HEADING = "Which command does the work to be measured?"
    KEYS: ClassVar[Mapping[str, str]] = {"tab": "next field"}
    enter_does = "run it"

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._command = LabelledInput("Command", example="such as python3 main.py sample.txt")
        self._worktree, self._output = WorktreeFields(planner), Output()

    def body(self) -> ComposeResult:
        yield from (self._command, self._worktree, self._output)

    async def begin(self) -> None:
        await self.wizard.work(partial(self.planner.provide, None))
        self._worktree.load()

    async def submit(self) -> None:
        planner = self.planner
        self._worktree.store()
        self._output.clear()
        try:
            run = partial(planner.try_command, self._command.value, self.wizard.watcher)
            picks = await self.wizard.work(run, "Preparing")
        except DryRunFailed as failure:
            offered = await self.wizard.work(partial(remedies, planner.survey, planner.plan, failure.output))
            if not offered:
                raise
            planner.mend(offered[0].plan)
            self._worktree.load()
            raise UserError(failure.problem, f"Enter tries again with this: {offered[0].label}.") from failure
        await self.wizard.go_to(NumberPage(planner, picks))


class NumberPage(Page):
    PHASE = WizardPhase.METRIC
    HEADING = "Which of these is the number to improve?"
    KEYS: ClassVar[Mapping[str, str]] = {"↑↓": "choose"}

    def __init__(self, planner: Planner, picks: list[Pick]) -> None:
        super().__init__(planner)
        self._picks = picks
        self._menu = Menu([_in_its_line(pick) for pick in picks], classes="long")

    def body(self) -> ComposeResult:
        yield self._menu

    async def submit(self) -> None:
        await self.wizard.go_to(CheckPage(self.planner, self._picks[self._menu.chosen].measure))


def _in_its_line(pick: Pick) -> Content:
    if not pick.number:
        return plain(pick.before)
    before = pick.before if len(pick.before) <= 44 else f"…{pick.before[-43:]}"
    return Content.assemble((before, MUTED), (pick.number, "bold underline $primary"), (pick.after, MUTED))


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
        suggested = planner.suggested_direction()
        self._menu = Menu(rows, list(Direction).index(suggested) if suggested else None)

    def body(self) -> ComposeResult:
        yield self._menu

    async def submit(self) -> None:
        if self._menu.highlighted is None:
            raise UserError("Its name does not tell which way is better.", "Choose with ↑ or ↓.")
        self.planner.set_direction(list(Direction)[self._menu.chosen])
        await self.wizard.go_to(WorktreePage(self.planner))
