"""What finalize did, and how it is told: in commit messages, on a terminal, in reports and in JSON."""

import textwrap
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.loop.record.keeps import BranchMove
from autoresearch_tui.metric import format_pct
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.reports.facts import fresh_gain_text
from autoresearch_tui.reports.review import Fresh, ReviewedBranch
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.groups import SUBJECT_LENGTH, Group, headline, inert
from autoresearch_tui.workflows.finalize.plan import BranchPlan


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    commit: str
    finding: GroupResult
    lines: int
    """Added plus deleted."""


@dataclass(slots=True)
class PullRequest:
    branch: str
    title: str
    body: str
    pushed: bool = False
    result: str = "Not pushed"
    url: str = ""
    command: str = ""
    """What opens it, where `gh` is missing."""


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
    published: bool = False
    total: Audit | None = None
    """Of the branches that are not flagged for dropping, together."""
    branches: list[Branch] = field(default_factory=list)
    pull_requests: list[PullRequest] = field(default_factory=list)
    """One for each branch that is not flagged for dropping, whether or not it is pushed."""
    merged_tree: str | None = None
    notices: list[str] = field(default_factory=list)
    summary: Path | None = None
    archive: Path | None = None

    @property
    def proved(self) -> bool:
        return bool(self.branches and self.passed and not self.doubt and not self.changed)

    @property
    def changed(self) -> list[str]:
        """The branches that answer differently."""
        return [branch.name for branch in self.branches if branch.finding.answers_differ]


def commit_messages(finding: GroupResult, outcome: Finalized) -> list[str]:
    """One for each step. The last also speaks for the whole branch, since only that was measured afresh."""
    group = finding.group
    messages = [_step_paragraphs(step) for step in group.steps]
    if len(messages) > 1:
        messages[-1].append([f"The whole branch ({group.subject}):"])
    else:
        messages[-1].append([])
    messages[-1][-1] += _evidence(finding, outcome)
    return [
        "\n\n".join(
            "\n".join(textwrap.fill(inert(line), SUBJECT_LENGTH) for line in lines) for lines in paragraphs
        )
        for paragraphs in messages
    ]


def _step_paragraphs(step: BranchMove) -> list[list[str]]:
    subject = headline(step.description)
    paragraphs = (
        [[subject]]
        if subject == inert(step.description).removesuffix(".")
        else [[subject], [step.description]]
    )
    if keep := step.keep:
        metric = one_line(step.metric or "the metric", 60)
        gain = f"A gain of {format_pct(step.gain_pct)} in {metric} when this change was made."
        lines = [gain * (step.gain_pct is not None), one_line(keep.reason, 500)]
        lines += [f"Review: {one_line(keep.flag, 500)}"] if keep.flag else []
        paragraphs.append([line for line in lines if line])
    return [lines for lines in paragraphs if lines]


def preview_text(plan: BranchPlan) -> str:
    branches = "1 branch" if len(plan.groups) == 1 else f"{len(plan.groups)} branches that share no files,"
    lines = [f"The keeps make {branches} from {_base(plan)}:"]
    for number, group in enumerate(plan.groups, 1):
        lines += [f"  {number}. {group.subject}", f"     {_contents(group)}"]
        lines += [f"     {flag}" for flag in _flags(group)]
    return "\n".join(lines)


def _base(plan: BranchPlan) -> str:
    short = plan.base.commit[:8]
    return short if plan.base.commit.startswith(plan.base_name) else f"{one_line(plan.base_name)} ({short})"


def request_line(request: PullRequest) -> str:
    where = request.url or request.command
    return f"{request.branch}: {request.result}" + (f":\n  {where}" if where else ".")


