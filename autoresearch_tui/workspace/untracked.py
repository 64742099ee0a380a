"""Copies of the user's untracked files, which git could not bring back after an agent's turn in place."""

from pathlib import Path

from autoresearch_tui.workspace.by_products import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.signatures import Signature, signature
from autoresearch_tui.workspace.tree import Tree

_LARGEST_FILE = 4 << 20
_MOST_BYTES = 128 << 20


class UntrackedCopies:
    """Covers small text files outside ignored folders: notes and local settings, not build output."""

    def __init__(self, by_products: ByProducts) -> None:
        self._by_products = by_products
        self._copies: dict[str, tuple[Signature, bytes]] = {}

    def take(self, tree: Tree) -> None:
        status, room = tree.status(), _MOST_BYTES
        copies: dict[str, tuple[Signature, bytes]] = {}
        for path in (*status.untracked, *status.ignored):
            now = signature(tree.root / path)
            if now is None or now[1] > min(room, _LARGEST_FILE) or not (tree.root / path).is_file():
                continue
            if self._by_products.covers(path) or is_our_file(tree.repository.in_project(path)):
                continue
            earlier = self._copies.get(path)
            content = earlier[1] if earlier and earlier[0] == now else (tree.root / path).read_bytes()
            if b"\0" not in content or path in status.untracked:
                copies[path], room = (now, content), room - len(content)
        self._copies = copies

    def forget(self, paths: list[str]) -> None:
        for path in paths:
            self._copies.pop(path, None)

    def save_changed(self, tree: Tree, folder: Path) -> list[str]:
        """Puts the earlier content of each changed file in `folder`, and a deleted file back as well."""
        changed = []
        for path, (before, content) in self._copies.items():
            place = tree.root / path
            if signature(place) != before and not (place.is_file() and place.read_bytes() == content):
                changed.append(path)
                for target in (folder / path, *(() if place.exists() or place.is_symlink() else (place,))):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.touch(0o600)
                    target.write_bytes(content)
        return changed
