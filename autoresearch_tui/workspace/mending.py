"""Gives a tree's rights back, and tells damage from what the project always does."""

import json
from pathlib import Path

from autoresearch_tui.files import write_atomically
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.by_products import ByProducts
from autoresearch_tui.workspace.scan import Scan
from autoresearch_tui.workspace.tree import Tree


class Mender:
    def __init__(self, folder: Path, by_products: ByProducts) -> None:
        self._by_products = by_products
        self.usual = ByProducts(folder / "usual-locks.json")
        """What set-up and the unchanged code lock or delete."""

    def blamable(self, tree: Tree, unlocked: list[str]) -> list[str]:
        """The paths that someone may be blamed for, which ignored files and caches are not."""
        ignored = tree.status().ignored if unlocked else []
        folders = tuple(path for path in ignored if path.endswith("/"))
        return [
            path
            for path in unlocked
            if not (path in ignored or path.startswith(folders) or self._by_products.covers(path))
        ]

    def describe(self, unlocked: list[str]) -> str:
        unusual = sorted(set(unlocked).difference(self.usual.paths))
        return f"left {listed(unusual)} unreadable or read-only" if unusual else ""


class UsersLocks:
    """What was locked or ignored in the user's checkout before any code ran. It outlasts a kill."""

    def __init__(self, folder: Path) -> None:
        self._store = folder / "users-locks.json"

    def note(self, tree: Tree) -> None:
        ignored = tree.status().ignored
        locked = Scan(tree.root, set(ignored), unlocks=False).locked
        write_atomically(self._store, json.dumps([ignored, locked]))

    def read(self, tree: Tree) -> tuple[set[str], set[str]]:
        """The folders to stay out of, and the paths to leave locked."""
        try:
            ignored, locked = json.loads(self._store.read_bytes())
        except (OSError, ValueError):
            # An earlier version noted nothing, so only what stands in git's way is unlocked.
            ignored, tracked = tree.status().ignored, tree.git.paths("ls-files", "-z")
            locked = [
                path
                for path in Scan(tree.root, set(ignored), unlocks=False).locked
                if not any(f"./{name}".startswith(path) or name.startswith(path) for name in tracked)
            ]
        return set(ignored), set(locked)
