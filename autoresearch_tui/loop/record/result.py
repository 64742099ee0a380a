"""How one experiment ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from autoresearch_tui.agents.base import NO_USAGE, Usage
from autoresearch_tui.analysis.gain import value_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.inbox import Request
from autoresearch_tui.outcomes import Outcome, Trait
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.referee.wager import Retest
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.repository import Revision

_BAR_CELLS = 10


class Count(NamedTuple):
    """What a step that changes and measures nothing has counted in the code as it is."""

    revision: Revision
    value: float
    secondary: Mapping[str, float]


@dataclass(slots=True)
class Repair:
    reason: str
    """The failure that called for it."""
    description: str = ""
    usage: Usage = NO_USAGE
    seconds: float = 0.0


@dataclass(slots=True)
class Result:
    run: int
    outcome: Outcome = Outcome.INTERRUPTED
    reason: str = ""
    description: str = ""
    worker: int = 0
    attempt: Revision | None = None
    parent: Revision | None = None
    """The best that the attempt was made on."""
    verdict: Verdict | None = None
    """None if the change was never measured."""
    count: Count | None = None
    is_free: bool = False
    """Whether it leaves the budget of runs untouched."""
    retest_of: int = 0
    retest: Retest | None = None
    error: str = ""
    flag: str = ""
    seconds: float = 0.0
    phases: dict[str, float] = field(default_factory=dict)
    """Those seconds, by where they went."""
    usage: Usage = NO_USAGE
    """With that of the repairs."""
    repairs: list[Repair] = field(default_factory=list)
    halt: Stop | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    """Texts for the run's folder, by file name."""
    notes: list[Request] = field(default_factory=list)
    """The user's notes that this run answers."""
    lessons: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What happened to the user's files and refs meanwhile. For the log, and not for the commit."""
    course: str = ""
    """The title of the one that the agent was set."""
    nothing_left: str = ""
    """Why the agent made no change, if it says that it has none left."""

    @property
    def status(self) -> Status:
        if Trait.KEPT in self.outcome.traits:
            return Status.KEEP
        return Status.CRASH if Trait.CRASH in self.outcome.traits else Status.DISCARD

    @property
    def is_logged(self) -> bool:
        """A retest that earns no keep is only an event: its change is in the log already."""
        return not self.retest or self.status is Status.KEEP or self.halt is not None

    def file_of_turn(self, name: str) -> str:
        return f"repair-{len(self.repairs)}-{name}" if self.repairs else name

    def add_turn(self, usage: Usage, output: str) -> None:
        self.usage += usage
        self.outputs[self.file_of_turn("agent.log")] = output
        if self.repairs:
            self.repairs[-1].usage += usage

    def line(self, done: int, total: int | None, segment: Segment) -> str:
        """For a terminal, with the progress so far. This must be the segment's latest run."""
        progress = f"[{done}]"
        if total:
            filled = _BAR_CELLS * done // total
            progress = f"[{'█' * filled}{'░' * (_BAR_CELLS - filled)}] {done:>{len(str(total))}}/{total}"
        value = f" {value_text(segment, len(segment.runs) - 1)}" if self.verdict else ""
        flag = f" Review this: {self.flag}" if self.flag else ""
        repaired = f" (after {counted(len(self.repairs), 'repair')})" if self.repairs else ""
        return f"{progress} run {self.run} {self.status}{value}{repaired}: {self.description}\n    {self.reason}{flag}"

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
