"""The branches, tags and stash that all worktrees share. Git is asked only when their files have changed."""

import os
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.signatures import Signature, signature

STASH = "refs/stash"
_FOLDERS = ("refs/heads", "refs/tags")
_FILES = ("packed-refs", STASH, f"logs/{STASH}", "reftable/tables.list")
_HEAD_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list")
_NEWEST_ENTRIES = 200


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
