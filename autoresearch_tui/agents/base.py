"""What the loop asks of an agent, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from autoresearch_tui.journal.events import Run


@dataclass(frozen=True, slots=True)
class Task:
    prompt: str
    folder: Path
    """The project, holding the present best. The agent edits files here."""
    run: int
    history: Sequence[Run] = ()
    """The runs of this segment, oldest first."""
    files_in_scope: Callable[[], list[str]] = list
    """Tracked paths, relative to `folder`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """To add to the environment of any process that the agent starts."""
    timeout: float | None = None
    cancelled: Callable[[], bool] = bool
    on_activity: Callable[[str], object] = len
    owner: str = ""
    """Marks the agent's processes, so that those of a killed loop can be found and ended."""


@dataclass(frozen=True, slots=True)
class Proposal:
    description: str
    output: str = ""
    cost_usd: float | None = None


class AgentFailed(Exception):
    """This turn failed. The loop logs a crash and goes on."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


class NothingLeftToTry(Exception):
    """The agent has no more ideas. The loop stops with this message."""


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reports_cost(self) -> bool: ...

    def propose(self, task: Task) -> Proposal:
        """Makes one change to the files in `task.folder` and says what it was."""
