"""Reads the keeps' diffs once more, since an earlier release or another tool may have kept them unread."""

from dataclasses import replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.guards.suspicious_diff import suspicions_in_diff
from autoresearch_tui.suspicions import flag_text
from autoresearch_tui.workflows.finalize.groups import BranchMove
from autoresearch_tui.workflows.finalize.plan import BranchPlan


def with_flags(plan: BranchPlan, session: Session, files: SessionFiles) -> BranchPlan:
    """A flag that the user has cleared stays cleared."""
    try:
        spec = preflight.read_spec(files, {})
    except UserError as error:
        notice = f"The diffs are not read for signs of a cheat. {error.problem}"
        return replace(plan, notices=[*plan.notices, notice])
    examined = {segment.runs[index].number for segment in session.segments for index in segment.ever_flagged}

    def examine(step: BranchMove) -> BranchMove:
        if step.keep is None or step.run in examined:
            return step
        found = suspicions_in_diff(spec, step.tree_before, step.tree, step.metric or "")
        return replace(step, keep=replace(step.keep, flag=flag_text(found)))

    return replace(
        plan, groups=[replace(each, steps=tuple(map(examine, each.steps))) for each in plan.groups]
    )
