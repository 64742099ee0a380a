"""The Goal and Context pages."""

import os
from collections.abc import Awaitable, Callable
from functools import partial

from textual.app import ComposeResult

from autoresearch_tui.agents.choice import has_writer
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import folders_up_to_repository
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.ui.wizard.page import FactList, LabelledInput, Menu, Note, Page, described
from autoresearch_tui.ui.wizard.scope import ScopePage
from autoresearch_tui.workflows.plan.draft import ask_for_draft
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase
from autoresearch_tui.workflows.plan.survey import files_to_commit, make_first_commit

_EXAMPLES = """\
For example:
  make the tests faster          use less memory
  fix the lint errors            raise the test coverage
  shrink the bundle              make the docs easier to read"""
_HOW_IT_WORKS = (
    "An agent will try one change at a time, in a private copy of the project. A change is kept, on a branch of "
    "its own, only if it improves a number and passes your tests. Next we choose the files and the number."
)


def first_page(planner: Planner, goal: str) -> Page:
    """No goal is asked for where it would lead nowhere. The Context page can commit what files there are."""
    project = planner.files.project
    has_git = os.path.lexists(folders_up_to_repository(project)[-1] / ".git")
    return (GoalPage if has_git or files_to_commit(project) else GitPage)(planner, goal)


class GitPage(Page):
    PHASE = WizardPhase.GOAL
    HEADING = "A project in git comes first"
    enter_does = "look again"

    def __init__(self, planner: Planner, goal: str) -> None:
        super().__init__(planner)
        self._goal = goal

    def body(self) -> ComposeResult:
        yield Note(
            f"Each experiment is a commit, and {self.planner.files.project} is not in a git repository."
        )
        yield Note(
            "Open your project's folder instead, or put its files here, run `git init` and commit them. "
            "`autoresearch-tui demo` needs no project."
        )

    async def submit(self) -> None:
        if isinstance(page := first_page(self.planner, self._goal), GitPage):
            raise UserError("There is still no git repository here.")
        await self.wizard.go_to(page)


class GoalPage(Page):
    PHASE = WizardPhase.GOAL
    HEADING = "What do you want to improve?"

    def __init__(self, planner: Planner, goal: str) -> None:
        super().__init__(planner)
        self._goal = LabelledInput("", one_line(goal, 2000), "Say it in plain words")

    def body(self) -> ComposeResult:
        yield self._goal
        yield Note(_EXAMPLES)
        yield Note(_HOW_IT_WORKS)

    async def submit(self) -> None:
        self.planner.set_goal(self._goal.value)
        await self.wizard.go_to(ContextPage(self.planner))


class ContextPage(Page):
    PHASE = WizardPhase.CONTEXT
    HEADING = "What is in this project"

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._facts, self._warning, self._menu = FactList(), Note(classes="warning"), Menu()
        self._ways: list[Callable[[], Awaitable[None]]] = [self.begin]

    def body(self) -> ComposeResult:
        yield from (self._facts, self._warning, self._menu)

    async def begin(self) -> None:
        planner, project = self.planner, self.planner.files.project
        try:
            await self.wizard.work(planner.look_around)
        except UserError:
            if not (count := await self.wizard.work(partial(files_to_commit, project))):
                self.enter_does = "look again"
                raise
            self._warning.say(f"{project} has no git history, and experiments need a commit to start from.")
            self._menu.offer(
                [f"Make a git repository here, and commit its files (about {counted(count, 'file')})"]
            )
            self._ways, self.enter_does = [self._commit], "commit"
        else:
            await self._facts.show({"Project": str(project), **planner.survey.findings()})
            uncommitted = planner.survey.uncommitted
            self._warning.say(
                f"Not committed, so not measured: {listed(uncommitted)}." if uncommitted else ""
            )
            drafters = self._drafters()
            asking = [
                described(f"Ask {name} for a draft", "it sees the goal and the files' names")
                for name in drafters
            ]
            self._menu.offer(["Go on with the suggestions", *asking] if asking else [])
            self._ways = [self._go_on, *(partial(self._draft, *drafter) for drafter in drafters.items())]
            self.enter_does = "next"
        self._menu.focus()

    async def submit(self) -> None:
        await self._ways[self._menu.chosen]()

    def _drafters(self) -> dict[str, Settings]:
        given = self.planner.settings
        if given.agent or given.agent_cmd:
            return {given.agent or "your agent": given} if has_writer(given) else {}
        return {name: given.overridden(agent=name) for name in self.planner.survey.agents}

    async def _commit(self) -> None:
        await self.wizard.work(partial(make_first_commit, self.planner.files.project), "Committing")
        await self.begin()

    async def _go_on(self) -> None:
        self.planner.preferences = self.planner.asked_for
        await self.wizard.go_to(ScopePage(self.planner))

    async def _draft(self, name: str, settings: Settings) -> None:
        ask = partial(ask_for_draft, self.planner, settings, self.wizard.watcher.cancelled)
        self.planner.preferences = await self.wizard.work(ask, f"Asking {name}")
        await self.wizard.go_to(ScopePage(self.planner))
