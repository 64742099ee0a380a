"""What differs between the coding agents. One adapter serves one call."""

import math
import shlex
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.transcript import Transcript
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError

Event = dict[str, Any]

GUARD = (sys.executable, "-P", "-m", "autoresearch_tui.hosts.guard")
# A host runs the command on any exit code but 2, as when the guard cannot even start.
GUARD_HOOK = f"{shlex.join(GUARD)} || exit 2"
TEXT_ONLY_PROMPT = "You have no tools. Answer with the text that is asked for, and nothing else."
_PROOF = "hooks-run"
_LONGEST_TIMER = 2_000_000  # Seconds. A longer one fires at once in JavaScript.


class Adapter(ABC):
    name: ClassVar[str]
    """Of the program, and after `--agent`."""
    title: ClassVar[str]
    package: ClassVar[str]
    sign_in: ClassVar[str]
    reports_cost: ClassVar[bool]
    why_no_shell: ClassVar[str] = ""
    sign_of_trouble: ClassVar[str] = ""
    """Text in every line that `read_plain` must see. Other lines may go straight to the log."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__.lower()

    def __init__(self, settings: Settings, scratch: Path, transcript: Transcript) -> None:
        self.settings = settings
        self.scratch = scratch
        self.transcript = transcript
        self.env: dict[str, str] = {}
        """What the arguments need in the environment."""

    @abstractmethod
    def edit_arguments(self, task: Task) -> list[str]: ...

    @abstractmethod
    def text_arguments(self) -> list[str]: ...

    @abstractmethod
    def read(self, event: Event) -> None:
        """Tells the transcript. An event of an unexpected shape may raise, and is skipped."""

    def read_plain(self, line: str) -> None:
        """A line that is no event, such as a warning."""
        self.transcript.log.add(f"{line}\n")

    def status_of(self, exit_code: int) -> int | None:
        """The HTTP status that an exit code stands for."""
        return None

    def model_arguments(self) -> list[str]:
        return ["--model", self.settings.model] if self.settings.model else []

    def file(self, name: str, text: str) -> str:
        """The path of a file that lasts as long as the call."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return str(path)

    def proof_hook(self) -> Event:
        """For the start of the session, since a host whose hooks are off does not say so."""
        touch = f"touch {shlex.quote(str(self.scratch / _PROOF))}"
        return {"hooks": [{"type": "command", "command": touch}]}

    def require_proof(self) -> None:
        if not (self.scratch / _PROOF).exists():
            raise UserError(
                f"{self.title} cannot be given a shell: its hooks are turned off, so our command guard would not run.",
                "Turn them on in its settings, or turn `agent_shell` off.",
            )

    def mcp_servers(self, task: Task) -> dict[str, dict[str, Any]]:
        """Each command is a script, since the hosts expand `$NAME` and quotes each in their own way."""
        return {
            name: {"command": "/bin/sh", "args": [self.file(f"mcp-{name}.sh", command)]}
            for name, command in {**task.mcp_servers, **self.settings.mcp_servers}.items()
        }

    @property
    def tool_seconds(self) -> int:
        """A try may take as long as the turn, and most hosts would give up on it after a minute."""
        return min(math.ceil(self.settings.agent_timeout), _LONGEST_TIMER)
