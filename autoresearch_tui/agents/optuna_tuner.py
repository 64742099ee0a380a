"""The tuner that changes several marked values at once. Importing this needs the `optuna` extra."""

from collections.abc import Sequence

from autoresearch_tui.agents.base import NothingLeftToTry, Task
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.agents.tuning.joint import next_moves
from autoresearch_tui.agents.tuning.knobs import Knob
from autoresearch_tui.agents.tuning.moves import Move
from autoresearch_tui.text import counted


class OptunaTuner(Tuner):
    name = "optuna"

    def _choose(self, knobs: Sequence[Knob], task: Task) -> list[Move]:
        if moves := next_moves(knobs, task.history, seed=task.run):
            return moves
        raise NothingLeftToTry(
            f"Optuna has tried every combination of {counted(len(knobs), 'marked value')}."
        )
