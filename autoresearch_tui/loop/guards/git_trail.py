"""Tells the agent's use of git from the user's, by two variables that every git it starts inherits."""

import json
import uuid
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.loop.guards.git_commands import subcommand_position

_NAMES_THE_REF = ("branch", "tag", "update-ref", "symbolic-ref", "checkout", "switch", "push", "fetch")


class GitTrail:
    """The committer's address signs each reflog entry. For what has no reflog, git traces its commands."""

    def __init__(self, folder: Path) -> None:
        self._trace = folder / "git-trace"
        self.email = ""

    def begin(self) -> None:
        self.email = f"agent-{uuid.uuid4().hex[:12]}@autoresearch-tui.invalid"
        self.clear()

    def clear(self) -> None:
        self._trace.unlink(missing_ok=True)

    @property
    def env(self) -> dict[str, str]:
        return {"GIT_COMMITTER_EMAIL": self.email, "GIT_TRACE2_EVENT": str(self._trace)}

    def commands(self) -> list[list[str]]:
        """Each git command of this turn, from its subcommand on."""
        commands = []
        with suppress(FileNotFoundError), self._trace.open(errors="replace") as lines:
            for line in lines:
                if line.startswith('{"event":"start"'):
                    with suppress(ValueError):  # An agent that was ended may leave half a line.
                        words = json.loads(line)["argv"][1:]
                        commands.append(words[subcommand_position(words) :])
        return [command for command in commands if command]


def writes_ref(command: list[str], ref: str) -> bool:
    names = {ref, ref.split("/", 1)[1], ref.split("/", 2)[2]}
    return command[0] in _NAMES_THE_REF and any(word.rpartition(":")[2] in names for word in command[1:])
