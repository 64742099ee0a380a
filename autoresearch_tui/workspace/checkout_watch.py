"""Notices which files change in the user's checkout. It cannot tell who changed them, and reverts nothing."""

import os
import posixpath
import time

from autoresearch_tui.system.git import GitError
from autoresearch_tui.workspace.by_products import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.signatures import Signature, signature
from autoresearch_tui.workspace.tree import Tree

_MOST_FILES_TO_STAT = 1000
_SECONDS_BETWEEN_LOOKS = 2


class CheckoutWatch:
    """Asks git only when a stat call shows a change; in a large checkout, at most every few seconds."""

    def __init__(self, repository: Repository, by_products: ByProducts) -> None:
        self._repository = repository
        self._by_products = by_products
        self._tree = Tree(repository, repository.root, repository.git_folder)
        self._uncommitted: dict[str, Signature] = {}
        self._is_large = False
        self._watched: list[str] = []
        self._times: list[int | None] = []
        self._looked_at: float | None = None

    def begin(self) -> bool:
        """Forgets what has changed so far, unless that is costly. Returns whether it did."""
        if self._looked_at is not None and self._is_large:
            return False
        self.changed(for_certain=self._looked_at is None)
        return True

    def changed(self, *, for_certain: bool) -> list[str] | None:
        """Paths in the project that have changed since the last look. None if it is too soon for another."""
        if not for_certain and self._looked_at is not None:
            if self._is_large and time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
                return None
            if not self._is_large and _change_times(self._watched) == self._times:
                return []
        try:
            return self._look()
        except GitError:  # Trouble in a checkout that the loop does not use must not end it.
            return None

    def _look(self) -> list[str]:
        root, in_project = self._repository.root, self._repository.in_project
        status, before = self._tree.status(), self._uncommitted
        ignored = (path for path in status.ignored if not path.endswith("/"))
        listed = [path for path in (*status.untracked, *ignored) if not self._by_products.covers(path)]
        now = {
            path: signature(root / path)
            for path in (*status.modified, *listed)
            if not is_our_file(in_project(path))
        }
        if not self._is_large:
            self._watch([*self._tree.git.paths("ls-files", "-z"), *now])
        self._uncommitted, self._looked_at = now, time.monotonic()
        # A file that was only committed leaves the list with its signature unchanged.
        changed = (p for p in {*now, *before} if p not in before or before[p] != signature(root / p))
        return sorted(map(in_project, changed))

    def _watch(self, files: list[str]) -> None:
        self._is_large = len(files) > _MOST_FILES_TO_STAT
        paths = {""}
        for file in () if self._is_large else files:
            path = file
            while path not in paths:  # Its folders too, whose times show new files.
                paths.add(path)
                path = posixpath.dirname(path)
        self._watched = [f"{self._repository.root}/{path}" for path in paths]
        self._times = _change_times(self._watched)


def _change_times(paths: list[str]) -> list[int | None]:
    times: list[int | None] = []
    for path in paths:
        try:
            times.append(os.lstat(path).st_ctime_ns)
        except OSError:
            times.append(None)
    return times
