"""Which session a process started by a host, or by the loop, belongs to."""

import os
from pathlib import Path

from autoresearch_tui.files import SessionFiles, find_session


def session_here(folder: Path = Path()) -> SessionFiles:
    """A loop's private worktree holds neither settings nor log, so the loop names the project."""
    return find_session(Path(os.environ.get("AUTORESEARCH_SESSION") or folder))


def is_inside_loop() -> bool:
    """Whether the loop started this agent, and so does the briefing and the measuring itself."""
    return "AUTORESEARCH_RUN" in os.environ
