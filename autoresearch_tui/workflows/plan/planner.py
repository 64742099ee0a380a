"""The seven phases in order. Each method checks one phase: it raises UserError, or lets the plan on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

from autoresearch_tui.agents.choice import choose_agent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.contract.commands import destructive
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop.guards.trust import trust
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import one_line, printable
from autoresearch_tui.workflows.new import check_no_session
from autoresearch_tui.workflows.plan import numbers
from autoresearch_tui.workflows.plan.catalogue import Recipe
from autoresearch_tui.workflows.plan.dry_run import DryRun, DryRunFailed, Findings, Watcher, tidy_up
from autoresearch_tui.workflows.plan.languages.base import Prerequisite
from autoresearch_tui.workflows.plan.numbers import TimesATool
from autoresearch_tui.workflows.plan.plan import Measure, Plan, whole_script
from autoresearch_tui.workflows.plan.remedies import FlakyTest, prerequisites_for, provided, with_retries
from autoresearch_tui.workflows.plan.scope import Scope, suggest_scope
from autoresearch_tui.workflows.plan.suggestions import Suggestion, named, preambles, suggest_metrics
from autoresearch_tui.workflows.plan.survey import ProjectSurvey, survey

_WRITES_INTO = {
    ".venv": r"\bpip[\d.]* install|\bvenv\b|\buv sync",
    "node_modules": r"\b(?:npm|pnpm|yarn) (?:ci|i|install|add)\b",
}


class WizardPhase(IntEnum):
    GOAL = 1
    CONTEXT = 2
    SCOPE = 3
    METRIC = 4
    DIRECTION = 5
    VERIFY = 6
    LAUNCH = 7


@dataclass(frozen=True)
class Preferences:
    """From the command line or an agent's draft. They replace suggestions, and pass the same checks."""

    recipe: str | None = None
    measure: Measure | None = None
    scope: tuple[str, ...] = ()
    off_limits: tuple[str, ...] = ()
    check: str | None = None
    direction: Direction | None = None
    setup: str | None = None
    link: tuple[str, ...] = ()


