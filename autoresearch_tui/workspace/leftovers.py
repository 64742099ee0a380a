"""Tells what set-up, the check and the benchmark always write from what other code has left."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from autoresearch_tui.contract.paths import is_by_product
from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.workspace.scan import remove, unlock
from autoresearch_tui.workspace.submodules import submodule_trees
from autoresearch_tui.workspace.tree import Tree, is_among

_RECORD = "autoresearch-set-up"
FOLDER = "folder"


class ByProducts:
    """Files that the best code was seen to write by itself, which no agent is blamed for.

    Paths are from the repository's root; folders end in a slash.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        try:
            self._paths = {str(path) for path in json.loads(store.read_bytes())}
        except (OSError, ValueError, TypeError):
            self._paths = set()

    @property
    def paths(self) -> list[str]:
        return sorted(self._paths)

    def learn(self, paths: Iterable[str]) -> None:
        if new := set(paths) - self._paths:
            self._paths = self._paths | new
            write_atomically(self._store, json.dumps(self.paths).encode())

    def was_seen(self, path: str) -> bool:
        return is_among(path, self._paths)

    def covers(self, untracked_path: str) -> bool:
        return self.was_seen(untracked_path) or is_by_product(untracked_path)

    def patterns(self) -> list[str]:
        """The same paths as gitignore patterns."""
        return ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in self.paths]


@dataclass(frozen=True)
class SetUp:
    """A worktree as set-up left it. One without this record is made afresh before it is used."""

    recipe: str
    submodules: dict[str, str]
    products: dict[str, str]
    """A stamp for each file and folder that git does not track."""

    @classmethod
    def read(cls, tree: Tree) -> "SetUp | None":
        try:
            return cls(**json.loads((tree.git_folder / _RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, tree: Tree) -> None:
        write_atomically(tree.git_folder / _RECORD, json.dumps(asdict(self)).encode())

    @staticmethod
    def forget(tree: Tree) -> None:
        (tree.git_folder / _RECORD).unlink(missing_ok=True)

    def missing(self, tree: Tree) -> list[str]:
        """The products that are gone. For speed, it does not look inside those that are folders."""
        return [path for path in self._outermost if not os.path.lexists(tree.root / path)]

    def encloses_any(self, paths: Iterable[str]) -> bool:
        folders = tuple(path for path in self._outermost if path.endswith("/"))
        return any(path.startswith(folders) for path in paths)

    @cached_property
    def _outermost(self) -> list[str]:
        return [
            path for path in self.products if path.rstrip("/").rpartition("/")[0] + "/" not in self.products
        ]

    def restore(self, tree: Tree) -> bool:
        """Removes all that came later. False if that is not enough, because a product has changed."""
        unlock(tree.root)
        now = untracked_stamps(tree)
        changed = {path for path, was in self.products.items() if now.get(path) != was}
        if any("__pycache__/" not in path for path in changed):
            return False
        for path in sorted(changed | (now.keys() - self.products.keys())):
            remove(tree.root / path)
        return True


def untracked_paths(tree: Tree) -> Iterator[str]:
    """The outermost, in submodules too."""
    for part in (tree, *submodule_trees(tree)):
        for path in part.git.paths("ls-files", "--others", "--directory", "-z"):
            yield (part.root / path).relative_to(tree.root).as_posix()


def untracked_stamps(tree: Tree) -> dict[str, str]:
    stamps = dict(each for path in untracked_paths(tree) for each in _stamps(tree.root, path))
    sealed = tree.repository.from_root(SESSION_FOLDER) + "/"
    return {path: found for path, found in stamps.items() if not path.startswith(sealed)}


def stamp(place: Path | str) -> str:
    try:
        about = os.lstat(place)
    except OSError:
        return ""
    return FOLDER if stat.S_ISDIR(about.st_mode) else f"{about.st_size} {about.st_mtime_ns}"


def _stamps(root: Path, path: str) -> Iterator[tuple[str, str]]:
    found = stamp(place := root / path)
    yield f"{path}/" if found == FOLDER else path, found
    if found == FOLDER and os.access(place, os.R_OK | os.X_OK):
        for entry in place.iterdir():
            yield from _stamps(root, f"{path}/{entry.name}")
