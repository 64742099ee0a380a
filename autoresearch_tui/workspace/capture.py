"""Turns whatever an agent did to a tree into one git tree, and a list of what git would not show."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.workspace.by_products import ByProducts
from autoresearch_tui.workspace.damage import remove
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import FileChange, Revision
from autoresearch_tui.workspace.signatures import Signature, signature
from autoresearch_tui.workspace.submodules import changes_in_submodules
from autoresearch_tui.workspace.tree import Tree, TreeStatus


@dataclass(frozen=True, slots=True)
class Edit:
    tree: str
    changes: list[FileChange]
    untracked_touched: list[str]
    """Files that were there, untracked, before the turn. They are not ours to commit or delete."""
    ignored_touched: list[str]
    nested_repositories: list[str]


class EditCapture:
    """Compares a tree after each of the agent's turns with the best commit, and with how it was before."""

    def __init__(self, by_products: ByProducts, guard: PathGuard, *, tree_is_private: bool) -> None:
        self._guard = guard
        self._by_products = by_products
        self._private = tree_is_private
        self._before: dict[str, Signature] | None = None
        self._clearings = 0
        self._in_submodules: set[str] = set()

    def before_turn(self, tree: Tree) -> None:
        # Nothing else writes to a private tree, so the look that ended the last turn still holds.
        if self._before is None or not self._private or self._clearings != tree.clearings:
            status, self._clearings = tree.status(), tree.clearings
            self._before = _signatures(tree, [*status.untracked, *status.ignored])
            self._in_submodules = set(changes_in_submodules(tree, status)[1])

    def after_turn(self, tree: Tree, best: Revision) -> Edit:
        if self._clearings != tree.clearings:  # It was deleted in the turn, and has been made again.
            self.before_turn(tree)
        if self._private:  # An agent that was ended in mid-command leaves its lock.
            (tree.git_folder / "index.lock").unlink(missing_ok=True)
        edit, status, new, nested = self._read(tree, best)
        self._leave_behind(tree, status, {*new, *nested}, nested)
        return edit

    def so_far(self, tree: Tree, best: Revision) -> Edit:
        """In the middle of a turn. It works on a copy of the index, so the agent notices nothing."""
        with TemporaryDirectory() as scratch:
            index = Path(shutil.copy2(tree.git_folder / "index", scratch))
            return self._read(Tree(tree.repository, tree.root, tree.git_folder, index), best)[0]

    @contextmanager
    def not_the_agents(self, tree: Tree, edit: Edit) -> Iterator[list[str]]:
        """Untracked files that are written meanwhile are no part of the edit. The list names them afterwards."""
        written: list[str] = []
        before = _untracked_signatures(tree)
        try:
            yield written
        finally:
            now, edited = _untracked_signatures(tree), {change.path for change in edit.changes}
            written += [path for path in {*before, *now} - edited if before.get(path) != now.get(path)]
            self._before = (self._before or {}) | _signatures(tree, written)

    def _read(self, tree: Tree, best: Revision) -> tuple[Edit, TreeStatus, list[str], list[str]]:
        before, status = self._before or {}, tree.status()
        nested = [path for path in status.untracked if path.endswith("/") and self._is_new_work(path)]
        new = [path for path in status.untracked if not path.endswith("/") and self._is_new_work(path)]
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
        return path not in (self._before or {}) and not self._by_products.covers(path)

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
            for path, now in _signatures(tree, paths).items()
            if not path.endswith("/")
            and now != before.get(path)
            and not self._by_products.covers(path)
            and not is_our_file(tree.repository.in_project(path))
        ]

    def _leave_behind(self, tree: Tree, status: TreeStatus, gone: set[str], nested: list[str]) -> None:
        if self._private:
            for folder in nested:
                remove(tree.root / folder)
            left = (path for path in (*status.untracked, *status.ignored) if path not in gone)
            self._before = _signatures(tree, left)


def _untracked_signatures(tree: Tree) -> dict[str, Signature]:
    status = tree.status()
    return _signatures(tree, [*status.untracked, *status.ignored])


def _signatures(tree: Tree, paths: Iterable[str]) -> dict[str, Signature]:
    return {path: signature(tree.root / path) for path in paths}
