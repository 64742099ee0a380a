"""A running tournament's files: its record, and the pause and quit that any process can send it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.workflows.autoreason.records import (
    PAUSED,
    QUIT,
    RECORD,
    Ending,
    Live,
    Tournament,
    list_tournaments,
)

_POLL_SECONDS = 0.1
RESUME = "The same command resumes it, without paying again for a finished call."
_INTERRUPTED = Ending(reason="interrupted", message="Interrupted.", cure=RESUME)
_ANSWERS = {
    "pause": "Paused. The tournament on {} finishes the calls under way, then waits for `resume`.",
    "resume": "Resumed the tournament on {}.",
    "quit": "Asked the tournament on {} to stop. The same command resumes it.",
}


class Interrupted(Exception):
    def __init__(self, stop: Ending) -> None:
        super().__init__(stop.message)
        self.stop = stop


class LiveRecord:
    """Shared by the judges' threads."""

    def __init__(self, folder: Path, record: Tournament, live: Live) -> None:
        self.folder, self.record = folder, record
        self._live, self._phase = live, live.phase
        self._lock = threading.RLock()
        self._interrupted = False
        self._under_way = 0

    @contextmanager
    def changing(self) -> Iterator[Tournament]:
        with self._lock:
            yield self.record
            self.record.save(self.folder / RECORD)

    def enter(self, phase: str) -> None:
        self._phase = phase
        self._show(phase)

    def interrupt(self) -> None:
        self._interrupted = True

    def is_cancelled(self) -> bool:
        return self._interrupted or (self.folder / QUIT).exists()

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled():
            raise Interrupted(_INTERRUPTED)

    @contextmanager
    def calling(self, not_before: float = 0) -> Iterator[None]:
        """Waits out a pause or a rate limit first."""
        while True:
            self.raise_if_cancelled()
            with self._lock:
                if is_paused(self.folder):
                    self._show(self._phase if self._under_way else "paused")
                elif time.time() < not_before:
                    self._show(self._phase, max(not_before, self._live.waiting_until or 0))
                else:
                    self._show(self._phase)
                    self._under_way += 1
                    break
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with self._lock:
                self._under_way -= 1

    def _show(self, phase: str, waiting_until: float | None = None) -> None:
        if (phase, waiting_until) != (self._live.phase, self._live.waiting_until):
            with self.changing():
                self._live.phase, self._live.waiting_until = phase, waiting_until


def is_paused(folder: Path) -> bool:
    return (folder / PAUSED).exists()


def send(folder: Path, request: str) -> None:
    if request == "resume":
        (folder / PAUSED).unlink(missing_ok=True)
    else:
        (folder / (PAUSED if request == "pause" else QUIT)).touch()


def send_to_running(files: SessionFiles, request: str) -> list[str]:
    """`pause`, `resume` or `quit`. A message for each tournament that it reached."""
    answers = []
    for found in list_tournaments(files):
        if found.stop_reason is None and (request != "resume" or is_paused(found.folder)):
            send(found.folder, request)
            answers.append(_ANSWERS[request].format(found.name))
    return answers
