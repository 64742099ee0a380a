"""One git working tree: what it holds, what has changed in it, and switching it to a commit."""

import os
import re
import tempfile
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.repository import Repository, Revision

_MOST_NAMED = 100


def is_among(path: str, paths: Container[str]) -> bool:
    """Whether the path is there, or a folder above it."""
    return path in paths or any(path[: slash.end()] in paths for slash in re.finditer("/", path))


@dataclass(slots=True)
class TreeStatus:
    """Paths from the repository's root. A folder that is listed whole ends in a slash."""

    modified: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    """The submodules that are on another commit."""


class Tree:
    def __init__(
        self, repository: Repository, root: Path, git_folder: Path, index: Path | None = None
    ) -> None:
        """With `index`, staging happens in that file, and the tree's own index is left alone."""
        self._index = {"GIT_INDEX_FILE": str(index)} if index else {}
        self.repository = repository
        self.git_folder = git_folder
        self.held: Revision | None = None
        self.built = ""
        """The git tree that the check last built here."""
        self.clearings = 0
        """How often its untracked files were cleared away."""
        self.has_changed_submodules = False
        """Stays set until they are put right."""
        self.strays: list[str] = []
        """New files that an agent left inside submodules."""
        self._last_written: dict[str, int] = {}
        self._commands: dict[Path, Git] = {}
        self.root = root

    @property
    def project(self) -> Path:
        return self.root / self.repository.prefix

    @property
    def git(self) -> Git:
        if self.root not in self._commands:
            # Named outright, so that a damaged tree can never lead git up into some other repository.
            place = {"GIT_DIR": str(self.git_folder), "GIT_WORK_TREE": str(self.root)}
            self._commands[self.root] = Git(self.root, place | self._index)
        return self._commands[self.root]

    def clear_stale_locks(self) -> None:
        """Only for a private worktree in which nothing runs."""
        for lock in self.git_folder.glob("*.lock"):
            lock.unlink()

    def notice_edits(self) -> None:
        if self.repository.ignores_stat:
            self.git.ask("update-index", "-q", "--really-refresh")

    def status(self, *, whole_folders: bool = False) -> TreeStatus:
        self.notice_edits()
        untracked = f"--untracked-files={'normal' if whole_folders else 'all'}"
        status = TreeStatus()
        for entry in self.git.paths(
            "status", "--porcelain=v2", "-z", "--no-renames", "--ignored=matching", untracked
        ):
            if entry[0] in "?!":
                (status.untracked if entry[0] == "?" else status.ignored).append(entry[2:])
            elif entry[0] in "1u":
                fields = entry.split(" ", 8 if entry[0] == "1" else 10)
                (status.submodules if fields[2][0] == "S" else status.modified).append(fields[-1])
                if fields[2][0] == "S" and (fields[2][1] == "C" or fields[1] != ".M"):
                    status.moved.append(fields[-1])
                self.has_changed_submodules |= fields[2] not in ("N...", "S..U")
        return status

    def snapshot(self, paths: Sequence[str]) -> str:
        """Stages these paths as they now are, and returns the id of the whole tree."""
        if paths:
            self.notice_edits()
            for place in (self.root / path for path in paths):
                if (
                    place.is_fifo() or place.is_socket()
                ):  # Git cannot hold these, so the file counts as deleted.
                    place.unlink()
            listed = "".join(f"{path}\0" for path in paths)
            options = ("--add", "--remove", "--replace", "--ignore-skip-worktree-entries")
            self.git.run("update-index", *options, "-z", "--stdin", stdin=listed)
        return self.git.run("write-tree")

    def set_index(self, paths: Sequence[str], source: Revision) -> None:
        listed = "\0".join(paths)
        self.git.run(
            "reset", "-q", source.commit, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed
        )

    def listing(self, *command: str, near: Sequence[str]) -> list[str]:
        """What it lists at and below these paths. Where they are too many to name, it lists all."""
        named = near if len(near) <= _MOST_NAMED else ()
        return self.git.paths(*command, "--", *named) if near else []

    def staged(self, tree: str, kinds: str = "ADMTU", *options: str) -> list[str]:
        """The paths at which the index differs from `tree` in one of these ways."""
        options += ("--cached", f"--diff-filter={kinds}", "--name-only", "-z")
        return self.git.paths("diff-index", *options, tree)

    def differences(self, revision: Revision) -> list[str]:
        """A submodule counts if it is on another commit."""
        self.notice_edits()
        return self.git.paths("diff-index", "--name-only", "--ignore-submodules=dirty", "-z", revision.tree)

    def untracked_in_the_way(self, revision: Revision) -> list[str]:
        """What writing the files of `revision` would destroy. Git itself does not spare what is ignored."""
        arriving = self.staged(revision.tree, "D")
        above = {str(folder) for path in arriving for folder in Path(path).parents}
        files = {p for p in {*arriving, *above} if (self.root / p).is_symlink() or (self.root / p).is_file()}
        # A file where a folder must go, or the reverse, may well be tracked.
        clashing = (files & above) | {path for path in arriving if (self.root / path).is_dir()}
        untracked = {path for path in clashing if self.git.paths("ls-files", "--others", "-z", "--", path)}
        return sorted(untracked | (files - above))

    def checkout(self, revision: Revision, differing: Iterable[str] | None = None) -> list[str]:
        """Makes the tracked files those of `revision`, submodules aside, and returns which differed.

        `differing` spares asking git which will change.
        """
        paths = self.differences(revision) if differing is None else list(differing)
        self.note_times(paths)
        self.held = None
        self.git.run("checkout", "-q", "--force", "--detach", revision.commit)
        self.renew_times(paths)
        self.held = revision
        return paths

    def write_over(self, base: Revision, change: Revision) -> None:
        """In a tree that holds `base`, leaves the files of `change` as if someone had just edited them."""
        paths = [each.path for each in self.repository.changes(base.tree, change.tree)]
        self.note_times(paths)
        self.git.run("restore", f"--source={change.commit}", "--worktree", "--", ".")
        self.renew_times(paths)

    def note_times(self, paths: Iterable[str]) -> None:
        for path in paths:
            if (second := self._second(path)) is not None:
                self._last_written[path] = second

    def renew_times(self, paths: Iterable[str]) -> None:
        """Gives each rewritten file a later whole second than it had.

        Caches keyed on size and whole seconds, such as Python's bytecode, would otherwise serve the
        previous version after a quick edit of the same length.
        """
        for path in paths:
            before, now = self._last_written.get(path), self._second(path)
            if before is not None and now is not None and now <= before:
                os.utime(self.root / path, (time.time(), before + 1), follow_symlinks=False)

    def _second(self, path: str) -> int | None:
        try:
            return int((self.root / path).lstat().st_mtime)
        except OSError:
            return None


@contextmanager
def staging(repository: Repository, content: str, root: Path | None = None) -> Iterator[Tree]:
    """The user's checkout, or else `root`, with a passing index of its own that holds the git tree `content`."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Tree(repository, root or repository.root, repository.git_folder, Path(scratch, "index"))
        tree.git.run("read-tree", content)
        yield tree
