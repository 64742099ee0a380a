"""Files that set-up, checks and the benchmark write by themselves, which no agent is blamed for."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from autoresearch_tui.contract.paths import is_by_product
from autoresearch_tui.files import write_atomically


class ByProducts:
    """Learnt by watching the best code run. Paths are from the repository's root; folders end in a slash."""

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
            write_atomically(self._store, json.dumps(self.paths))

    def was_seen(self, path: str) -> bool:
        folders = (path[: match.end()] for match in re.finditer("/", path))
        return path in self._paths or any(folder in self._paths for folder in folders)

    def covers(self, untracked_path: str) -> bool:
        return self.was_seen(untracked_path) or is_by_product(untracked_path)

    def patterns(self) -> list[str]:
        """The same paths as gitignore patterns."""
        return ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in self.paths]
