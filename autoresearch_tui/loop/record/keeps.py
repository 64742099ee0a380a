"""A session's keeps as a chain of changes, and the same chain on a branch that has moved on. Moves no ref."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import Repository, Revision

_HASH = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
_MOST_COMMITS_SEARCHED = 30
Kept = tuple[Run, str | None, float | None]
"""A baseline or a keep, with its metric and its gain."""


@dataclass(frozen=True, slots=True)
class BranchMove:
    """One move of the session's branch: a keep, or commits that someone else put there."""

    run: int
    """The keep, or the baseline that took those commits in."""
    paths: frozenset[str]
    keep: Run | None = None
    metric: str | None = None
    tree: str = ""
    """The whole project after it."""
    gain_pct: float | None = None
    tree_before: str = ""

    @property
    def description(self) -> str:
        if self.keep is None:
            return "Commits made outside the loop"
        return (
            one_line(self.keep.description, 200).removeprefix("experiment: ")
            or f"Change {listed(sorted(self.paths), 2)}"
        )


@dataclass(slots=True)
class Chain:
    base: Revision
    steps: list[BranchMove] = field(default_factory=list)
    merged: list[BranchMove] = field(default_factory=list)
    """Left out, since the base has had them."""
    conflicts: list[BranchMove] = field(default_factory=list)
    """Left out too. Each has only the paths that conflict."""
    failing: list[BranchMove] = field(default_factory=list)
    """Left out too, since they do not work without those."""

    @property
    def tree(self) -> str:
        return self.steps[-1].tree if self.steps else self.base.tree

    def extend(self, repository: Repository, step: BranchMove, tree: str) -> bool:
        """Whether that tree changes anything."""
        if paths := changed_paths(repository, self.tree, tree):
            self.steps.append(replace(step, paths=paths, tree=tree, tree_before=self.tree))
        return bool(paths)

    def drop(self, repository: Repository, runs: Collection[int]) -> None:
        """Takes these out as failing, with what then cannot be applied."""
        others = [step for step in self.steps if step.run not in runs]
        rest = carried(repository, Chain(self.base, others), self.base)
        self.failing += [step for step in self.steps if step.run in runs] + rest.conflicts
        self.steps = rest.steps

    def left_out(self, base_name: str) -> list[str]:
        runs = listed((str(step.run) for step in self.merged), 12)
        merged = f"Already merged into {base_name}, and left out: run{'s' * (len(self.merged) > 1)} {runs}."
        needed = listed(f"run {step.run}" for step in self.conflicts)
        whys = [(s, f"conflicts with {base_name} in {listed(sorted(s.paths))}") for s in self.conflicts]
        whys += [(step, f"does not work on {base_name} without {needed}") for step in self.failing]
        return [merged] * bool(runs) + [
            f"Run {step.run} {why}, and is left out: {step.description}" for step, why in whys
        ]


def kept_runs(session: Session) -> list[Kept]:
    """An undone keep counts as discarded in the log, and so is left out."""
    return [
        (run, each.metric, gain_of_run(each, index))
        for each in session.segments
        for index, run in enumerate(each.runs)
        if run.status in KEPT
    ]


def read_chain(
    session: Session, repository: Repository, kept: Sequence[Kept], onto: Revision | None
) -> Chain:
    """From the first baseline, or from where `start --onto` last put the keeps. `onto` is where they will go."""
    moves = {
        run.number: BranchMove(
            run.number, frozenset(), run if run.status is Status.KEEP else None, metric, "", gain
        )
        for run, metric, gain in kept
    }
    runs = [run for run, *_ in kept]
    # A log that starts with a keep has lost its baseline, or its writer names no commit for one.
    base = runs[0].commit + "^" * (runs[0].status is Status.KEEP)
    links = [(run.number, run.commit) for run in runs]
    for index, run in enumerate(runs):
        if run.status is Status.BASELINE and (carry := session.record.carries.get(run.commit)):
            base = carry.base
            links = [*(link for link in carry.commits if link[0] in moves), *links[index - len(runs) :]]
    chain = Chain(revision_of(repository, links[0][0], base))
    for number, commit in links:
        step, revision = moves[number], revision_of(repository, number, commit)
        if onto and step.keep is None:  # What was merged in from there is no change of the session's.
            shared = repository.find(repository.git.ask("merge-base", revision.commit, onto.commit) or "-")
            if shared and shared != chain.base and repository.is_ancestor(chain.base, shared):
                chain = carried(repository, chain, shared)
        chain.extend(repository, step, revision.tree)
    return chain


