"""Notices which of the user's files and refs change. It cannot tell who changed them, and reverts nothing."""

import os
import posixpath
import time
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.system.git import GitError
from autoresearch_tui.workspace.leftovers import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.scan import Signature, signature, signatures
from autoresearch_tui.workspace.tree import Tree

_MOST_FILES_TO_STAT = 1000
_SECONDS_BETWEEN_LOOKS = 2
STASH = "refs/stash"
_FOLDERS = ("refs/heads", "refs/tags")
_FILES = ("packed-refs", STASH, f"logs/{STASH}", "reftable/tables.list")
_HEAD_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list")
_NEWEST_ENTRIES = 200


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
        now = signatures(root, (p for p in (*status.modified, *listed) if not is_our_file(in_project(p))))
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


@dataclass(frozen=True, slots=True)
class SharedRefs:
    values: dict[str, str]
    """The object that each branch and tag names."""
    stashes: list[str]


@dataclass(frozen=True, slots=True)
class ReflogEntry:
    commit: str
    email: str


class RefWatch:
    """The branches, tags and stash that all worktrees share. Git is asked only when their files have changed."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._files: dict[Path, Signature] | None = None
        self._refs = SharedRefs({}, [])

    def read(self) -> SharedRefs:
        common, git = self._repository.common_folder, self._repository.git
        paths = [common / name for name in _FILES]
        for top in _FOLDERS:
            paths += (Path(folder, name) for folder, _, names in os.walk(common / top) for name in names)
        files = {path: signature(path) for path in paths}
        if files != self._files:
            listing = git.run("for-each-ref", "--format=%(refname) %(objectname)", *_FOLDERS, STASH)
            values = dict(line.split(" ") for line in listing.split("\n") if line)
            stashes = git.ask("rev-list", "--walk-reflogs", STASH, "--") if values.pop(STASH, None) else None
            self._files, self._refs = files, SharedRefs(values, (stashes or "").split())
        return self._refs

    def head_signature(self) -> list[Signature]:
        """Changes whenever the HEAD of the user's checkout does."""
        return [signature(self._repository.git_folder / name) for name in _HEAD_FILES]

    def reflog(self, ref: str) -> list[ReflogEntry]:
        """Newest first."""
        options = ("--walk-reflogs", "--no-show-signature", f"-{_NEWEST_ENTRIES}", "--format=%H %ge")
        lines = (self._repository.git.ask("log", *options, ref, "--") or "").split("\n")
        return [ReflogEntry(*line.split(" ", 1)) for line in lines if line]