class Planner:
    survey: ProjectSurvey
    findings: Findings

    def __init__(
        self, files: SessionFiles, settings: Settings | None = None, preferences: Preferences | None = None
    ) -> None:
        self.files = files
        self.settings = settings or Settings()
        self.asked_for = self.preferences = preferences or Preferences()
        """A draft adds to the preferences."""
        self.plan = Plan()
        self.phase = WizardPhase.GOAL
        """The first whose check has not been passed."""
        self.prerequisites: list[Prerequisite] | None = None
        self._has_run = self._is_saved = False

    def set_goal(self, goal: str) -> None:
        self._enter(WizardPhase.GOAL)
        if not re.search(r"\w", goal := printable(goal).strip()):
            raise UserError("The goal is empty.", 'Say what to improve, as in "make the tests faster".')
        self._pass(goal=goal)

    def look_around(self) -> None:
        self._enter(WizardPhase.CONTEXT)
        check_no_session(self.files)
        self.survey = survey(self.files)
        self._pass()

    def suggested_scope(self) -> Scope:
        layout, preferences = self.survey.layout, self.preferences
        scope = suggest_scope(layout, "source")
        if not preferences.measure and (ranked := suggest_metrics(self.survey, self.plan.goal, scope)):
            first = named(ranked, preferences.recipe) if preferences.recipe else ranked[0]
            scope = first.scope if first.fit or preferences.recipe else scope
        globs = preferences.scope or scope.globs or (".",)
        return Scope(globs, tuple(dict.fromkeys((*scope.off_limits, *preferences.off_limits))))

    def set_scope(self, scope: Scope) -> None:
        self._enter(WizardPhase.SCOPE)
        self._check_scope(scope)
        self._pass(scope=scope)

    def suggested_metrics(self) -> list[Suggestion]:
        ranked = suggest_metrics(self.survey, self.plan.goal, self.plan.scope)
        return sorted(ranked, key=lambda each: each.recipe.name != self.preferences.recipe)

    def suggested_check(self, measure: Measure) -> str:
        recipe = measure.recipe
        if self.preferences.check is not None:
            return self.preferences.check
        if recipe and recipe.kind.edits == "prose":
            return ""
        return self.survey.check(recipe.language if recipe else None)

    def try_command(self, command: str, watcher: Watcher) -> list[numbers.Pick]:
        """Runs the user's own command once in a worktree, and offers the numbers that it prints."""
        self._enter(WizardPhase.METRIC)
        self._check_command("command", command)
        if not command.strip():
            raise UserError("The command is empty.", "Type one that does the work to be measured.")
        first = preambles(self.survey)
        measure = Measure(whole_script(command, first), "")
        self.provide(None)
        trial = self._new_run(replace(self.plan, measure=measure, check=""), watcher)
        done = trial.output_of("\n".join([*first, command]))
        if done.timed_out or numbers.has_failed(done.output, done.exit_code):
            how = "timed out" if done.timed_out else f"failed with exit code {done.exit_code}"
            raise DryRunFailed(
                f"The command {how}.",
                "It runs in a worktree with only committed files.",
                done.output,
                "metric",
            )
        return numbers.picks(command, done.output, done.exit_code, first)

    def set_metric(self, measure: Measure, check: str, scope: Scope | None = None) -> None:
        """`scope` is for a metric that other files move than those chosen, as tests do coverage."""
        self._enter(WizardPhase.METRIC)
        self._check_scope(scope or self.plan.scope)
        self._check_command("metric's command", measure.script)
        self._check_command("check", check)
        self.provide(measure.recipe)
        self._pass(measure=measure, check=check.strip(), scope=scope or self.plan.scope)

    def take(self, suggestion: Suggestion, answers: Mapping[str, str]) -> None:
        measure = suggestion.measure(self.survey, answers)
        self.set_metric(measure, self.suggested_check(measure), suggestion.scope)

    def suggested_direction(self) -> Direction | None:
        measure = self.plan.measure
        return self.preferences.direction or (measure.direction if measure else None)

    def set_direction(self, direction: Direction | None) -> None:
        """None leaves it to what the dry run prints."""
        self._enter(WizardPhase.DIRECTION)
        self._pass(direction=direction)

    def mend(self, plan: Plan) -> None:
        """Takes the plan with another set-up, other links or a remedy, which then needs a dry run."""
        plan.settings(self.settings)
        self.plan, self.phase = plan, min(self.phase, WizardPhase.VERIFY)

    def verify(self, watcher: Watcher) -> None:
        self._enter(WizardPhase.VERIFY)
        while True:  # Each round mends something new, so they come to an end.
            try:
                self.findings = self._dry_run(watcher)
                break
            except FlakyTest as flaky:
                self.plan = with_retries(self.plan, flaky.output)
        assert self.plan.measure is not None
        if not (direction := self.plan.direction or self.findings.direction):
            raise UserError(
                f"Nothing tells whether a lower or a higher {one_line(self.findings.metric, 60)} is better.",
                "Pass --direction lower or --direction higher. Nothing is saved.",
            )
        self._pass(measure=replace(self.plan.measure, metric=self.findings.metric), direction=direction)

    def can_tune(self) -> bool:
        try:
            Tuner.check(self.files.project, self.plan.scope.files(self.survey.layout))
        except UserError:
            return False
        return True

    def save(self, *, to_start: bool = False) -> tuple[str, list[str]]:
        """Returns the branch and notices."""
        self._enter(WizardPhase.LAUNCH)
        self._check_command("agent's command", self.settings.agent_cmd or "")
        if to_start and isinstance(choose_agent(self.settings), Tuner):
            Tuner.check(self.files.project, self.plan.scope.files(self.survey.layout))
        written = self.plan.write(self.files, self.settings, for_real=True)
        trust(read_spec(self.files, {}))
        self._is_saved = True
        return written

    def leave_trees(self) -> None:
        """The next dry run takes them over, as it does after a kill."""
        self._has_run = False

    def close(self) -> None:
        """A saved session inherits the worktrees, set up. Otherwise they are removed."""
        if self._has_run:
            tidy_up(self.files, keep_trees=self._is_saved)
            self._has_run = False

    def _dry_run(self, watcher: Watcher) -> Findings:
        try:
            return self._new_run(self.plan, watcher).run()
        except TimesATool as found:
            watcher.on_step("It prints a benchmark tool's results. Measuring those, and not its duration")
            self.plan = replace(self.plan, measure=found.instead, direction=found.instead.direction)
            return self._new_run(self.plan, watcher).run()

    def _enter(self, phase: WizardPhase) -> None:
        """Going back to a phase reopens the checks of all that follow."""
        if self.phase < phase:
            raise UserError(
                f"The {self.phase.name.title()} phase comes before {phase.name.title()}.", "Finish it first."
            )
        self.phase = phase

    def _pass(self, **decided: object) -> None:
        self.plan = replace(self.plan, **decided)  # type: ignore[arg-type]
        self.phase = WizardPhase(self.phase + 1)

    def _check_scope(self, scope: Scope) -> None:
        if not scope.files(self.survey.layout):
            raise UserError(
                "The scope matches no committed file that is not off limits.", "Choose the files to change."
            )

    def _check_command(self, label: str, command: str) -> None:
        if why := destructive(command, self.files.project):
            raise UserError(f"The {label} is refused: {why}")
        self.settings.overridden(check=command)

    def provide(self, recipe: Recipe | None) -> None:
        """A set-up that the user has mended stays, as long as the needs are the same."""
        needed = prerequisites_for(self.survey, recipe)
        if needed != self.prerequisites:
            self.prerequisites, preferences = needed, self.preferences
            if preferences.setup is not None:
                needed = [each for each in needed if each.link and each.link not in _WRITES_INTO]
            plan = provided(self.plan, needed)
            link = tuple(dict.fromkeys((*plan.link, *preferences.link)))
            self.plan = replace(
                plan, setup=plan.setup if preferences.setup is None else preferences.setup, link=link
            )

    def _new_run(self, plan: Plan, watcher: Watcher) -> DryRun:
        for link in plan.settings(self.settings).link:
            if link in _WRITES_INTO and re.search(_WRITES_INTO[link], plan.setup):
                raise UserError(
                    f"The set-up `{one_line(plan.setup, 60)}` would install into your own {link}, which is linked.",
                    "Remove the link or the set-up.",
                )
        self._has_run = True
        return DryRun(self.files, plan, self.settings, watcher)
