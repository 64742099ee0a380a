"""Private worktrees outside the project: one for each agent, and two that only ever hold commits."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.base import Say, Workspace
from autoresearch_tui.workspace.damage import DELETED, Damaged, remove, unlock
from autoresearch_tui.workspace.leftovers import SetUp, untracked_stamps
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision, digest
from autoresearch_tui.workspace.sealed import SealedFiles
from autoresearch_tui.workspace.submodules import recorded_submodules
from autoresearch_tui.workspace.tree import Tree

_READY = "autoresearch-ready"
_SPOILT = "autoresearch-spoilt"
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
        self._has_set_up = bool(setup)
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
        self._set_ups: dict[Tree, SetUp] = {}
        self._git_links: dict[Tree, bytes] = {}
        self._outdated: set[Tree] = set()
        self._used: set[Tree] = set()
        """Measuring trees in which code may have run since they were last mended."""
        self._unlocked: list[str] = []
        self._was_deleted = False
        self._being_spoilt: Tree | None = None

    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        self._set_up = set_up
        self._sides = dict.fromkeys(Side, start)
        self._home.mkdir(parents=True, exist_ok=True)
        self._park_after_a_kill()
        self.by_products.learn(self._links)
        for root in self._home.glob("agent*") if self._station in (None, 1) else ():
            self._save_unfinished_turn(self._tree(root.name, start))
        self._agent_trees = [self._tree(_numbered("agent", n + 1), start) for n in range(self._agents)]
        if self._station is not None:
            for side, name in ((Side.BEST, "one"), (Side.CANDIDATE, "two")):
                tree = self._measuring[side] = self._tree(_numbered(name, self._station), start)
                self._parked_at[tree] = tree.root
        for tree in self._agent_trees:
            if tree in self._set_ups and self._set_ups[tree].submodules and tree.status().submodules:
                del self._set_ups[tree]
            self._reset(tree, start, start)
        for side in self._measuring:
            self.stage(side)
        self._used.clear()

    def lend(self, best: Revision, lane: int = 0) -> Tree:
        tree = self._agent_trees[lane]
        unmoved = tree.held is not None and tree.held.tree == best.tree
        known = self._changed_by_agent.get(tree) if unmoved else None
        is_unfit = tree not in self._set_ups or tree.has_changed_submodules or _is_gone(tree.root)
        if is_unfit or self._moves_submodule(tree, best, tree.checkout(best, known)):
            self._clear(tree, best, best, afresh=True)
        self._sealed_for_agent.install(tree.project)
        (tree.git_folder / LENT_MARKER).touch()
        return tree

    def mend(self, tree: Tree) -> str:
        if not _is_gone(tree.root):
            unlocked = self._unlock(tree)
            if tree.project.is_dir():
                return self.mender.describe(unlocked)
        assert tree.held
        self._clear(tree, tree.held, tree.held, afresh=True)
        return DELETED

    def mend_after_measuring(self) -> str:
        self._mend_used()
        damage = DELETED if self._was_deleted else self.mender.describe(self._unlocked)
        self._was_deleted, self._unlocked = False, []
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
        self._changed_by_agent[tree] = changed
        (tree.git_folder / LENT_MARKER).unlink(missing_ok=True)

    def assign(self, side: Side, revision: Revision) -> None:
        super().assign(side, revision)
        if side is Side.CANDIDATE:
            self.mend_after_measuring()  # What earlier code did is no fault of this one's.
            self._stale.add(self._measuring[side])

    def stage(self, side: Side) -> Tree:
        tree, revision = self._measuring[side], self._sides[side]
        self._move_to_stage(tree)
        if self._was_deleted:
            raise Damaged(DELETED)
        if tree in self._stale or tree.held is None or tree.held.tree != revision.tree:
            if tree in self._used:
                self._unlocked += self._unlock(tree)
            self._reset(tree, revision, self._sides[Side.BEST])
        self._used.add(tree)
        self._sealed.install(tree.project)
        return tree

    def renew(self, side: Side, set_up: Callable[[Path], None]) -> None:
        """Leaves in this side's tree only its commit, the links, and what `set_up` makes of them."""
        tree, revision = self._measuring[side], self._sides[side]
        self.mend_after_measuring()
        self._move_to_stage(tree)
        usual, self._set_up = self._set_up, set_up
        try:
            self._clear(tree, revision, revision, afresh=True)
        finally:
            self._set_up = usual
        self._stale.discard(tree)
        self._outdated.discard(tree)
        SetUp.forget(tree)  # The next loop must not inherit what set-up made of some other commit.

    def exchange(self) -> None:
        trees = self._measuring
        trees[Side.BEST], trees[Side.CANDIDATE] = trees[Side.CANDIDATE], trees[Side.BEST]
        self._stale.update(trees.values())

    def written_while_measuring(self) -> list[str]:
        written = []
        for tree in self._measuring.values():
            self._move_to_stage(tree)  # Its submodules know no other path.
            if tree not in self._stale and (paths := self._written(tree.status().modified)):
                written += paths
                self._stale.add(tree)
        return written

    def learn_by_products(self) -> None:
        for tree in self._used:
            self.mender.usual.learn(self._set_ups[tree].missing(tree))
        self._mend_used()
        self.mender.usual.learn(self._unlocked)
        for tree in self._measuring.values():
            self._move_to_stage(tree)
            status = tree.status(whole_folders=True)
            self.by_products.learn([*status.untracked, *status.modified])

    def close(self) -> None:
        self._move_to_stage(None)

    def _written(self, modified: list[str]) -> list[str]:
        own = (path for path in modified if not self.by_products.was_seen(path))
        return [path for path in own if not is_our_file(self.repository.in_project(path))]

    def _unlock(self, tree: Tree) -> list[str]:
        # Installed packages and data would make the look slow.
        return self.mender.unlock(tree, self._set_ups[tree].products if tree in self._set_ups else ())

    def _mend_used(self) -> None:
        self._replace_deleted_stage()
        while self._used:
            tree = self._used.pop()
            self._unlocked += self._unlock(tree)
            if set(self._set_ups[tree].missing(tree)).difference(self.mender.usual.paths):
                self._outdate(tree)

    def _outdate(self, tree: Tree) -> None:
        """It is made afresh when it next changes its code."""
        self._outdated.add(tree)
        SetUp.forget(tree)

    def _replace_deleted_stage(self) -> None:
        tree = self._staged
        if tree and (_is_gone(tree.root) or not _has_its_folders(tree)):
            self._was_deleted = tree in self._used
            self._empty(tree)

    def _reset(self, tree: Tree, revision: Revision, trusted: Revision) -> None:
        spoilt = tree.git_folder / _SPOILT
        if tree not in self._set_ups or tree in self._outdated:
            self._outdated.discard(tree)
            self._clear(tree, revision, trusted, afresh=True)
        else:
            differing = tree.checkout(revision)
            if self._moves_submodule(tree, revision, differing):
                self._clear(tree, revision, trusted, afresh=True)
            elif tree is not self._being_spoilt and (
                # A build overwrites its copy of a file that changed, but keeps that of a file that left.
                spoilt.exists() or not all(os.path.lexists(tree.root / path) for path in differing)
            ):
                self._clear(tree, revision, trusted)
            else:
                # Ignored files and known by-products stay, so that build caches are warm.
                patterns = self.by_products.patterns()
                tree.git.run("clean", "-ffdq", *(f"--exclude={pattern}" for pattern in patterns))
        if tree is not self._being_spoilt:
            spoilt.unlink(missing_ok=True)
        self._stale.discard(tree)

    def _moves_submodule(self, tree: Tree, revision: Revision, differing: list[str]) -> bool:
        """Then set-up must run again, since it fetches the submodules and may build them."""
        known = self._set_ups[tree].submodules
        if not any(path in known or (tree.root / path).is_dir() for path in differing):
            return False
        return recorded_submodules(tree, revision.commit) != known

    def _clear(self, tree: Tree, revision: Revision, trusted: Revision, *, afresh: bool = False) -> None:
        """Leaves only `revision` and what set-up makes. Set-up runs on trusted code, as it did at first."""
        tree.built = ""
        tree.clearings += 1
        if not afresh and self._set_ups[tree].restore(tree):
            return
        self._empty(tree)
        submodules = recorded_submodules(tree, revision.commit)
        if trusted != revision and recorded_submodules(tree, trusted.commit) != submodules:
            trusted = revision
        tree.checkout(trusted, [])
        is_agents = tree not in self._parked_at
        (self._sealed_for_agent if is_agents else self._sealed).install(tree.project)
        self._link(tree)
        self._set_up(tree.project)
        self.mender.usual.learn(self._unlock(tree))
        status = tree.status(whole_folders=True)
        self.by_products.learn([*status.untracked, *status.modified])
        tree.has_changed_submodules = False
        self._set_ups[tree] = SetUp(self._recipe, submodules, untracked_stamps(tree))
        self._set_ups[tree].write(tree)
        if trusted != revision:
            tree.checkout(revision)
        # The stage is set up last, so that a set-up that records its path ends up pointing there.
        for other in self._parked_at if is_agents and self._has_set_up else ():
            self._outdate(other)

    def _empty(self, tree: Tree) -> None:
        SetUp.forget(tree)
        self._set_ups.pop(tree, None)
        self._stale.add(tree)
        self._used.discard(tree)
        tree.held = None
        _vacate(tree.root)
        tree.root.mkdir(parents=True)
        (tree.root / ".git").write_bytes(self._git_links[tree])
        (tree.git_folder / "index.lock").unlink(missing_ok=True)
        (tree.git_folder / "index").unlink(missing_ok=True)

    def _move_to_stage(self, tree: Tree | None) -> None:
        self._replace_deleted_stage()
        if self._staged is tree:
            return
        if self._staged is not None:
            self._staged.root = self._staged.root.rename(self._parked_at[self._staged])
            self._staged = None
        if tree is not None:
            if _is_gone(tree.root):
                self._empty(tree)
            tree.root = tree.root.rename(self._stage)
            self._staged = tree

    def _park_after_a_kill(self) -> None:
        if os.path.lexists(self._stage):
            git_folder = _unlocked_git_folder(self._stage)
            place = Path((git_folder / "gitdir").read_text().rstrip("\n")).parent if git_folder else None
            if place and not (self._home / place.name).exists():
                self._stage.rename(self._home / place.name)
            else:
                _vacate(self._stage)

    def _tree(self, name: str, start: Revision) -> Tree:
        root = self._home / name
        git_folder = _unlocked_git_folder(root)
        if git_folder is None or not (git_folder / _READY).exists():
            _vacate(root)
            # Locked, or `git worktree prune` would drop a tree while it stands on the stage.
            self.repository.git.run(
                "worktree", "add", "-f", "-f", "--lock", "--detach", "--no-checkout", str(root), start.commit
            )
            git_folder = Path((root / ".git").read_text().removeprefix("gitdir: ").rstrip("\n"))
            git_folder = (root / git_folder).resolve()
            (git_folder / _READY).touch()
        for lock in git_folder.glob("*.lock"):
            lock.unlink()
        tree = Tree(self.repository, root, git_folder)
        self._git_links[tree] = (root / ".git").read_bytes()
        set_up = SetUp.read(tree)
        if set_up and set_up.recipe == self._recipe:
            self._set_ups[tree] = set_up
        unlock(root, set_up.products if set_up else ())
        return tree

    def _save_unfinished_turn(self, tree: Tree) -> None:
        if (tree.git_folder / LENT_MARKER).exists():
            status = tree.status()
            new = [
                path for path in status.untracked if not (path.endswith("/") or self.by_products.covers(path))
            ]
            self.rescue(tree, [*self._written(status.modified), *new])
            (tree.git_folder / LENT_MARKER).unlink()

    def _link(self, tree: Tree) -> None:
        for link in self._links:
            place = tree.root / link
            if not place.parent.resolve().is_relative_to(tree.root):
                continue  # It lies behind another link, so it is the user's own data, and shared already.
            remove(place)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(self.repository.root / link)


def _is_gone(root: Path) -> bool:
    return root.is_symlink() or not root.is_dir()


def _has_its_folders(tree: Tree) -> bool:
    """A tree that cannot be entered has them, as far as can be told. An emptied one needs no project yet."""
    try:
        (tree.root / ".git").stat()
        return tree.held is None or bool(tree.project.stat())
    except OSError as error:
        return isinstance(error, PermissionError)


def _vacate(root: Path) -> None:
    remove(root)
    if root.exists():  # It holds files of another user, such as a container's.
        root.rename(root.with_name(f"unremovable-{time.time_ns()}"))


def _unlocked_git_folder(root: Path) -> Path | None:
    if _is_gone(root):
        return None
    return git_folder_of(root) or (git_folder_of(root) if unlock(root) else None)


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def git_folder_of(root: Path) -> Path | None:
    """Where git keeps this worktree's state, if the two still know each other."""
    try:
        folder = root / (root / ".git").read_text().removeprefix("gitdir: ").rstrip("\n")
        return folder.resolve() if (folder / "gitdir").is_file() else None
    except (OSError, ValueError):
        return None
