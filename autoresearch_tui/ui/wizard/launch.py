"""The Launch phase's pages: the agent, and how to start."""

import re
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from autoresearch_tui.agents.choice import ADAPTERS
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.budget import DEFAULT_MINUTES, DEFAULT_RUNS, NIGHT_HOURS
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.optimise import Optimise, Options
from autoresearch_tui.metric import format_duration
from autoresearch_tui.system.bubblewrap import can_sandbox, require_sandbox
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.ui.wizard.page import FactList, LabelledInput, Menu, Note, Page, Planned, described
from autoresearch_tui.workflows.plan import outlook
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase

_COMMAND, _LATER = "A command of my own", "Choose later"
_BOUNDED, _NIGHT, _UNBOUNDED, _SAVE = "Start", "Start a night", "Start, unbounded", "Save only"


class AgentPage(Page):
    PHASE = WizardPhase.LAUNCH
    HEADING = "Which agent makes the changes?"
    KEYS: ClassVar[Mapping[str, str]] = {"↑↓": "choose"}
    BINDINGS: ClassVar = [("up", "move(-1)"), ("down", "move(1)")]

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._names: list[str] = []
        self._menu = Menu()
        self._command = LabelledInput(
            "Command", planner.settings.agent_cmd or "", "gets the prompt on stdin, and edits files"
        )
        self._command.display = False

    def body(self) -> ComposeResult:
        yield from (self._menu, self._command)
        if not self.planner.survey.agents:
            yield Note(f"No coding agent is on the PATH. These work: {', '.join(ADAPTERS)}.")

    async def begin(self) -> None:
        planner, given = self.planner, self.planner.settings
        can_tune = await self.wizard.work(planner.can_tune)
        about = {
            **({"tuner": "built in: tries the values marked `tune:`, without a model"} if can_tune else {}),
            **{name: f"{ADAPTERS[name].title}, on your account" for name in planner.survey.agents},
            **({given.agent: "as you asked"} if given.agent else {}),
            _COMMAND: "any program",
            _LATER: "only save the session",
        }
        self._names = list(about)
        wanted = (
            _COMMAND if given.agent_cmd else given.agent or (_LATER if len(about) == 2 else self._names[0])
        )
        self._menu.offer(
            [described(name, text, len(_COMMAND)) for name, text in about.items()], self._names.index(wanted)
        )

    def refill(self) -> None:
        if self._names:
            self.call_later(self.on_option_list_option_highlighted)

    def on_option_list_option_highlighted(self) -> None:
        """The command can be typed at once, while the arrows still move in the menu."""
        self._command.display = is_command = self._names[self._menu.chosen] == _COMMAND
        self.screen.set_focus(self._command.input if is_command else self._menu)

    def action_move(self, step: int) -> None:
        self._menu.highlighted = (self._menu.chosen + step) % len(self._names)

    async def submit(self) -> None:
        name, planner = self._names[self._menu.chosen], self.planner
        if name == _COMMAND and not self._command.value:
            raise UserError("The command is empty.", "Type one, or choose another agent.")
        chosen = {_COMMAND: {"agent_cmd": self._command.value}, _LATER: {}}.get(name, {"agent": name})
        others = planner.settings.model_dump(exclude_unset=True, exclude={"agent", "agent_cmd"})
        planner.settings = Settings().overridden(**others, **chosen)
        await self.wizard.go_to(LaunchPage(planner))


