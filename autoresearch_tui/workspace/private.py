"""Private worktrees outside the project: one for each agent, and two that only ever hold commits."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.contract.paths import PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.agent_tree import AgentTree
from autoresearch_tui.workspace.base import LENT_MARKER, Step, Workspace
from autoresearch_tui.workspace.capture import EditCapture, PrivateCapture
from autoresearch_tui.workspace.leftovers import SetUp, untracked_stamps
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository, Revision, digest
from autoresearch_tui.workspace.scan import Scan, remove
from autoresearch_tui.workspace.sealed import SealedFiles
from autoresearch_tui.workspace.shared_venv import SharedVenv
from autoresearch_tui.workspace.submodules import recorded_submodules
from autoresearch_tui.workspace.sweep import Sweeper
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import Stage, Worktree, vacate

_DELETED = "deleted its worktree"
_SPOILT = "autoresearch-spoilt"
_LARGE_BYTES = 10 << 20
_WRITTEN_BY_TOOLS = re.compile(r"\.(cache|vite.*|tmp)")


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
        sweeps: bool = True,
    ) -> None:
        """`measurer` is the number, from 1, of the pair of measuring trees. With None, measuring is done elsewhere."""
        super().__init__(repository, refs, say)
        self._sealed = sealed
        self._sealed_for_agent = sealed_for_agent
        self._links = [repository.from_root(link) for link in sorted(links)]
        packages = [list(_packages(repository.root / link)) for link in self._links]
        self._recipe = digest(setup, self._links, *([venv.stamp] if venv else []), *filter(None, packages))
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
        self._sweeps = sweeps
        self._sweepers: dict[Worktree, Sweeper] = {}
        self._set_up_on: dict[Worktree, Revision] = {}

    @classmethod
    def check_files(cls, settings: Settings, modes: Mapping[str, str]) -> None:
        submodules = [path for path, mode in modes.items() if mode == SUBMODULE_MODE]
        if submodules and not settings.setup:
            raise UserError(
                f"A private worktree would lack the submodule {listed(submodules)}.",
                'Add `--setup "git submodule update --init --recursive"`.',
            )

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
        sealed = [self.repository.from_root(f"{SESSION_FOLDER}/{name}") for name in self._sealed.files]
        self._sweepers = {tree: Sweeper(tree, self.by_products, sealed) for tree in self._measuring.values()}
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

    def capture(self, guard: PathGuard) -> EditCapture:
        return PrivateCapture(self.repository, self.by_products, guard)

    def mend(self, tree: Tree) -> str:
        assert isinstance(tree, AgentTree)
        if not tree.is_gone:
            unlocked = self._unlock(tree)
            if tree.project.is_dir():
                return self._damage(unlocked)
        assert tree.held
        self._clear(tree, tree.held, tree.held, afresh=True)
        return _DELETED

    def mend_after_measuring(self) -> str:
        self._mend_used()
        damage = _DELETED if self._stage.was_deleted else self._damage(self._unlocked)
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
            raise UserError(f"The check or benchmark {_DELETED}.", "Mend that, then start again.")
        if tree.is_stale or tree.held is None or tree.held.tree != revision.tree:
            if tree.is_used:
                self._unlocked += self._unlock(tree)
            self._reset(tree, revision, self._sides[Side.BEST])
        tree.is_used, tree.scan = True, None
        self._sealed.install(tree.project)
        return tree

    def note(self, side: Side, step: Step) -> None:
        if self._sweeps:
            self._stage.put(tree := self._measuring[side])
            self._sweepers[tree].note(step)

    def sweep(self, side: Side, step: Step) -> bool:
        if not self._sweeps:
            return True
        self._stage.put(tree := self._measuring[side])
        undone = self._sweepers[tree].sweep(step)
        if undone is None and step is Step.SET_UP:
            if side is Side.BEST:
                self._say_once(
                    "set-up-again",
                    "Set-up runs again whenever a run has changed files of it that are too large to save. "
                    "Have the benchmark work on a copy, or run `autoresearch-tui allow stored_state`.",
                )
            trusted = self._set_up_on.get(tree, self._sides[Side.BEST])
            self._clear(tree, self._sides[side], trusted, afresh=True)
            tree.is_stale, tree.is_used = False, True
            return True
        if undone and side is Side.BEST:
            (self.repository.private_folder / "runs-leave-files").touch()
            if (size := sum(undone.values())) > _LARGE_BYTES:
                largest = self.repository.in_project(max(undone, key=undone.__getitem__))
                self._say_once(
                    "large-leftovers",
                    f"Each run writes {size >> 20} MB anew, such as {largest}, since no run may find what "
                    "another left. If that is an input, make it once in `setup`, or `link` it.",
                )
        return undone is not None

    @property
    def runs_leave_files(self) -> bool:
        return self._sweeps and (self.repository.private_folder / "runs-leave-files").exists()

    def _say_once(self, name: str, notice: str) -> None:
        if not (said := self.repository.private_folder / f"said-{name}").exists():
            said.touch()
            self.say(notice)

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
            self._usual_damage.learn(tree.missing_products())
        self._mend_used()
        self._usual_damage.learn(self._unlocked)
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
        return self._blamable(tree, tree.scan.locked)

    def _mend_used(self) -> None:
        self._stage.replace_if_deleted()
        for tree in self._used():
            tree.is_used = False
            self._unlocked += self._unlock(tree)
            if set(tree.missing_products()).difference(self._usual_damage.paths):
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
        self._usual_damage.learn(self._unlock(tree))
        self._learn_from(tree)
        tree.has_changed_submodules, tree.scan = False, None
        tree.set_up = SetUp(self._recipe, submodules, untracked_stamps(tree))
        if not is_agents:
            self._sweepers[tree].note(Step.SET_UP)
            self._set_up_on[tree] = trusted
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
            source = self.repository.root / link
            if not (packages := list(_packages(source))):
                place.symlink_to(source)
            for name in packages:
                (place / name).parent.mkdir(parents=True, exist_ok=True)
                (place / name).symlink_to(self._package_for(tree, source / name, place / name))

    def _package_for(self, tree: Tree, package: Path, place: Path) -> Path | str:
        """A workspace's own package is a link into the checkout, and must lead into the tree."""
        target, root = Path(os.path.realpath(package)), self.repository.root
        if not target.is_relative_to(root) or "node_modules" in target.relative_to(root).parts:
            return package
        inside = target.relative_to(root)
        is_committed = (tree.root / inside.parts[0]).exists() if inside.parts else True
        return os.path.relpath(tree.root / inside, place.parent) if is_committed else package


def _packages(folder: Path) -> Iterator[str]:
    """Those of a node_modules. They are linked one by one, so that each tree has caches of its own beside them."""
    for entry in sorted(folder.iterdir()) if folder.name == "node_modules" and folder.is_dir() else ():
        if (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir():
            yield from (f"{entry.name}/{inner.name}" for inner in sorted(entry.iterdir()))
        elif not _WRITTEN_BY_TOOLS.fullmatch(entry.name):
            yield entry.name


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
