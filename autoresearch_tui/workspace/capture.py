"""Turns whatever an agent did to a tree into one git tree, and a list of what git would not show."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.leftovers import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import FileChange, Repository, Revision
from autoresearch_tui.workspace.scan import Signature, remove, signatures, signatures_under
from autoresearch_tui.workspace.submodules import changes_in_submodules
from autoresearch_tui.workspace.tree import Tree, TreeStatus, is_among
from autoresearch_tui.workspace.users_tree import UsersTree
from autoresearch_tui.workspace.watch import CheckoutWatch


@dataclass(frozen=True, slots=True)
class Edit:
    tree: str
    changes: list[FileChange]
    untracked_touched: list[str]
    """Files that were there, untracked, before the turn. They are not ours to commit or delete."""
    ignored_touched: list[str]
    nested_repositories: list[str]
    left_out: Sequence[str] = ()
    """New files in scope that git ignores."""


class EditCapture(ABC):
    """Compares a tree after each of the agent's turns with the best commit, and with how it was before."""

    def __init__(self, by_products: ByProducts, guard: PathGuard) -> None:
        self._guard = guard
        self._by_products = by_products
        self._before: dict[str, Signature] = {}
        self._in_submodules: set[str] = set()

    @abstractmethod
    def before_turn(self, tree: Tree, run: int) -> None: ...

    def after_turn(self, tree: Tree, best: Revision) -> Edit:
        return self._read(tree, best)[0]

    @contextmanager
    def so_far(self, tree: Tree, best: Revision) -> Iterator[Edit]:
        """Around a try in the middle of a turn. It works on a copy of the index, so the agent notices nothing."""
        with TemporaryDirectory() as scratch:
            index = Path(shutil.copy2(tree.git_folder / "index", scratch))
            edit = self._read(Tree(tree.repository, tree.root, tree.git_folder, index), best)[0]
        yield edit

    def save_overwritten(self, tree: Tree, folder: Path) -> list[str]:
        """Names the user's untracked files that the turn changed, and puts what they held in `folder`."""
        return []

    @abstractmethod
    def notices(self, edit: Edit, run: int) -> list[str]:
        """What became of the files in the user's checkout during the turn."""

    def _look(self, tree: Tree) -> TreeStatus:
        status = tree.status()
        self._before = signatures(tree.root, [*status.untracked, *status.ignored])
        self._in_submodules = set(changes_in_submodules(tree, status)[1])
        return status

    def _read(self, tree: Tree, best: Revision) -> tuple[Edit, TreeStatus, list[str], list[str]]:
        before, status = self._before, tree.status()
        nested = [path for path in status.untracked if path.endswith("/") and self._is_new_work(path)]
        new = [path for path in status.untracked if not path.endswith("/") and self._is_new_work(path)]
        if isinstance(tree, UsersTree):  # It may be the user who staged something during the turn.
            tree.save_staged(tree.unstaged(), best.tree)
        content = tree.snapshot([*status.modified, *new])
        changes = tree.repository.changes(best.tree, content) if content != best.tree else []
        # The agent may have staged or committed these itself.
        if strays := [change.path for change in changes if self._is_stray(tree, change)]:
            tree.set_index(strays, best)
            content = tree.snapshot([])
            changes = [change for change in changes if change.path not in strays]
            status = tree.status()
        submodules = self._edited_submodules(tree, status)
        tree.has_changed_submodules = bool(submodules)
        edit = Edit(
            content,
            changes,
            self._touched(tree, [path for path in before if path not in status.ignored], before),
            self._touched(tree, status.ignored, before),
            [*nested, *submodules],
            ignored_in_scope(tree, self._guard, filter(self._is_new_work, status.ignored)),
        )
        return edit, status, new, nested

    def _edited_submodules(self, tree: Tree, status: TreeStatus) -> list[str]:
        changed, untracked = changes_in_submodules(tree, status)
        tree.strays = [
            path for path in untracked if path not in self._in_submodules and self._is_new_work(path)
        ]
        changed += tree.strays
        return [
            name for name in status.submodules if any(f"{path}/".startswith(f"{name}/") for path in changed)
        ]

    def _is_new_work(self, path: str) -> bool:
        return not is_among(path, self._before) and not self._by_products.covers(path)

    def _is_stray(self, tree: Tree, change: FileChange) -> bool:
        path = tree.repository.in_project(change.path)
        if is_our_file(path):
            return True
        if change.is_new:
            return not self._is_new_work(change.path)
        # A tracked file that the benchmark rewrites, which the agent may have run in good faith.
        return self._by_products.was_seen(change.path) and self._guard.judge(path) is not Access.ALLOWED

    def _touched(self, tree: Tree, paths: list[str], before: dict[str, Signature]) -> list[str]:
        return [
            path
            for path, now in signatures(tree.root, paths).items()
            if not path.endswith("/")
            and now != before.get(path)
            and not self._by_products.covers(path)
            and not is_our_file(tree.repository.in_project(path))
        ]


class PrivateCapture(EditCapture):
    def __init__(self, repository: Repository, by_products: ByProducts, guard: PathGuard) -> None:
        super().__init__(by_products, guard)
        self._clearings: int | None = None
        self._watch = CheckoutWatch(repository, by_products)
        self._since = 0
        self._named: set[str] = set()

    def before_turn(self, tree: Tree, run: int) -> None:
        self._look_if_cleared(tree)
        if self._watch.begin():
            self._since = run

    def after_turn(self, tree: Tree, best: Revision) -> Edit:
        self._look_if_cleared(tree)  # It may have been deleted in the turn, and made again.
        (tree.git_folder / "index.lock").unlink(missing_ok=True)  # An agent may be ended in mid-command.
        edit, status, new, nested = self._read(tree, best)
        for folder in nested:
            remove(tree.root / folder)
        self._before = signatures(tree.root, sorted({*status.untracked, *status.ignored} - {*new, *nested}))
        return edit

    def notices(self, edit: Edit, run: int) -> list[str]:
        since, paths = self._since, self._watch.changed(for_certain=not edit.changes)
        if paths is None:
            return []
        self._since = run
        if edit.changes:  # A user who is at work on a file hears of it once.
            paths = [path for path in paths if path not in self._named]
        self._named.update(paths)
        when = "during the turn" if since == run else f"since the turn of run {since}"
        notice = (
            f"Changed in your checkout {when}, by you or by the agent: {listed(paths)}. "
            "That is left as it is, and not measured: only the agent's own worktree counts."
        )
        return [notice] if paths else []

    def _look_if_cleared(self, tree: Tree) -> None:
        # Nothing else writes to a private tree, so the look that ended the last turn still holds.
        if self._clearings != tree.clearings:
            self._clearings = tree.clearings
            self._look(tree)


def ignored_in_scope(tree: Tree, guard: PathGuard, ignored: Iterable[str]) -> list[str]:
    files = signatures_under(tree.root, ignored)
    return [path for path in files if guard.judge(tree.repository.in_project(path)) is Access.ALLOWED]
