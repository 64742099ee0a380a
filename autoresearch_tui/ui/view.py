"""All that the panes may know at one moment."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from autoresearch_tui.analysis.activity import Activity
from autoresearch_tui.analysis.attention import Need, attention
from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.ui.lines import Line


@dataclass
class View:
    session: Session
    progress: float = 1.0
    """How much of the log the session holds."""
    preview: Session | None = None
    """The head and tail of a log that is still being read."""
    log_count: int = 1
    commands: Sequence[tuple[str, str]] = ()
    """The usage and purpose of each command."""
    output: Sequence[str] = ()
    """The latest lines that the loop's agent, check and benchmark have printed."""
    security: Sequence[tuple[str, str]] = ()
    """The labelled figures of a security session."""
    flash: Line = field(default_factory=list)
    """A passing notice."""
    unread: int = 0
    """Warnings that the user has not read."""
    handing_over: bool = False
    among_projects: bool = False
    """It was entered from a list of projects."""
    is_past: bool = False
    """A replay, in which nothing is alive or needs the user."""
    now: float = field(default_factory=time.time)
    runs_version: tuple[Session, int] = field(init=False)
    """Equal in two views that hold the same runs."""

    def __post_init__(self) -> None:
        self.runs_version = (self.newest, self.newest.entries)

    @property
    def newest(self) -> Session:
        """The session that holds the newest runs."""
        return self.preview or self.session

    @property
    def activity(self) -> Activity | None:
        return None if self.is_past or self.progress < 1 else Activity.of(self.session, self.now)

    @property
    def attention(self) -> list[Need]:
        return attention(self.session, activity, self.now) if (activity := self.activity) else []

    @cached_property
    def figures(self) -> Figures:
        return Figures.of(self.session)
