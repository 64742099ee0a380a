"""Finds out which groups can stand alone, and what each one gains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.workflows.finalize.groups import Group, in_order, join

_UNGUARDED = (
    "No guard saw the commits from outside the loop. If they change the benchmark, this is no true gain."
)


class Cheat(str):
    """Why a gain is not real."""


class Changed(Cheat):
    """How the answers differ."""


class Evaluator(Protocol):
    """Tries out the base with some of the groups applied."""

    metric: str | None
    direction: Direction

    def failure(self, groups: Sequence[Group]) -> str | None:
        """Why the check, the benchmark, a guardrail or the holdout fails, if one does."""

    def gain(self, before: Sequence[Group], after: Sequence[Group]) -> Audit | str:
        """A fresh measurement, or why there is none."""


@dataclass(frozen=True, slots=True)
class GroupResult:
    group: Group
    works: bool | None = None
    """Whether this group passes alone. None if nothing was run."""
    alone: Audit | None = None
    with_the_rest: Audit | None = None
    """The rest against the rest with this group. Measured only where it gains nothing alone."""
    drop: bool = False
    remark: str = ""
    answers_differ: bool = False


def join_dependent(groups: Sequence[Group], evaluator: Evaluator) -> list[Group]:
    """Joins each group that fails alone to those it needs. All of them together must work."""
    joined = list(groups)
    while len(joined) > 1:
        failures = ((group, why) for group in joined if (why := evaluator.failure([group])))
        if (failed := next(failures, None)) is None:
            break
        group, why = failed
        needed = _needed_by(group, [other for other in joined if other is not group], evaluator)
        reason = f'Joined, because "{group.subject}" cannot stand without "{join(needed).subject}". {why}'
        rest = [other for other in joined if other is not group and other not in needed]
        joined = in_order([*rest, join([group, *needed], reason)])
    return joined


def _needed_by(group: Group, others: list[Group], evaluator: Evaluator) -> list[Group]:
    for other in others:
        if not evaluator.failure([group, other]):
            return [other]
    # The latest first, since a change mostly leans on earlier ones.
    for other in reversed(others):
        fewer = [each for each in others if each is not other]
        if not evaluator.failure([group, *fewer]):
            return _needed_by(group, fewer, evaluator)
    return others


def evaluate(groups: Sequence[Group], evaluator: Evaluator) -> list[GroupResult]:
    findings = []
    # A flagged group leaves the whole at once. Two that can stand in for each other must not both go.
    whole = list(groups)
    for group in groups:
        findings.append(finding := _evaluate(group, whole, evaluator))
        if finding.drop:
            whole.remove(group)
    return findings


def _evaluate(group: Group, whole: list[Group], evaluator: Evaluator) -> GroupResult:
    alone = evaluator.gain([], [group])
    if isinstance(alone, Cheat):
        return _dropped(GroupResult(group, True), alone)
    if isinstance(alone, str):
        return GroupResult(group, True, remark=f"Its gain could not be measured against the base. {alone}")
    finding = GroupResult(group, True, alone)
    if _shows_gain(alone, evaluator.direction):
        unguarded = any(step.keep is None for step in group.steps)
        return replace(finding, remark=_UNGUARDED) if unguarded else finding
    if any(step.keep is None or step.metric != evaluator.metric for step in group.steps):
        return replace(finding, remark="No gain alone, but not all of it was kept for this metric.")
    rest = [other for other in whole if other is not group]
    if not rest:
        return replace(finding, drop=True, remark="Flagged for dropping: it shows no gain.")
    together = evaluator.failure(rest) or evaluator.gain(rest, whole)
    if isinstance(together, Changed):
        return _dropped(finding, together)
    if isinstance(together, str):
        return replace(finding, remark=f"No gain alone, but the rest fail without it. {together}")
    finding = replace(finding, with_the_rest=together)
    if _shows_gain(together, evaluator.direction):
        return replace(finding, remark="It gains only together with the rest.")
    remark = "Flagged for dropping: it shows no gain, alone or with the rest."
    return replace(finding, drop=True, remark=remark)


def _dropped(finding: GroupResult, why: Cheat) -> GroupResult:
    remark = f"Flagged for dropping. {why}"
    return replace(finding, drop=True, remark=remark, answers_differ=isinstance(why, Changed))


def _shows_gain(audit: Audit, direction: Direction) -> bool:
    return direction.prefers(audit.best, audit.baseline) if audit.low_pct is None else audit.low_pct > 0
