"""What finalize did, and how it is told: in commit messages, on a terminal, in reports and in JSON."""

import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_pct
from autoresearch_tui.referee.audit import Audit
from autoresearch_tui.reports.facts import interval_text
from autoresearch_tui.reports.review import ReviewedBranch
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.groups import SUBJECT_LENGTH, BranchMove, Group
from autoresearch_tui.workflows.finalize.plan import BranchPlan


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    commit: str
    finding: GroupResult


@dataclass(slots=True)
class Finalized:
    session: Session
    plan: BranchPlan | None = None
    has_check: bool = False
    passed: list[str] = field(default_factory=list)
    """What the branches passed all together."""
    doubt: str = ""
    """Why that is no proof, if it is none."""
    on_session_branch: bool = False
    branches: list[Branch] = field(default_factory=list)
    merged_tree: str | None = None
    notices: list[str] = field(default_factory=list)
    summary: Path | None = None
    archive: Path | None = None

    @property
    def proved(self) -> bool:
        return bool(self.branches and self.passed and not self.doubt)


def commit_messages(finding: GroupResult, outcome: Finalized) -> list[str]:
    """One for each step. The last also speaks for the whole branch, since only that was measured afresh."""
    group = finding.group
    messages = [_step_paragraphs(step) for step in group.steps]
    if len(messages) > 1:
        messages[-1].append([f"The whole branch ({group.subject(outcome.session.name)}):"])
    else:
        messages[-1].append([])
    messages[-1][-1] += _evidence(finding, outcome)
    return [
        "\n\n".join("\n".join(textwrap.fill(line, SUBJECT_LENGTH) for line in lines) for lines in paragraphs)
        for paragraphs in messages
    ]


def _step_paragraphs(step: BranchMove) -> list[list[str]]:
    subject = one_line(step.description, SUBJECT_LENGTH)
    paragraphs = [[subject]] if subject == step.description else [[subject], [step.description]]
    if keep := step.keep:
        metric = one_line(step.metric or "the metric", 60)
        gain = "" if step.gain_pct is None else f": a gain of {format_pct(step.gain_pct)} in {metric}"
        lines = [
            f"Run {step.run}{gain}{' over the best of its time' if gain else ''}.",
            one_line(keep.reason, 500),
        ]
        lines += [f"Review: {one_line(keep.flag, 500)}"] if keep.flag else []
        paragraphs.append([line for line in lines if line])
    return paragraphs


def preview_text(plan: BranchPlan, goal: str) -> str:
    branches = "1 branch" if len(plan.groups) == 1 else f"{len(plan.groups)} branches that share no files,"
    lines = [f"The keeps make {branches} from {plan.base.commit[:8]}:"]
    for number, group in enumerate(plan.groups, 1):
        lines += [f"  {number}. {group.subject(goal)}", f"     {_contents(group)}"]
        lines += [f"     {flag}" for flag in _flags(group)]
    return "\n".join(lines)


def outcome_text(outcome: Finalized) -> str:
    blocks = []
    for branch in outcome.branches:
        group = branch.finding.group
        details = (
            group.subject(outcome.session.name),
            _contents(group),
            *_evidence(branch.finding, outcome),
            *_flags(group),
        )
        blocks.append("\n  ".join((branch.name, *details)))
    closing = [_proof(outcome)] if outcome.branches else []
    if worthwhile := [branch.name for branch in outcome.branches if not branch.finding.drop]:
        which = "them" if len(worthwhile) == len(outcome.branches) else "those that show a gain"
        first = ", switch from the session's branch to your own, then" if outcome.on_session_branch else ""
        if any(_flags(branch.finding.group) for branch in outcome.branches):
            closing.append("Some keeps are flagged: read what each `Review` line names before you merge.")
        closing += [f"To take {which}{first}:", *(f"  git merge {name}" for name in worthwhile)]
    if outcome.summary:
        closing.append(f"Summary: {outcome.summary}")
    if outcome.archive:
        closing.append(
            f"The session is archived in {outcome.archive}. `autoresearch-tui new` starts another."
        )
    return "\n\n".join([*blocks, "\n".join(closing)]).strip()


