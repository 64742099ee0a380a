"""Private worktrees outside the project: one for each agent, and two that only ever hold commits."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.base import Say, Workspace
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision, digest, is_our_file
from autoresearch_tui.workspace.sealed import SealedFiles
from autoresearch_tui.workspace.tree import Tree

_READY = "autoresearch-ready"
LENT_MARKER = "autoresearch-lent"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "autoresearch-tui"


def trees_folder(repository: Repository) -> Path:
    return cache_folder() / f"{repository.project.name}-{digest(str(repository.private_folder))}"


class PrivateTrees(Workspace):
    """The measuring trees take turns at one path, because two paths can differ in speed by themselves."""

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
        agents: int = 1,
        station: int | None = 1,
    ) -> None:
        """Each station has a pair of measuring trees. With None, measuring is done elsewhere."""
        super().__init__(repository, refs, say)
        self._sealed = sealed
        self._sealed_for_agent = sealed_for_agent
        self._links = [repository.from_root(link) for link in sorted(links)]
        self._recipe = digest(setup, self._links)
        self._home = trees_folder(repository)
        self._agents = agents
        self._station = station
        self._stage = self._home / _numbered("stage", station or 1)
        self._staged: Tree | None = None
        self._parked_at: dict[Tree, Path] = {}
        self._measuring: dict[Side, Tree] = {}
        self._stale: set[Tree] = set()
        self._agent_trees: list[Tree] = []
        self._changed_by_agent: dict[Tree, list[str]] = {}

    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        self._home.mkdir(parents=True, exist_ok=True)
        self._park_after_a_kill()
        self.by_products.learn(self._links)
        for root in self._home.glob("agent*") if self._station in (None, 1) else ():
            self._save_unfinished_turn(self._tree(root.name, start))
        self._agent_trees = [self._tree(_numbered("agent", n + 1), start) for n in range(self._agents)]
        # The stage is set up last, so that a set-up that records its path ends up pointing there.
        fresh = [self._prepare(tree, start, set_up, self._sealed_for_agent) for tree in self._agent_trees]
        if self._station is None:
            return
        for side, name in ((Side.BEST, "one"), (Side.CANDIDATE, "two")):
            tree = self._measuring[side] = self._tree(_numbered(name, self._station), start)
            self._parked_at[tree] = tree.root
            self._move_to_stage(tree)
            if any(fresh):
                (tree.git_folder / _READY).write_text("")
            self._prepare(tree, start, set_up, self._sealed)
            self._sides[side] = start

    def lend(self, best: Revision, lane: int = 0) -> Tree:
        tree = self._agent_trees[lane]
        unmoved = tree.held is not None and tree.held.tree == best.tree
        tree.checkout(best, self._changed_by_agent.get(tree) if unmoved else None)
        self._sealed_for_agent.install(tree.project)
        (tree.git_folder / LENT_MARKER).touch()
        return tree

    def take_back(self, tree: Tree, changed: list[str]) -> None:
        self._changed_by_agent[tree] = changed
        (tree.git_folder / LENT_MARKER).unlink(missing_ok=True)

    def assign(self, side: Side, revision: Revision) -> None:
        super().assign(side, revision)
        if side is Side.CANDIDATE:
            self._stale.add(self._measuring[side])

    def stage(self, side: Side) -> Tree:
        tree, revision = self._measuring[side], self._sides[side]
        self._move_to_stage(tree)
        if tree in self._stale or tree.held is None or tree.held.tree != revision.tree:
            self._reset(tree, revision)
        self._sealed.install(tree.project)
        return tree

    def exchange(self) -> None:
        trees = self._measuring
        trees[Side.BEST], trees[Side.CANDIDATE] = trees[Side.CANDIDATE], trees[Side.BEST]
        self._stale.update(trees.values())

    def written_while_measuring(self) -> list[str]:
        written = []
        for tree in self._measuring.values():
            if tree not in self._stale and (paths := self._written(tree.status().modified)):
                written += paths
                self._stale.add(tree)
        return written

    def learn_by_products(self) -> None:
        for tree in self._measuring.values():
            status = tree.status(whole_folders=True)
            self.by_products.learn([*status.untracked, *status.modified])

    def close(self) -> None:
        self._move_to_stage(None)

    def _written(self, modified: list[str]) -> list[str]:
        own = (path for path in modified if not self.by_products.was_seen(path))
        return [path for path in own if not is_our_file(self.repository.in_project(path))]

    def _reset(self, tree: Tree, revision: Revision) -> None:
        tree.checkout(revision)
        # Ignored files and known by-products stay, so that build caches are warm.
        tree.git.run("clean", "-ffdq", *(f"--exclude={pattern}" for pattern in self.by_products.patterns()))
        self._stale.discard(tree)

    def _move_to_stage(self, tree: Tree | None) -> None:
        if self._staged is tree:
            return
        if self._staged is not None:
            self._staged.root = self._staged.root.rename(self._parked_at[self._staged])
            self._staged = None
        if tree is not None:
            tree.root = tree.root.rename(self._stage)
            self._staged = tree

    def _park_after_a_kill(self) -> None:
        if self._stage.exists():
            git_folder = git_folder_of(self._stage)
            place = Path((git_folder / "gitdir").read_text().rstrip("\n")).parent if git_folder else None
            if place and not (self._home / place.name).exists():
                self._stage.rename(self._home / place.name)
            else:
                shutil.rmtree(self._stage)

    def _tree(self, name: str, start: Revision) -> Tree:
        root = self._home / name
        git_folder = git_folder_of(root)
        if git_folder is None or not (git_folder / _READY).exists():
            shutil.rmtree(root, ignore_errors=True)
            # Locked, or `git worktree prune` would drop a tree while it stands on the stage.
            self.repository.git.run(
                "worktree", "add", "-f", "-f", "--lock", "--detach", str(root), start.commit
            )
            git_folder = Path((root / ".git").read_text().removeprefix("gitdir: ").rstrip("\n"))
            git_folder = (root / git_folder).resolve()
            (git_folder / _READY).touch()
        for lock in git_folder.glob("*.lock"):
            lock.unlink()
        return Tree(self.repository, root, git_folder)

    def _save_unfinished_turn(self, tree: Tree) -> None:
        if (tree.git_folder / LENT_MARKER).exists():
            status = tree.status()
            new = [
                path for path in status.untracked if not (path.endswith("/") or self.by_products.covers(path))
            ]
            self.rescue(tree, [*self._written(status.modified), *new])
            (tree.git_folder / LENT_MARKER).unlink()

    def _prepare(
        self, tree: Tree, start: Revision, set_up: Callable[[Path], None], sealed: SealedFiles
    ) -> bool:
        """Returns whether the tree had to be set up."""
        self._reset(tree, start)
        sealed.install(tree.project)
        for link in self._links:
            place = tree.root / link
            if not place.parent.resolve().is_relative_to(tree.root):
                continue  # It lies behind another link, so it is the user's own data, and shared already.
            if place.is_dir() and not place.is_symlink():
                shutil.rmtree(place)
            if not place.is_symlink():
                place.unlink(missing_ok=True)
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(self.repository.root / link)
        ready = tree.git_folder / _READY
        if ready.read_text() == self._recipe:
            return False
        set_up(tree.project)
        status = tree.status(whole_folders=True)
        self.by_products.learn([*status.untracked, *status.modified])
        ready.write_text(self._recipe)
        return True


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def git_folder_of(root: Path) -> Path | None:
    """Where git keeps this worktree's state, if the two still know each other."""
    try:
        folder = root / (root / ".git").read_text().removeprefix("gitdir: ").rstrip("\n")
        return folder.resolve() if (folder / "gitdir").is_file() else None
    except (OSError, ValueError):
        return None