def carried(repository: Repository, chain: Chain, onto: Revision) -> Chain:
    result = Chain(onto)
    merged_until = _merged_until(repository, chain, onto)
    for step in chain.steps:
        paths = [path for path in sorted(step.paths) if merged_until.get(path, 0) < step.run]
        before, after, tip = (Revision("", tree) for tree in (step.tree_before, step.tree, result.tree))
        if (tree := repository.replay(before, after, tip, paths)) is None:
            clashing = (path for path in paths if repository.replay(before, after, tip, [path]) is None)
            result.conflicts.append(replace(step, paths=frozenset(clashing) or step.paths))
        elif not result.extend(repository, step, tree):
            result.merged.append(step)
    return result


def first_failing(chain: Chain, fails: Callable[[str, str], object]) -> int | None:
    """The run with which a chain begins to fail, if one before it conflicts. `fails` gets a tree and its name."""
    steps = chain.steps

    def fails_after(step: BranchMove) -> bool:
        return bool(fails(step.tree, f"the keeps up to run {step.run}"))

    if not (chain.conflicts and steps and fails_after(steps[-1])) or fails(chain.base.tree, "the base"):
        return None
    run = steps[bisect_left(steps, True, hi=len(steps) - 1, key=fails_after)].run
    return run if chain.conflicts[0].run < run else None


def _merged_until(repository: Repository, chain: Chain, onto: Revision) -> dict[str, int]:
    """For each file, the last run whose version `onto` has, or had before a later edit.

    A squash leaves no trace of the single keeps, so each is tried together with all those before it.
    """
    base, found = chain.base, dict[str, int]()
    moved = changed_paths(repository, base.tree, onto.tree)
    for step in reversed(chain.steps):
        net = sorted(step.paths & changed_paths(repository, base.tree, step.tree))
        if moved.isdisjoint(net) or step.paths <= found.keys():
            continue
        span = f"{base.commit}..{onto.commit}"
        history = repository.git.run("log", "--reverse", "--format=%T", span, "--", *net[:100]).split()
        for tree in dict.fromkeys([onto.tree, *history[:_MOST_COMMITS_SEARCHED]]):
            if repository.replay(base, Revision("", step.tree), Revision("", tree), net) == tree:
                found = dict.fromkeys(step.paths, step.run) | found
                break
    return found


def base_branch(session: Session, repository: Repository) -> tuple[str, Revision] | None:
    """The branch that the session began on. Where that is unknown or gone, one that has its first commit."""
    if name := session.record.base_branch:
        for ref in (f"heads/{name}", f"remotes/{name}", f"remotes/origin/{name}"):
            if tip := repository.find(f"refs/{ref}"):
                return ref.partition("/")[2], tip
    commit = session.segments[0].runs[0].commit if session.segments else ""
    first = repository.find(commit) if _HASH.fullmatch(commit) else None
    for name in ("main", "master", repository.current_branch() or ""):
        tip = None if name.startswith("autoresearch") else repository.find(f"refs/heads/{name}")
        if first and tip and repository.is_ancestor(first, tip):
            return name, tip
    return None


def named_base(repository: Repository, name: str) -> tuple[str, Revision]:
    if (revision := repository.find(name)) is None:
        raise UserError(
            f"`--onto` names {one_line(name, 80)!r}, which is no branch or commit here.",
            "Check the name, or fetch it first.",
        )
    return name, revision


def changed_paths(repository: Repository, old_tree: str, new_tree: str) -> frozenset[str]:
    """Without the session's own files."""
    paths = (change.path for change in repository.changes(old_tree, new_tree))
    return frozenset(path for path in paths if not is_our_file(repository.in_project(path)))


def revision_of(repository: Repository, run: int, commit: str) -> Revision:
    revision = repository.find(commit) if _HASH.fullmatch(commit.removesuffix("^")) else None
    if revision is None:
        raise UserError(
            f"The commit {'before' if commit.endswith('^') else 'of'} run {run} is not in this repository.",
            "Fetch the session's branch, then try again.",
        )
    return revision