class LaunchPage(Page):
    PHASE = WizardPhase.LAUNCH
    HEADING = "Ready"
    KEYS: ClassVar[Mapping[str, str]] = {"↑↓": "choose", "tab": "next field"}
    BINDINGS: ClassVar = [("ctrl+s", "toggle_sandbox")]
    enter_does = "go"

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        self._agent = planner.settings.agent or planner.settings.agent_cmd
        about = {
            _BOUNDED: "until the experiments or the minutes below are used up",
            _NIGHT: "for the hours below, changing course on a stall",
            _UNBOUNDED: "until you stop it",
            _SAVE: "start later with: autoresearch-tui start",
        }
        self._ways = list(about) if self._agent else [_SAVE]
        self._menu = Menu([described(way, about[way], len(_UNBOUNDED)) for way in self._ways])
        self._runs = LabelledInput("Experiments", str(DEFAULT_RUNS[Mode.ASSISTED]))
        self._minutes = LabelledInput("Minutes", f"{DEFAULT_MINUTES[Mode.ASSISTED]:g}")
        self._hours = LabelledInput("Hours", str(NIGHT_HOURS))
        self._estimate = Note()
        self._sandbox = Note()

    def body(self) -> ComposeResult:
        plan, survey = self.planner.plan, self.planner.survey
        size = counted(len(plan.scope.files(survey.layout)), "file")
        yield FactList(
            {
                "Goal": one_line(plan.goal, 120),
                "Scope": f"{size}: {one_line(listed(plan.scope.globs), 100)}",
                "Baseline": outlook.baseline(plan, self.planner.findings),
                "Check": one_line(plan.check, 120) or "none",
                "Agent": one_line(self._agent or "none yet", 120),
            }
        )
        yield from (self._menu, self._runs, self._minutes, self._hours, self._estimate, self._sandbox)

    async def begin(self) -> None:
        if await self.wizard.work(can_sandbox):
            self._tell_of_sandbox()

    def action_toggle_sandbox(self) -> None:
        planner = self.planner
        try:
            require_sandbox()
        except UserError as error:
            self._sandbox.say(error.problem, error.cure)
            return
        planner.settings = planner.settings.overridden(sandbox=not planner.settings.sandbox)
        self._tell_of_sandbox()

    def _tell_of_sandbox(self) -> None:
        self._sandbox.say(
            "Sandbox on: writes stay in the worktrees; measured code has no network."
            if self.planner.settings.sandbox
            else "Sandbox off: ctrl+s confines the agent, the check and the benchmark."
        )

    def on_option_list_option_highlighted(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self._runs.display = self._minutes.display = is_bounded = self._ways[self._menu.chosen] == _BOUNDED
        self._hours.display = self._ways[self._menu.chosen] == _NIGHT
        try:
            runs = self._budget().runs if is_bounded else None
        except UserError:
            runs = None
        seconds = outlook.measuring_seconds(
            self.planner.findings, runs or 0, self.planner.settings.measuring_budget
        )
        self._estimate.say(
            f"About {format_duration(seconds)} of measuring, plus the agent's time." * bool(runs)
        )

    async def submit(self) -> None:
        way = self._ways[self._menu.chosen]
        options = None
        if way == _UNBOUNDED:
            options = Options(overrides={"unbounded": True}, allow_dirty=True)
        elif way != _SAVE:
            options = self._night() if way == _NIGHT else self._budget()
        self.wizard.finish(await self.wizard.work(partial(self._save, options), "Saving"))

    def _budget(self) -> Options:
        """The Context page has said which files are not committed, and the dry run went without them too."""
        runs, minutes = self._runs.value, self._minutes.value
        if not all(text.isdecimal() and len(text) < 8 and int(text) for text in (runs, minutes)):
            raise UserError("Experiments and minutes are whole numbers, from 1 up.")
        return Options(runs=int(runs), minutes=int(minutes), allow_dirty=True)

    def _night(self) -> Options:
        hours = self._hours.value
        if not (re.fullmatch(r"\d{0,4}\.?\d{1,4}", hours) and float(hours)):
            raise UserError("Hours are a number above 0, such as 8 or 7.5.")
        return Options(hours=float(hours), allow_dirty=True)

    def _save(self, options: Options | None) -> Planned:
        branch, notices = self.planner.save(to_start=options is not None)
        self.planner.close()
        return Planned(branch, notices, Optimise.prepare(self.planner.files, options) if options else None)
