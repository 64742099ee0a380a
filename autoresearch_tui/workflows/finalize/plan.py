"""Reads from the log and git what the branches will hold. Writes nothing."""

import re
from dataclasses import dataclass, replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.workflows.finalize.groups import BranchMove, Group, group_steps
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import Repository, Revision

_HASH = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class BranchPlan:
    base: Revision
    final: Revision
    groups: list[Group]
    notices: list[str]


def make_plan(session: Session, repository: Repository) -> BranchPlan | None:
    """None if nothing is kept. An undone keep counts as discarded in the log, and so is left out."""
    kept = [
        (run, each.metric, gain_of_run(each, index))
        for each in session.segments
        for index, run in enumerate(each.runs)
        if run.status in KEPT
    ]
    if not any(run.status is Status.KEEP for run, *_ in kept):
        return None
    first = kept[0][0]
    # A log that starts with a keep has lost its baseline, or its writer names no commit for one.
    base = previous = _revision(repository, first, "^" if first.status is Status.KEEP else "")
    steps = []
    for run, metric, gain in kept:
        revision = _revision(repository, run)
        if paths := changed_paths(repository, previous, revision):
            keep = run if run.status is Status.KEEP else None
            steps.append(BranchMove(run.number, paths, keep, metric, revision.tree, gain, previous.tree))
        previous = revision
    net = changed_paths(repository, base, previous)
    groups = [replace(group, paths=group.paths & net) for group in group_steps(steps)]
    notices = [f"No branch for {group.label}: the changes cancel out." for group in groups if not group.paths]
    tip = repository.find(f"refs/heads/{session.branch}") if session.branch else None
    if tip and not repository.is_ancestor(tip, previous):
        notices.append(
            f"{session.branch} has commits that the log does not know, and they are left out. "
            "`autoresearch-tui start 0` takes them in."
        )
    return BranchPlan(base, previous, [group for group in groups if group.paths], notices)


def changed_paths(repository: Repository, old: Revision, new: Revision) -> frozenset[str]:
    """Without the session's own files."""
    paths = repository.git.paths("diff-tree", "-r", "-z", "--name-only", old.tree, new.tree)
    return frozenset(path for path in paths if not is_our_file(repository.in_project(path)))


def _revision(repository: Repository, run: Run, suffix: str = "") -> Revision:
    revision = repository.find(run.commit + suffix) if _HASH.fullmatch(run.commit) else None
    if revision is None:
        raise UserError(
            f"The commit {'before' if suffix else 'of'} run {run.number} is not in this repository.",
            "Fetch the session's branch, then try again.",
        )
    return revision
