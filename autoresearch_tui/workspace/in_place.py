"""The user's own checkout as the only tree, for projects that can be measured nowhere else."""

import stat
from collections.abc import Callable
from pathlib import Path

from autoresearch_tui.files import write_atomically
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.base import Say, Workspace
from autoresearch_tui.workspace.damage import unlock
from autoresearch_tui.workspace.mending import UsersLocks
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.submodules import checkout_with_submodules
from autoresearch_tui.workspace.tree import Tree


def _way_back(repository: Repository) -> Path:
    return repository.private_folder / "checkout-was-on"


def was_left_in_place(repository: Repository) -> bool:
    """Whether a killed loop still has the user's checkout on one of its commits."""
    return _way_back(repository).exists() and repository.current_branch() is None


class InPlace(Workspace):
    """Detaches the checkout while the loop runs, and puts it back afterwards.

    A tracked file is saved to a ref before it is overwritten, and no untracked file is ever cleaned.
    """

    def __init__(self, repository: Repository, refs: SessionRefs, say: Say) -> None:
        super().__init__(repository, refs, say)
        self._tree = Tree(repository, repository.root, repository.git_folder)
        self._agent_work_is_saved = False
        self._written: list[str] = []
        self._users_locks = UsersLocks(repository.private_folder)
        self._unlocked: list[str] = []
        self._head_as_left: bytes | None = None
        self._root_mode = repository.root.stat().st_mode

    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        place = self.repository.current_branch() or self.repository.head().commit
        self._users_locks.note(self._tree)
        write_atomically(_way_back(self.repository), place)
        self._switch(start)
        set_up(self._tree.project)
        self._users_locks.note(self._tree)
        self._sides = dict.fromkeys(Side, start)

    def lend(self, best: Revision, worker: int = 0) -> Tree:
        self._switch(best)
        self._unlocked.clear()
        return self._tree

    def take_back(self, tree: Tree, changed: list[str]) -> None:
        self._agent_work_is_saved = True
        self._head_as_left = self._head()
        tree.held = None

    def mend(self, tree: Tree) -> str:
        self._unlock()
        unlocked, self._unlocked = self._unlocked, []
        return self.mender.describe(unlocked)

    def mend_after_measuring(self) -> str:
        return self.mend(self._tree)

    def assign(self, side: Side, revision: Revision) -> None:
        super().assign(side, revision)
        self._written.clear()
        self._unlocked.clear()

    def stage(self, side: Side) -> Tree:
        held = self._tree.held
        if held is None or held.tree != self._sides[side].tree:
            self._switch(self._sides[side])
        return self._tree

    def exchange(self) -> None:
        """One tree has no rival to differ from."""

    def written_while_measuring(self) -> list[str]:
        return [*self._written, *self.unexplained(self._modified())]

    def learn_by_products(self) -> None:
        self._unlock()
        self.mender.usual.learn(self._unlocked)
        self.by_products.learn(self._tree.status().modified)

    def close(self) -> None:
        way_back = _way_back(self.repository)
        if was_left_in_place(self.repository):
            self._save_changes()
            if self._head_as_left is None:  # After a kill, the user may have committed here.
                self.rescue(self._tree, [])
            place = way_back.read_text()
            if target := self.repository.find(place):
                self._switch(target)
                self._tree.git.run("checkout", "-q", place, "--")
        way_back.unlink(missing_ok=True)

    def _unlock(self) -> None:
        root = self._tree.root
        if (
            self._root_mode & ~root.stat().st_mode & stat.S_IRWXU
        ):  # The note of the user's locks lies below it.
            root.chmod(self._root_mode)
            self._unlocked.append("./")
        unlocked = unlock(root, *self._users_locks.read(self._tree))
        self._unlocked += self.mender.blamable(self._tree, unlocked)

    def _modified(self) -> list[str]:
        modified = self._tree.status(whole_folders=True).modified
        return [path for path in modified if not is_our_file(self.repository.in_project(path))]

    def _head(self) -> bytes:
        return (self.repository.git_folder / "HEAD").read_bytes()

    def _save_changes(self) -> None:
        self._unlock()
        if self._agent_work_is_saved:  # It is in the index, so whatever differs from that came later.
            later = self._tree.git.paths("diff", "--name-only", "--ignore-submodules", "-z")
            modified = self.unexplained(later)
        else:
            modified = self._modified()
            self._written += self.unexplained(modified)
        if modified or self._head_as_left not in (None, self._head()):  # Or someone has committed here.
            self.rescue(self._tree, modified)
            self._agent_work_is_saved, self._head_as_left = True, self._head()

    def _switch(self, revision: Revision) -> None:
        self._save_changes()
        checkout_with_submodules(self._tree, revision, self.say)
        self._agent_work_is_saved, self._head_as_left = False, self._head()
