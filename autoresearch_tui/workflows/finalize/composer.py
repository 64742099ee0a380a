"""Builds trees from groups, in an index of its own, and proves that they add up."""

from collections import Counter
from collections.abc import Iterable, Sequence

from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.record.keeps import changed_paths
from autoresearch_tui.text import listed
from autoresearch_tui.workflows.finalize.groups import Group
from autoresearch_tui.workflows.finalize.plan import BranchPlan
from autoresearch_tui.workspace.repository import FileChange, Repository, Revision
from autoresearch_tui.workspace.tree import staging


class Composer:
    def __init__(self, repository: Repository, plan: BranchPlan) -> None:
        self._repository = repository
        self._plan = plan
        self._changes = repository.changes(plan.base.tree, plan.final.tree)
        self._made: dict[frozenset[str], Revision] = {frozenset(): plan.base}

    def of(self, groups: Iterable[Group]) -> Revision:
        """The base, with these groups' files as they are in the end. No ref leads to the commit."""
        paths = frozenset(path for group in groups for path in group.paths)
        if paths not in self._made:
            tree = self._applied([change for change in self._changes if change.path in paths])
            self._made[paths] = self.on_base(tree)
        return self._made[paths]

    def on_base(self, tree: str) -> Revision:
        return self._repository.commit(tree, self._plan.base.commit, "finalize: on trial")

    def trees_of(self, group: Group) -> list[str]:
        """The base after each of the group's steps. No other group touches their files."""
        paths = frozenset().union(*(step.paths for step in group.steps))
        changes = (self._repository.changes(self._plan.base.tree, step.tree) for step in group.steps)
        return [self._applied([change for change in each if change.path in paths]) for each in changes]

    def prove(self, revisions: Sequence[Revision]) -> str:
        """Reads each one's changes back from git and applies them all. Returns the tree, the final one."""
        repository, base, final = self._repository, self._plan.base, self._plan.final
        changes = [change for each in revisions for change in repository.changes(base.tree, each.tree)]
        cure = f"No branch is made. Commit {final.commit[:12]} holds every keep."
        if shared := [path for path, times in Counter(c.path for c in changes).items() if times > 1]:
            raise UserError(f"The groups share {listed(shared)}.", cure)
        merged = self._applied(changes)
        if differing := sorted(changed_paths(repository, merged, final.tree)):
            raise UserError(f"The groups do not give the final tree: {listed(differing)} would differ.", cure)
        return merged

    def _applied(self, changes: Sequence[FileChange]) -> str:
        # A deleted file has the mode zero, which removes it from the index.
        entries = "".join(f"{change.mode} {change.blob}\t{change.path}\0" for change in changes)
        with staging(self._repository, self._plan.base.tree) as tree:
            tree.git.run("update-index", "-z", "--index-info", stdin=entries)
            return tree.snapshot([])
