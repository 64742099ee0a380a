"""What the earlier phases have decided, for a terminal with room to spare."""

from textual.content import Content

from autoresearch_tui.text import listed, one_line
from autoresearch_tui.ui.wizard.page import MUTED
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.planner import Phase


def so_far(plan: Plan, phase: Phase) -> Content:
    rows = (
        (Phase.GOAL, "Goal", plan.goal),
        (Phase.SCOPE, "Scope", listed(plan.scope.globs)),
        (Phase.SCOPE, "Off limits", listed(plan.scope.off_limits)),
        (Phase.METRIC, "Metric", plan.measure and plan.measure.metric),
        (Phase.METRIC, "Check", plan.check),
        (Phase.DIRECTION, "Direction", f"{plan.direction} is better"),
    )
    return Content("\n").join(
        Content.assemble((f"{label:<13}", MUTED), one_line(text, 200))
        for decided_in, label, text in rows
        if text and decided_in < phase
    )