def outcome_text(outcome: Finalized) -> str:
    blocks = []
    for branch in outcome.branches:
        group = branch.finding.group
        details = (
            group.subject,
            _contents(group),
            *_evidence(branch.finding, outcome),
            *_flags(group),
        )
        blocks.append("\n  ".join((branch.name, *details)))
    closing = [_proof(outcome)] if outcome.branches else []
    if outcome.total and sum(not branch.finding.drop for branch in outcome.branches) > 1:
        closing.insert(0, " ".join(_gain("Gain of all together", outcome.total, outcome.session.segment)))
    if worthwhile := [branch.name for branch in outcome.branches if not branch.finding.drop]:
        which = (
            "them" if len(worthwhile) == len(outcome.branches) else "those that are not flagged for dropping"
        )
        first = ", switch from the session's branch to your own, then" if outcome.on_session_branch else ""
        if any(_flags(branch.finding.group) for branch in outcome.branches):
            closing.append("Some keeps are flagged: read what each `Review` line names before you merge.")
        if outcome.published:
            closing += map(request_line, outcome.pull_requests)
        else:
            closing += [f"To take {which}{first}:", *(f"  git merge {name}" for name in worthwhile)]
            closing.append("`finalize --pr` opens draft pull requests instead.")
    if outcome.summary:
        closing.append(f"Summary: {outcome.summary}")
    if outcome.archive:
        closing.append(
            f"The session is archived in {outcome.archive}. `autoresearch-tui new` starts another."
        )
    return "\n\n".join([*blocks, "\n".join(closing)]).strip()


def review_of(outcome: Finalized) -> tuple[list[ReviewedBranch], list[str], Fresh | None]:
    """The branches, the notes on them and their total, for reports."""
    fresh, segment = None, outcome.session.segment
    if (total := outcome.total) and outcome.plan:
        values = total.baseline, total.best
        runs = [
            run for branch in outcome.branches if not branch.finding.drop for run in branch.finding.group.runs
        ]
        where = f"{_base(outcome.plan)} without and with {counted(len(runs), 'keep')}"
        before, after = (segment.format(value, among=values) for value in values)
        evidence = f"{where}, in {counted(total.pairs, 'fresh pair')}"
        fresh = Fresh(total.improvement_pct, fresh_gain_text(total), before, after, evidence, time.time())
    branches = [
        ReviewedBranch(
            branch.name,
            branch.finding.group.subject,
            one_line(_contents(branch.finding.group), 1000),
            " ".join([*_evidence(branch.finding, outcome), *_flags(branch.finding.group)]),
        )
        for branch in outcome.branches
    ]
    return branches, [_proof(outcome), *(one_line(notice, 1000) for notice in outcome.notices)], fresh


def outcome_json(outcome: Finalized) -> dict[str, Any]:
    plan = outcome.plan
    groups = [_group_json(branch.finding, branch) for branch in outcome.branches]
    return {
        "branches": [branch.name for branch in outcome.branches],
        "groups": groups
        or [_group_json(GroupResult(group), None) for group in (plan.groups if plan else ())],
        "base": plan and plan.base.commit,
        "final": plan and plan.final.commit,
        "merged": [step.run for step in plan.merged] if plan else [],
        "conflicts": [
            {"run": step.run, "files": sorted(step.paths)} for step in (plan.conflicts if plan else ())
        ],
        "pull_requests": [asdict(each) for each in outcome.pull_requests],
        "total": outcome.total and asdict(outcome.total),
        "merged_tree": outcome.merged_tree,
        "proved": outcome.proved,
        "notices": outcome.notices,
        "summary": outcome.summary and str(outcome.summary),
        "archive": outcome.archive and str(outcome.archive),
    }


def _group_json(finding: GroupResult, branch: Branch | None) -> dict[str, Any]:
    group = finding.group
    return {
        "branch": branch and branch.name,
        "commit": branch and branch.commit,
        "subject": group.subject,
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
        return ["Neither checked nor measured alone.", *filter(None, [finding.remark])]
    audits = {"Gain alone": finding.alone, "Gain with the rest": finding.with_the_rest}
    lines = [
        line
        for label, audit in audits.items()
        if audit
        for line in _gain(label, audit, outcome.session.segment)
    ]
    check = "The check passes." if outcome.has_check else "The session has no check."
    answers = [one_line(finding.alone.answers, 1000)] if finding.alone and finding.alone.answers else []
    return [*lines, check, *answers, *_remarks(finding)]


def _remarks(finding: GroupResult) -> list[str]:
    return [one_line(remark) for remark in (*finding.group.why_joined, finding.remark) if remark]


def _gain(label: str, audit: Audit, segment: Segment) -> tuple[str, str]:
    values = audit.baseline, audit.best
    before, after = (segment.format(value, among=values) for value in values)
    metric = one_line(segment.metric or "the metric", 60)
    return (
        f"{label}: {fresh_gain_text(audit)}.",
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
    differ = f" Not proved, since the answers differ on {listed(outcome.changed)}." * bool(outcome.changed)
    return f"Together {adds_up} {ran.strip()}{differ}"
