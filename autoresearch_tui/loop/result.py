"""How one experiment ended."""

from dataclasses import dataclass, field

from autoresearch_tui.agents.base import NO_USAGE, Usage
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.inbox import Request
from autoresearch_tui.loop.stops import Stop
from autoresearch_tui.referee.referee import Verdict
from autoresearch_tui.workspace.repository import Revision

_CRASHES = ("agent_failed", "timeout", "benchmark_failed")


class Rejected(Exception):
    """Ends an experiment short of a keep."""

    def __init__(self, outcome: str, reason: str, *, error: str = "", halt: Stop | None = None) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason
        self.error = error
        self.halt = halt

    def __reduce__(self) -> tuple[object, ...]:
        return Rejected, (self.outcome, self.reason), vars(self)


@dataclass(slots=True)
class Result:
    run: int
    outcome: str = ""
    reason: str = ""
    description: str = ""
    lane: int = 0
    attempt: Revision | None = None
    parent: Revision | None = None
    """The best that the attempt was made on."""
    verdict: Verdict | None = None
    """None if the change was never measured."""
    error: str = ""
    flag: str = ""
    seconds: float = 0.0
    usage: Usage = NO_USAGE
    halt: Stop | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    """Texts for the run's folder, by file name."""
    notes: list[Request] = field(default_factory=list)
    """The user's notes that this run answers."""
    notices: list[str] = field(default_factory=list)
    """What happened to the user's files and refs meanwhile. For the log, and not for the commit."""

    @property
    def status(self) -> Status:
        if self.outcome == "gain":
            return Status.KEEP
        return Status.CRASH if self.outcome in _CRASHES else Status.DISCARD

    def as_json(self) -> dict[str, object]:
        return {
            "run": self.run,
            "action": self.status.value,
            "outcome": self.outcome,
            "reason": self.reason,
            "description": self.description,
            "value": self.verdict and self.verdict.value,
            "improvement_pct": self.verdict and self.verdict.gain_pct,
            "error": self.error or None,
            "flag": self.flag or None,
        }
