"""Keeps two jobs off the same session."""

from contextlib import AbstractContextManager

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.system.lock import locked
from autoresearch_tui.text import one_line


def session_locked(files: SessionFiles, patience: float = 0.5) -> AbstractContextManager[None]:
    def busy() -> UserError:
        check_no_other_loop(files)
        return UserError("A loop is already starting on this session.", "Watch it with `autoresearch-tui`.")

    return locked(files.lock, busy, patience)


def check_no_other_loop(files: SessionFiles) -> None:
    if live := read_live(files.live):
        raise UserError(
            f"A loop is already running on this session (process {live.pid}, {one_line(live.phase)}).",
            "Watch it with `autoresearch-tui`, or end it with `autoresearch-tui quit`.",
        )
