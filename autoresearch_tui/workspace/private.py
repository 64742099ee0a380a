"""Private worktrees outside the project: one for each agent, and two that only ever hold commits."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.agent_tree import AgentTree
from autoresearch_tui.workspace.base import LENT_MARKER, Say, Workspace
from autoresearch_tui.workspace.damage import DELETED, Damaged, remove
from autoresearch_tui.workspace.leftovers import SetUp, untracked_stamps
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision, digest
from autoresearch_tui.workspace.scan import Scan
from autoresearch_tui.workspace.sealed import SealedFiles
from autoresearch_tui.workspace.shared_venv import SharedVenv
from autoresearch_tui.workspace.stage import Stage
from autoresearch_tui.workspace.submodules import recorded_submodules
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import Worktree, vacate

_SPOILT = "autoresearch-spoilt"


class PrivateTrees(Workspace):
    def __init__(
        self,
        repository: Repository,
        refs: SessionRefs,
        say: Say,
        *,
        sealed: SealedFiles,
        sealed_for_agent: SealedFiles,
        setup: str | None,
        links: Sequence[str],
        venv: SharedVenv | None = None,
        agents: int = 1,
        measurer: int | None = 1,
        commit_hooks: bool = True,
    ) -> None:
        """`measurer` is the number, from 1, of the pair of measuring trees. With None, measuring is done elsewhere."""
        super().__init__(repository, refs, say)
        self._sealed = sealed
        self._sealed_for_agent = sealed_for_agent
        self._links = [repository.from_root(link) for link in sorted(links)]
        self._recipe = digest(setup, self._links, *([venv.stamp] if venv else []))
        self._venv = venv
        if venv and venv.link in self._links:
            self._links.remove(venv.link)
        self._has_set_up = bool(setup)
        self._home = repository.trees_folder
        self._agents = agents
        self._commit_hooks = commit_hooks
        self._measurer = measurer
        self._stage = Stage(self._home / _numbered("stage", measurer or 1))
        self._measuring: dict[Side, Worktree] = {}
        self._agent_trees: list[AgentTree] = []
        self._unlocked: list[str] = []
        self._being_spoilt: Worktree | None = None

    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        def tree_named(name: str, number: int = 1) -> Worktree:
            return Worktree(self.repository, self._home / _numbered(name, number), start, self._recipe)

        self._set_up = set_up
        self._sides = dict.fromkeys(Side, start)
        self._home.mkdir(parents=True, exist_ok=True)
        if self._venv:
            self._venv.mirror_in(self._home)
        self._stage.clear_after_a_kill()
        self.by_products.learn(self._links)
        for root in self._home.glob("agent*") if self._measurer in (None, 1) else ():
            self.save_unfinished_turn(tree_named(root.name))
        roots = (self._home / _numbered("agent", n + 1) for n in range(self._agents))
        self._agent_trees = [AgentTree(self.repository, root, start, self._recipe) for root in roots]
        if number := self._measurer:
            self._measuring = {
                Side.BEST: tree_named("one", number),
                Side.CANDIDATE: tree_named("two", number),
            }
        for tree in self._agent_trees:
            tree.runs_hooks = self._commit_hooks
            if tree.set_up and tree.set_up.submodules and tree.status().submodules:
                tree.set_up = None
            self._reset(tree, start, start)
        for side in self._measuring:
            self.stage(side)
            self._measuring[side].is_used = False

    def lend(self, best: Revision, worker: int = 0) -> Tree:
        tree = self._agent_trees[worker]
        known = tree.changed_by_agent if tree.held and tree.held.tree == best.tree else None
        is_unfit = not tree.set_up or tree.has_changed_submodules or tree.is_gone
        if is_unfit or tree.moves_submodule(best, tree.checkout(best, known)):
            self._clear(tree, best, best, afresh=True)
        self._sealed_for_agent.install(tree.project)
        (tree.git_folder / LENT_MARKER).touch()
        return tree

    def mend(self, tree: Tree) -> str:
        assert isinstance(tree, AgentTree)
        if not tree.is_gone:
            unlocked = self._unlock(tree)
            if tree.project.is_dir():
                return self.mender.describe(unlocked)
        assert tree.held
        self._clear(tree, tree.held, tree.held, afresh=True)
        return DELETED

    def mend_after_measuring(self) -> str:
        self._mend_used()
        damage = DELETED if self._stage.was_deleted else self.mender.describe(self._unlocked)
        self._stage.was_deleted, self._unlocked = False, []
        return damage

    @contextmanager
    def spoiling(self, side: Side) -> Iterator[None]:
        """Nothing that is written in this side's tree meanwhile stays. After a kill, the next start sees to it."""
        tree = self._measuring[side]
        (tree.git_folder / _SPOILT).touch()
        self._being_spoilt = tree
        try:
            yield
        finally:
            self._being_spoilt = None
            self.assign(side, self._sides[side])
        self.stage(side)

    def take_back(self, tree: Tree, changed: list[str]) -> None:
        assert isinstance(tree, AgentTree)
        tree.changed_by_agent = changed
        (tree.git_folder / LENT_MARKER).unlink(missing_ok=True)

    def assign(self, side: Side, revision: Revision) -> None:
        super().assign(side, revision)
        if side is Side.CANDIDATE:
            self.mend_after_measuring()  # What earlier code did is no fault of this one's.
            self._measuring[side].is_stale = True

    def stage(self, side: Side) -> Tree:
        tree, revision = self._measuring[side], self._sides[side]
        self._stage.put(tree)
        if self._stage.was_deleted:
            raise Damaged(DELETED)
        if tree.is_stale or tree.held is None or tree.held.tree != revision.tree:
            if tree.is_used:
                self._unlocked += self._unlock(tree)
            self._reset(tree, revision, self._sides[Side.BEST])
        tree.is_used, tree.scan = True, None
        self._sealed.install(tree.project)
        return tree

    @contextmanager
    def off_stage(self, *, mount_point: bool) -> Iterator[tuple[dict[Side, Worktree], Path | None]]:
        """Both trees at their own paths and, if asked for, an empty folder in place of the stage."""
        self._stage.put(None)
        try:
            if mount_point:
                self._stage.path.mkdir()
            yield self._measuring, self._stage.path if mount_point else None
        finally:
            vacate(self._stage.path)

    def renew(self, side: Side, set_up: Callable[[Path], None]) -> None:
        """Leaves in this side's tree only its commit, the links, and what `set_up` makes of them."""
        tree, revision = self._measuring[side], self._sides[side]
        self.mend_after_measuring()
        self._stage.put(tree)
        usual, self._set_up = self._set_up, set_up
        try:
            self._clear(tree, revision, revision, afresh=True)
        finally:
            self._set_up = usual
        tree.is_stale = tree.is_outdated = False
        SetUp.forget(tree)  # The next loop must not inherit what set-up made of some other commit.

    def exchange(self) -> None:
        trees = self._measuring
        trees[Side.BEST], trees[Side.CANDIDATE] = trees[Side.CANDIDATE], trees[Side.BEST]
        for tree in trees.values():
            tree.is_stale = True

    def written_while_measuring(self) -> list[str]:
        written = []
        for tree in self._measuring.values():
            self._stage.put(tree)  # Its submodules know no other path.
            if not tree.is_stale and (paths := self.unexplained(tree.status().modified)):
                written += paths
                tree.is_stale = True
        return written

    def learn_by_products(self) -> None:
        for tree in self._used():
            self.mender.usual.learn(tree.missing_products())
        self._mend_used()
        self.mender.usual.learn(self._unlocked)
        for tree in self._measuring.values():
            self._stage.put(tree)
            self._learn_from(tree)

    def close(self) -> None:
        self._stage.put(None)

    def _used(self) -> list[Worktree]:
        return [tree for tree in self._measuring.values() if tree.is_used]

    def _learn_from(self, tree: Worktree) -> None:
        status = tree.status(whole_folders=True)
        self.by_products.learn([*status.untracked, *status.modified])

    def _unlock(self, tree: Worktree) -> list[str]:
        # Installed packages and data would make the look slow.
        tree.scan = Scan(tree.root, tree.set_up.products if tree.set_up else (), unlocks=True)
        return self.mender.blamable(tree, tree.scan.locked)

    def _mend_used(self) -> None:
        self._stage.replace_if_deleted()
        for tree in self._used():
            tree.is_used = False
            self._unlocked += self._unlock(tree)
            if set(tree.missing_products()).difference(self.mender.usual.paths):
                tree.outdate()

    def _reset(self, tree: Worktree, revision: Revision, trusted: Revision) -> None:
        spoilt = tree.git_folder / _SPOILT
        if not tree.set_up or tree.is_outdated:
            tree.is_outdated = False
            self._clear(tree, revision, trusted, afresh=True)
        else:
            differing, may_be_littered = tree.switch(revision)
            if tree.moves_submodule(revision, differing):
                self._clear(tree, revision, trusted, afresh=True)
            elif tree is not self._being_spoilt and (
                # A build overwrites its copy of a file that changed, but keeps that of a file that left.
                spoilt.exists() or not all(os.path.lexists(tree.root / path) for path in differing)
            ):
                self._clear(tree, revision, trusted)
            elif may_be_littered:
                # Ignored files and known by-products stay, so that build caches are warm.
                patterns = self.by_products.patterns()
                tree.git.run("clean", "-ffdq", *(f"--exclude={pattern}" for pattern in patterns))
        if tree is not self._being_spoilt:
            spoilt.unlink(missing_ok=True)
        tree.is_stale = False

    def _clear(self, tree: Worktree, revision: Revision, trusted: Revision, *, afresh: bool = False) -> None:
        """Leaves only `revision` and what set-up makes. Set-up runs on trusted code, as it did at first."""
        tree.built = ""
        tree.clearings += 1
        if not afresh and tree.set_up and tree.set_up.restore(tree):
            return
        tree.empty()
        submodules = recorded_submodules(tree, revision.commit)
        if trusted != revision and recorded_submodules(tree, trusted.commit) != submodules:
            trusted = revision
        tree.checkout(trusted, [])
        is_agents = isinstance(tree, AgentTree)
        (self._sealed_for_agent if is_agents else self._sealed).install(tree.project)
        self._link(tree)
        if self._venv:
            self._venv.install(tree, self._home)
        self._set_up(tree.project)
        self.mender.usual.learn(self._unlock(tree))
        self._learn_from(tree)
        tree.has_changed_submodules, tree.scan = False, None
        tree.set_up = SetUp(self._recipe, submodules, untracked_stamps(tree))
        tree.set_up.write(tree)
        if trusted != revision:
            tree.checkout(revision)
        # The stage is set up last, so that a set-up that records its path ends up pointing there.
        for other in self._measuring.values() if is_agents and self._has_set_up else ():
            other.outdate()

    def _link(self, tree: Tree) -> None:
        for link in self._links:
            place = tree.root / link
            if not place.parent.resolve().is_relative_to(tree.root):
                continue  # It lies behind another link, so it is the user's own data, and shared already.
            remove(place)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(self.repository.root / link)


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
