"""The one path at which measuring trees take turns, because two paths can differ in speed by themselves."""

import os
from pathlib import Path

from autoresearch_tui.workspace.worktree import Worktree, unlocked_git_folder, vacate


class Stage:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._tree: Worktree | None = None
        self.was_deleted = False
        """By code that ran on it."""

    def put(self, tree: Worktree | None) -> None:
        self.replace_if_deleted()
        if self._tree is tree:
            return
        if self._tree is not None:
            self._tree.root = self._tree.root.rename(self._tree.home)
            self._tree = None
        if tree is not None:
            if tree.is_gone:
                tree.empty()
            tree.root = tree.root.rename(self.path)
            self._tree = tree

    def replace_if_deleted(self) -> None:
        if self._tree and not self._tree.is_whole:
            self.was_deleted = self._tree.is_used
            self._tree.empty()

    def clear_after_a_kill(self) -> None:
        if os.path.lexists(self.path):
            git_folder = unlocked_git_folder(self.path)
            name = Path((git_folder / "gitdir").read_text().rstrip("\n")).parent.name if git_folder else ""
            if name and not self.path.with_name(name).exists():
                self.path.rename(self.path.with_name(name))
            else:
                vacate(self.path)
