"""Follows what a loop prints."""

from collections import deque
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.follower import FileChangedError, FileFollower

KEPT_LINES = 2000
_PIECE_BYTES = 1 << 20
_CLOCK_SLACK = 2


class Tail:
    """The last lines of a file. They outlast the file, which its writer replaces from time to time."""

    def __init__(self, path: Path) -> None:
        self._file = FileFollower(path)
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)

    def poll(self, since: float) -> list[str]:
        """The new lines, unless the file was last written before that time, by an earlier loop."""
        try:
            new = [text for _, _, text in self._file.read(_PIECE_BYTES) if text]
        except FileChangedError:
            self._file = FileFollower(self._file.path)
            return self.poll(since)
        except UserError:
            return []
        if self._file.modified < since - _CLOCK_SLACK:
            return []
        self.lines.extend(new)
        return new
