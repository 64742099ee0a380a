"""The agent's worktree. It is scanned after each turn anyway, so a plain edit needs no second look by git."""

import stat
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from autoresearch_tui.system.git import Git, GitBatch
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.scan import Scan, remove
from autoresearch_tui.workspace.sealed import SealedFile
from autoresearch_tui.workspace.tree import TreeStatus
from autoresearch_tui.workspace.worktree import MOST_EDITS, Worktree

_MOST_BYTES = 1 << 20
_STORED_MODE = 0o170100  # The kind of file, and whether its owner can run it.


class TreeWriter:
    """Makes a git tree of a few rewritten files without the index, whose cost grows with the repository.

    Git reads attributes once, so make a new one when they may have changed.
    """

    def __init__(self, git: Git, root: Path) -> None:
        self._root = root
        self._blobs = GitBatch(git, "hash-object", "-w", "--stdin-paths")
        self._trees = GitBatch(git, "mktree", "-z", "--batch", "--missing")
        self._listing = lru_cache(lambda tree: git.paths("ls-tree", "-z", tree))

    def with_files(self, tree: str, paths: Sequence[str], folder: str = "") -> str | None:
        """`tree` with these files as they now are. None where only the index can tell what git would store."""
        entries = {name: entry for entry, name in (line.split("\t", 1) for line in self._listing(tree))}
        if ".gitattributes" in entries and not (self._root / folder / ".gitattributes").exists():
            return None  # A sparse checkout leaves it to the index.
        for name in {path.partition("/")[0] for path in paths}:
            if name not in entries:
                return None
            mode, kind, old = entries[name].split()
            if kind == "tree":
                inner = [path.partition("/")[2] for path in paths if path.startswith(f"{name}/")]
                new = self.with_files(old, inner, f"{folder}{name}/")
            else:
                new = self._blob(folder + name, int(mode, 8))
            if new is None:
                return None
            entries[name] = f"{mode} {kind} {new}"
        return self._trees.run("".join(f"{entry}\t{name}\0" for name, entry in entries.items()) + "\0")

    def _blob(self, path: str, mode: int) -> str | None:
        place = self._root / path
        about = place.lstat()
        is_alike = stat.S_ISREG(mode) and not (about.st_mode ^ mode) & _STORED_MODE
        if not is_alike or about.st_size > _MOST_BYTES or not path.isprintable() or path.startswith('"'):
            return None
        # Whether git converts CRLF depends on what the index holds.
        return None if b"\r" in place.read_bytes() else self._blobs.run(f"{path}\n")


class AgentTree(Worktree):
    changed_by_agent: list[str] | None = None
    runs_hooks = True
    """Whether a commit hook may write files after the scan."""
    _plain_edits: list[str] | None = None
    _last_look: tuple[Scan, TreeStatus] | None = None
    _writer: TreeWriter | None = None
    _originals: Mapping[str, SealedFile] = {}

    def checkout(self, revision: Revision, differing: Iterable[str] | None = None) -> list[str]:
        if revision != self.held:
            self._last_look = None
        edits, self._plain_edits = self._plain_edits, None
        if edits and not self.runs_hooks and self._last_look and self._last_look[0].still_holds(self.root):
            paths = list(edits if differing is None else differing)
            self.note_times(paths)
            self._restore(revision, edits, paths)
            self.renew_times(paths)
        else:
            paths, self._originals = super().checkout(revision, differing), {}
        self.scan, self._git_as_left = None, self._git_now()
        return paths

    def status(self, *, whole_folders: bool = False) -> TreeStatus:
        """After a plain edit, `modified` may also list files that were written with the same content."""
        scan, self.scan = None if whole_folders else self.scan, None
        plain = self._after_plain_edit(scan) if scan else None
        status = plain or super().status(whole_folders=whole_folders)
        self._last_look = (scan, status) if scan and (plain or self._has_the_same_files(status)) else None
        self._plain_edits = plain.modified if plain else None
        self._writer = (self._writer or TreeWriter(self.git, self.root)) if plain else None
        return status

    def snapshot(self, paths: Sequence[str]) -> str:
        """A plain edit is not staged, unless a hook will look at it."""
        if self._writer and self.held and paths == self._plain_edits and not self.runs_hooks:
            return self._writer.with_files(self.held.tree, paths) or super().snapshot(paths)
        return super().snapshot(paths)

    def set_index(self, paths: Sequence[str], source: Revision) -> None:
        if self._plain_edits:  # The index has yet to hear of them.
            super().snapshot(self._plain_edits)
        super().set_index(paths, source)

    def _has_the_same_files(self, status: TreeStatus) -> bool:
        """Whether undoing the turn will make no file come or go. Only then can the next be compared with it."""
        if status.untracked or self._git_now() != self._git_as_left:
            return False
        return all((self.root / path).is_file() for path in status.modified)

    def _restore(self, revision: Revision, edits: list[str], differing: list[str]) -> None:
        """An agent keeps coming back to the same files, so git writes them once and they are copied after."""
        if self._git_now() == self._git_as_left and self._originals.keys() >= set(edits):
            for path in edits:
                if not self._originals[path].is_at(self.root / path):
                    self._originals[path].put(self.root / path)
            return
        for path in set(edits).intersection(differing):
            remove(self.root / path)  # Git goes by size and time, which an edit can keep.
        self.git.run("checkout", "-q", revision.commit, "--", *edits)
        self._originals = {
            path: SealedFile((self.root / path).read_bytes(), about.st_mode)
            for path in edits
            if stat.S_ISREG((about := (self.root / path).lstat()).st_mode) and about.st_size <= _MOST_BYTES
        }

    def _after_plain_edit(self, scan: Scan) -> TreeStatus | None:
        """None unless the turn only rewrote tracked files, and git ignores all the others."""
        if not self._last_look or self._git_now() != self._git_as_left or not self.set_up:
            return None
        earlier, status = self._last_look
        written, ignored = scan.rewritten_since(earlier), tuple(status.ignored)
        if written is None or len(written) > MOST_EDITS or self.set_up.submodules:
            return None
        # Git may spell a name beyond ASCII otherwise than the file system does.
        if any(path.endswith((".gitignore", ".gitattributes")) or not path.isascii() for path in written):
            return None
        folders = tuple(path for path in ignored if path.endswith("/"))
        if not all(path.startswith(folders) for path in scan.passed_over):
            return None
        tracked = (path for path in written if path not in ignored and not path.startswith(folders))
        return replace(status, modified=[path for path in tracked if path != ".git"])
