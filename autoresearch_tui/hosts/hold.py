"""Keeps a chatting agent waiting at its next edit while its project is paused, whichever tool it works for."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.files import SessionFiles, folders_up_to_repository

_POLL_SECONDS = 0.2
STILL_PAUSED = (
    "The user has paused this project, so the edit was not made. Do not make it another way. "
    "Try the same edit again, which waits for them to resume, or end your turn."
)


def paused_project(places: Iterable[Path]) -> SessionFiles | None:
    projects = (SessionFiles(folder) for place in places for folder in folders_up_to_repository(place))
    return next((files for files in projects if os.path.lexists(files.pause_sentinel)), None)


def hold(files: SessionFiles, seconds: float) -> bool:
    """Whether the agent may go on. It gives up in time, because a host lets a call pass once its hook is late."""
    from autoresearch_tui.journal.live import LiveState, read_live

    if read_live(files.live):  # The pause is for that job, which may be measuring.
        return True
    # By the wall clock, which goes on while the machine sleeps.
    deadline, host, mark = time.time() + seconds, os.getppid(), files.held / f"{os.getpid()}.json"
    try:
        with suppress(OSError):  # It holds even where it cannot say so.
            files.held.mkdir(exist_ok=True)
            LiveState().write(mark)
        while os.path.lexists(files.pause_sentinel):
            if time.time() >= deadline or os.getppid() != host:
                return False
            time.sleep(_POLL_SECONDS)
        return True
    finally:
        with suppress(OSError):
            mark.unlink()