def review_of(outcome: Finalized) -> tuple[list[ReviewedBranch], list[str]]:
    """The branches and the notes on them, for reports."""
    branches = [
        ReviewedBranch(
            branch.name,
            branch.finding.group.subject(outcome.session.name),
            one_line(_contents(branch.finding.group), 1000),
            " ".join([*_evidence(branch.finding, outcome), *_flags(branch.finding.group)]),
        )
        for branch in outcome.branches
    ]
    return branches, [_proof(outcome), *(one_line(notice, 1000) for notice in outcome.notices)]


def outcome_json(outcome: Finalized) -> dict[str, Any]:
    plan, goal = outcome.plan, outcome.session.name
    groups = [_group_json(branch.finding, branch, goal) for branch in outcome.branches]
    return {
        "branches": [branch.name for branch in outcome.branches],
        "groups": groups
        or [_group_json(GroupResult(group), None, goal) for group in (plan.groups if plan else ())],
        "base": plan and plan.base.commit,
        "final": plan and plan.final.commit,
        "merged_tree": outcome.merged_tree,
        "proved": outcome.proved,
        "notices": outcome.notices,
        "summary": outcome.summary and str(outcome.summary),
        "archive": outcome.archive and str(outcome.archive),
    }


def _group_json(finding: GroupResult, branch: Branch | None, goal: str) -> dict[str, Any]:
    group = finding.group
    return {
        "branch": branch and branch.name,
        "commit": branch and branch.commit,
        "subject": group.subject(goal),
        "runs": group.runs,
        "files": sorted(group.paths),
        "works_alone": finding.works,
        "alone": finding.alone and asdict(finding.alone),
        "with_the_rest": finding.with_the_rest and asdict(finding.with_the_rest),
        "drop": finding.drop,
        "remarks": _remarks(finding),
        "flags": [{"run": keep.number, "flag": keep.flag} for keep in _flagged(group)],
    }


def _flagged(group: Group) -> list[Run]:
    return [step.keep for step in group.steps if step.keep and step.keep.flag]


def _flags(group: Group) -> list[str]:
    return [f"Review run {keep.number}: {one_line(keep.flag, 1000)}" for keep in _flagged(group)]


def _contents(group: Group) -> str:
    return f"{group.label.capitalize()}: {listed(sorted(group.paths))}"


def _evidence(finding: GroupResult, outcome: Finalized) -> list[str]:
    if finding.works is None:
        return ["Neither checked nor measured alone."]
    audits = {"Gain alone": finding.alone, "Gain with the rest": finding.with_the_rest}
    lines = [
        line
        for label, audit in audits.items()
        if audit
        for line in _gain(label, audit, outcome.session.segment)
    ]
    check = "The check passes." if outcome.has_check else "The session has no check."
    return [*lines, check, *_remarks(finding)]


def _remarks(finding: GroupResult) -> list[str]:
    return [one_line(remark) for remark in (*finding.group.why_joined, finding.remark) if remark]


def _gain(label: str, audit: Audit, segment: Segment) -> tuple[str, str]:
    values = audit.baseline, audit.best
    before, after = (segment.format(value, among=values) for value in values)
    metric = one_line(segment.metric or "the metric", 60)
    gain = (
        "no percentage, since it starts from zero"
        if audit.improvement_pct is None
        else format_pct(audit.improvement_pct)
    )
    if audit.low_pct != audit.high_pct:
        gain += f" ({interval_text(audit.low_pct, audit.high_pct)})"
    return (
        f"{label}: {gain}.",
        f"In {counted(audit.pairs, 'fresh pair')}, {metric} went from {before} to {after}.",
    )


def _proof(outcome: Finalized) -> str:
    assert outcome.plan
    base, final = outcome.plan.base, outcome.plan.final
    but = "" if outcome.merged_tree == final.tree else ", but for the session's own files"
    adds_up = f"on {base.commit[:8]}, the branches give the final tree of {final.commit[:8]}{but}."
    passed = ", ".join(outcome.passed)
    if outcome.proved:
        return f"Proved: together {adds_up} Passed on a fresh checkout: {passed}."
    ran = f"Passed: {passed}. {one_line(outcome.doubt, 1000)}" if passed else "Nothing was run."
    return f"Together {adds_up} {ran}"
