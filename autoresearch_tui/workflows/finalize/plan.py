"""Reads from the log and git what the branches will hold. Writes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.record import keeps
from autoresearch_tui.loop.record.keeps import BranchMove
from autoresearch_tui.measuring.gates import order
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.suspicions import SuspicionKind, flag_text, is_flagged_for
from autoresearch_tui.text import listed
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.groups import Group, group_steps, join
from autoresearch_tui.workflows.security.files import is_security_log
from autoresearch_tui.workflows.security.fixing.review import unmerged_fixes
from autoresearch_tui.workspace.repository import Repository, Revision


@dataclass(frozen=True, slots=True)
class Choice:
    """Which keeps to take, and where to."""

    upto: int | None = None
    onto: str | None = None
    without: Collection[int] = ()
    """Runs whose groups are left out."""
    failing: Collection[int] = ()
    """Runs that fail without a keep that conflicts. Only they are left out, with what then cannot be applied."""


@dataclass(frozen=True, slots=True)
class BranchPlan:
    base: Revision
    final: Revision
    """The base with every group."""
    groups: list[Group]
    notices: list[str]
    base_name: str = ""
    merged: Collection[BranchMove] = ()
    conflicts: Collection[BranchMove] = ()


def make_plan(session: Session, repository: Repository, choice: Choice) -> BranchPlan | None:
    """None if nothing is kept. It runs only git, so a screen can list the groups with it."""
    kept = keeps.kept_runs(session)
    if is_security := is_security_log(session.source.log):
        kept = [(run, None, None) for run in unmerged_fixes(session, repository)]
    if not (numbers := [run.number for run, *_ in kept if run.status is Status.KEEP]):
        return None
    if choice.upto is not None and not numbers[0] <= choice.upto < session.next_run:
        raise UserError(
            f"`--upto {choice.upto}` is before the first keep or after the last run.",
            f"The keeps are the runs {listed(map(str, numbers), 30)}.",
        )
    target = (
        keeps.named_base(repository, choice.onto) if choice.onto else keeps.base_branch(session, repository)
    )
    if is_security and not choice.onto:  # A security session outlives any one branch.
        current = repository.current_branch() or "HEAD"
        target = target if current.startswith("autoresearch") else (current, repository.head())
    chain = keeps.read_chain(session, repository, kept, target[1] if target else None)
    last = keeps.revision_of(repository, kept[-1][0].number, kept[-1][0].commit)
    name, base = target or (chain.base.commit[:8], chain.base)
    if base != chain.base:
        chain = keeps.carried(repository, chain, base)
    for left_out in (chain.steps, chain.merged, chain.conflicts):
        left_out[:] = [step for step in left_out if step.run <= (choice.upto or step.run)]
    notices = []
    upstream = repository.git.ask("rev-parse", "--abbrev-ref", f"{name}@{{upstream}}")
    if upstream and (newer := repository.find(upstream)) and not repository.is_ancestor(newer, base):
        notices.append(
            f"{upstream} has commits that {name} lacks. To build on them, give `--onto {upstream}`."
        )
    groups = _groups(repository, chain, is_security)
    if unknown := set(choice.without).difference(step.run for step in chain.steps):
        raise UserError(
            f"`--without` names run {min(unknown)}, which is in no group.",
            "`finalize --dry-run` lists the groups.",
        )
    if unwanted := [group for group in groups if any(step.run in choice.without for step in group.steps)]:
        notices += [f"Left out, as you asked: {group.label}." for group in unwanted]
        rest = keeps.Chain(base)
        for step in (step for step in chain.steps if step not in join(unwanted).steps):
            before, after, tip = (Revision("", tree) for tree in (step.tree_before, step.tree, rest.tree))
            rest.extend(repository, step, repository.replay(before, after, tip, step.paths) or rest.tree)
        chain.steps, groups = rest.steps, _groups(repository, rest, is_security)
    if choice.failing:
        chain.drop(repository, choice.failing)
        groups = _groups(repository, chain, is_security)
    notices[:0] = chain.left_out(name)
    notices += [
        f"No branch for {group.label}: the changes cancel out." for group in groups if not group.paths
    ]
    head = repository.find(f"refs/heads/{session.branch}") if session.branch else None
    if head and not is_security and not repository.is_ancestor(head, last):
        notices.append(
            f"{session.branch} has commits that the log does not know, and they are left out. "
            "`autoresearch-tui start 0` takes them in."
        )
    final = (
        last
        if last.tree == chain.tree
        else repository.commit(chain.tree, base.commit, "finalize: every group")
    )
    groups = [group for group in groups if group.paths]
    return BranchPlan(base, final, groups, notices, name, chain.merged, chain.conflicts)


def _groups(repository: Repository, chain: keeps.Chain, is_security: bool) -> list[Group]:
    net = keeps.changed_paths(repository, chain.base.tree, chain.tree)
    groups = [replace(group, paths=group.paths & net) for group in group_steps(chain.steps)]
    # Each fix was checked only on top of the earlier ones.
    return [join(groups)] if is_security and groups else groups


def with_flags(plan: BranchPlan, session: Session, files: SessionFiles) -> BranchPlan:
    """A flag that the user has cleared stays cleared."""
    try:
        spec = preflight.read_spec(files, {})
    except UserError as error:
        notice = f"The diffs are not read for signs of a cheat. {error.problem}"
        return replace(plan, notices=[*plan.notices, notice])
    examined = {segment.runs[index].number for segment in session.segments for index in segment.ever_flagged}

    def examine(step: BranchMove) -> BranchMove:
        if step.keep is None or (step.run in examined and not step.keep.flag):
            return step
        found = order.examine(
            Case(spec, MetricSpec(step.metric, None, session.segment.unit), step.tree_before, step.tree),
            order.Occasion.STORED,
        )
        flag = step.keep.flag or ""
        new = flag_text(each for each in found if not is_flagged_for(each.kind, flag))
        return replace(step, keep=replace(step.keep, flag=f"{flag} {new}".strip()))

    return replace(
        plan, groups=[replace(each, steps=tuple(map(examine, each.steps))) for each in plan.groups]
    )


def dropped_if_secret(finding: GroupResult) -> GroupResult:
    flags = (step.keep.flag for step in finding.group.steps if step.keep)
    if not any(is_flagged_for(SuspicionKind.SECRET, flag) for flag in flags):
        return finding
    remark = "Flagged for dropping: its commits hold a secret. If that is none, `unflag` the run and finalize again."
    return replace(finding, drop=True, remark=remark)
