"""What the earlier phases have decided, for a terminal with room to spare."""

from textual.content import Content

from autoresearch_tui.text import listed, one_line
from autoresearch_tui.ui.wizard.page import MUTED
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.planner import WizardPhase


def so_far(plan: Plan, phase: WizardPhase) -> Content:
    rows = (
        (WizardPhase.GOAL, "Goal", plan.goal),
        (WizardPhase.SCOPE, "Scope", listed(plan.scope.globs)),
        (WizardPhase.SCOPE, "Off limits", listed(plan.scope.off_limits)),
        (WizardPhase.METRIC, "Metric", plan.measure and plan.measure.metric),
        (WizardPhase.METRIC, "Check", plan.check),
        (WizardPhase.DIRECTION, "Direction", f"{plan.direction} is better"),
    )
    return Content("\n").join(
        Content.assemble((f"{label:<13}", MUTED), one_line(text, 200))
        for decided_in, label, text in rows
        if text and decided_in < phase
    )
