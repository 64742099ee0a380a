"""A pause of any tool's loop: where its files go, and what is seen to come of it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autoresearch_tui.files import SessionFiles, folders_up_to_repository, read_end
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.live import read_live

PauseState = Literal["requested", "holding", "ignored"]


@dataclass(frozen=True, slots=True)
class Pause:
    began: float
    runs_since: int
    is_held: bool
    """The guard keeps an agent waiting."""


class PauseFiles:
    def __init__(self, source: Source) -> None:
        self._log = log = source.log
        self.files = files = source.files
        root = folders_up_to_repository(files.project)[-1]
        # A table in a folder of results does not show where its agent works.
        if log.name != files.log.name and log.parent == files.project and os.path.lexists(root / ".git"):
            self.files = files if os.path.lexists(files.folder) else SessionFiles(root)
        beside_log = log.with_name(files.pause_sentinel.name)
        is_read = log.name == files.log.name and beside_log != files.pause_sentinel
        self.theirs = beside_log if is_read else None
        """Where the tools that keep autoresearch.jsonl in the project's root look."""
        self.paths = [self.files.pause_sentinel, *([self.theirs] if self.theirs else [])]

    def note(self, total_runs: int) -> bytes:
        """What the sentinel holds, since many logs have no times by which to count the later runs."""
        return json.dumps({str(self._log): total_runs}).encode()

    def read(self, total_runs: int, runs: Sequence[Run]) -> Pause | None:
        for path in self.paths:
            with suppress(OSError):
                began = path.lstat().st_mtime
                return Pause(began, _runs_since(path, self._log, began, total_runs, runs), self._is_held())
        return None

    def _is_held(self) -> bool:
        return any(map(read_live, self.files.held.glob("*.json")))


def _runs_since(sentinel: Path, log: Path, began: float, total_runs: int, runs: Sequence[Run]) -> int:
    try:
        return max(total_runs - int(json.loads(read_end(sentinel))[str(log)]), 0)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):  # Another program made it.
        return next((n for n, run in enumerate(reversed(runs)) if (run.timestamp or 0) <= began), len(runs))
