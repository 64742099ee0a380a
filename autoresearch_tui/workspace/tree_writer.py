"""Makes a git tree of a few rewritten files without the index, whose cost grows with the repository."""

import stat
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from autoresearch_tui.system.git import Git
from autoresearch_tui.system.git_batch import GitBatch

MOST_BYTES = 1 << 20
_STORED_MODE = 0o170100  # The kind of file, and whether its owner can run it.


class TreeWriter:
    """Git reads attributes once, so make a new one when they may have changed."""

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
        if not is_alike or about.st_size > MOST_BYTES or not path.isprintable() or path.startswith('"'):
            return None
        # Whether git converts CRLF depends on what the index holds.
        return None if b"\r" in place.read_bytes() else self._blobs.run(f"{path}\n")
