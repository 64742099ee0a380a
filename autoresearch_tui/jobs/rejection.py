"""Ends an experiment short of a keep."""

from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.outcomes import Outcome


class Rejected(Exception):
    def __init__(self, outcome: Outcome, reason: str, *, error: str = "", halt: Stop | None = None) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason
        self.error = error
        self.halt = halt

    def __reduce__(self) -> tuple[object, ...]:
        return Rejected, (self.outcome, self.reason), vars(self)
