"""`plan --yes`: takes the suggestion in each phase, and says what it took."""

from collections.abc import Callable

from autoresearch_tui.callbacks import Say
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, listed, one_line, tail
from autoresearch_tui.workflows.plan.draft import ask_for_draft
from autoresearch_tui.workflows.plan.dry_run import DryRunFailed, Watcher
from autoresearch_tui.workflows.plan.planner import Planner
from autoresearch_tui.workflows.plan.remedies import remedies
from autoresearch_tui.workflows.plan.suggestions import named, wanted_kind

_MOST_REMEDIES = 4
_BY_HAND = 'Run `plan` in a terminal, or give your own command: `autoresearch-tui new "GOAL" --bench CMD`.'


def suggest(planner: Planner, goal: str, say: Say, *, with_draft: bool = False) -> None:
    """The phases up to the dry run."""

    def tell(label: str, text: str) -> None:
        say(f"{label:<12} {text}")

    planner.set_goal(goal)
    planner.look_around()
    for label, text in planner.survey.findings().items():
        tell(label, text)
    if with_draft:
        say("Asking the agent for a draft…")
        planner.preferences = ask_for_draft(planner, planner.settings)
    planner.set_scope(planner.suggested_scope())
    about = _choose_metric(planner, say)
    planner.set_direction(planner.suggested_direction())
    plan, layout = planner.plan, planner.survey.layout
    tell("Scope", f"{listed(plan.scope.globs, 8)} ({counted(len(plan.scope.files(layout)), 'file')})")
    tell("Off limits", listed(plan.scope.off_limits, 8) or "nothing")
    tell("Metric", f"{about}; {plan.direction} is better" if plan.direction else about)
    tell("Check", plan.check or "none")
    for label, text in (("Set-up", plan.setup), ("Links", listed(plan.link, 8))):
        if text:
            tell(label, text)
    for warning in plan.scope.warnings(layout):
        say(f"Warning: {warning}")


def verify(planner: Planner, say: Say, cancelled: Callable[[], bool]) -> None:
    """The dry run, again after each remedy that needs no consent."""
    for tries_left in reversed(range(_MOST_REMEDIES + 1)):
        try:
            planner.verify(Watcher(lambda step: say(f"{step}…"), cancelled=cancelled))
            return
        except DryRunFailed as failure:
            offered = remedies(planner.survey, planner.plan, failure.output)
            safe = [
                remedy
                for remedy in offered
                if remedy.is_safe and planner.preferences.setup in (None, remedy.plan.setup)
            ]
            if not (safe and tries_left):
                offers = "".join(f"\nIn a terminal, `plan` offers: {remedy.label}." for remedy in offered)
                if planner.plan.setup and failure.at_fault != "set-up":
                    planner.leave_trees()
                    offers += "\nThe worktrees stay, so the next `plan` need not set them up again."
                raise UserError(
                    f"The dry run failed. {failure.problem}\n{tail(failure.output, 25, 4000)}",
                    f"{failure.cure} See --recipe, --scope, --check, --setup and --link. Nothing is saved.{offers}",
                ) from failure
            say(f"{failure.problem}\n{tail(failure.output, 10, 2000)}\nTrying this: {safe[0].label}.")
            planner.mend(safe[0].plan)


def _choose_metric(planner: Planner, say: Say) -> str:
    preferences, goal = planner.preferences, planner.plan.goal
    if preferences.measure:
        planner.set_metric(preferences.measure, planner.suggested_check(preferences.measure))
        return f"the draft's command: {one_line(preferences.measure.body, 300)}"
    ranked = planner.suggested_metrics()
    first = named(ranked, preferences.recipe) if preferences.recipe else ranked[0]
    if not preferences.recipe:
        wanted = wanted_kind(goal)
        if wanted and first.fit < wanted.fit(goal):
            raise UserError(
                f"The goal asks for {wanted.title.lower()}, and no recipe measures that here.", _BY_HAND
            )
        if not first.fit:
            usable = ", ".join(each.recipe.name for each in ranked if not (each.questions or each.lacks))
            if first.recipe.kind.unit != "s":
                raise UserError(
                    "Found nothing to measure for this goal: no benchmark, no tests and no metric that it names.",
                    f"Choose with --recipe ({usable}). {_BY_HAND}" if usable else _BY_HAND,
                )
            say(
                f"The goal names no metric, so this takes the first that applies. --recipe chooses: {usable}."
            )
    if unanswered := [question for question in first.questions.values() if not question.default]:
        raise UserError(f"{first.recipe.kind.title} needs an answer: {unanswered[0].ask.lower()}.", _BY_HAND)
    planner.take(first, {})
    return f"{first.recipe.kind.title}, {first.about} [{first.recipe.name}]"
