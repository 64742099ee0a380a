"""Tells what set-up made in a private worktree from what code has left there since."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.workspace.damage import remove, unlock
from autoresearch_tui.workspace.submodules import submodule_trees
from autoresearch_tui.workspace.tree import Tree

_RECORD = "autoresearch-set-up"
_FOLDER = "folder"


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
        write_atomically(tree.git_folder / _RECORD, json.dumps(asdict(self)))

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
        changed = {path for path, stamp in self.products.items() if now.get(path) != stamp}
        if any("__pycache__/" not in path for path in changed):
            return False
        for path in sorted(changed | (now.keys() - self.products.keys())):
            remove(tree.root / path)
        return True


def untracked_stamps(tree: Tree) -> dict[str, str]:
    stamps: dict[str, str] = {}
    for part in (tree, *submodule_trees(tree)):
        for path in part.git.paths("ls-files", "--others", "--directory", "-z"):
            stamps.update(_stamps(tree.root, (part.root / path).relative_to(tree.root).as_posix()))
    sealed = tree.repository.from_root(SESSION_FOLDER) + "/"
    return {path: stamp for path, stamp in stamps.items() if not path.startswith(sealed)}


def _stamps(root: Path, path: str) -> Iterator[tuple[str, str]]:
    place = root / path
    if place.is_symlink() or not place.is_dir():
        about = place.lstat()
        yield path, f"{about.st_size} {about.st_mtime_ns}"
        return
    yield f"{path}/", _FOLDER
    if os.access(place, os.R_OK | os.X_OK):
        for entry in place.iterdir():
            yield from _stamps(root, f"{path}/{entry.name}")
