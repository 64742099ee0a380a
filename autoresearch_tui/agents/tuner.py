"""The built-in agent: needs no model, and searches the values that `tune:` comments mark."""

from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.agents.base import AgentFailed, NothingLeftToTry, Proposal, Task
from autoresearch_tui.agents.tuning.knobs import EXAMPLES, Knob, KnobFinder
from autoresearch_tui.agents.tuning.moves import Move, describe
from autoresearch_tui.agents.tuning.search import next_move
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, one_line


class NoMarkers(UserError):
    """The dashboard then offers the other agents."""


class Tuner:
    name = "tuner"
    reports_cost = True  # It spends nothing.

    def __init__(self) -> None:
        self._finder = KnobFinder()

    @staticmethod
    def check(folder: Path, files: Sequence[str]) -> None:
        """Raises the UserError that the first turn would, before any time is spent on measuring."""
        Tuner()._knobs(folder, files)

    def propose(self, task: Task) -> Proposal:
        moves = self._choose(self._knobs(task.folder, task.files_in_scope()), task)
        for move in reversed(moves):  # A change shifts the values after it in its file.
            try:
                move.knob.turn(task.folder, move.value)
            except OSError as error:
                raise AgentFailed(f"Cannot change {one_line(move.knob.file)}: {error.strerror}.") from error
        description = describe(moves)
        task.on_activity(description)
        return Proposal(description)

    def _choose(self, knobs: Sequence[Knob], task: Task) -> list[Move]:
        if move := next_move(knobs, task.history):
            return [move]
        raise NothingLeftToTry(
            f"The tuner has tried every promising setting of {counted(len(knobs), 'marked value')}."
        )

    def _knobs(self, folder: Path, files: Sequence[str]) -> list[Knob]:
        if knobs := self._finder.find(folder, files):
            return knobs
        named = f" ({one_line(', '.join(files[:3]))}{', …' if len(files) > 3 else ''})" if files else ""
        raise NoMarkers(
            f"The tuner found no `tune:` marker in the {counted(len(files), 'file')} in scope{named}.",
            f"Mark a value like {EXAMPLES} and commit it, or choose another agent with --agent or --agent-cmd.",
        )
