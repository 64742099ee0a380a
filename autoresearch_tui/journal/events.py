"""What a log says, in the same words whichever tool wrote it. Times are seconds since the epoch."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from autoresearch_tui.metric import Direction

WRITER = "autoresearch-tui"
FORMAT_VERSION = 1
PHASES = ("agent", "check", "measuring", "gates", "profile", "waiting")


class Status(StrEnum):
    BASELINE = "baseline"
    KEEP = "keep"
    DISCARD = "discard"
    CRASH = "crash"
    PENDING = "pending"
    OTHER = "other"


KEPT = frozenset({Status.BASELINE, Status.KEEP})


@dataclass(slots=True)
class Config:
    """Opens a segment: runs that measure one thing in one way."""

    name: str = ""
    metric: str | None = None
    direction: Direction | None = None
    unit: str = ""
    created_at: float | None = None
    ours: bool = False
    """Written by this tool, whose latest keep is the best whatever the numbers say."""
    seal: str = ""
    """A digest of how the metric is measured. Runs under different seals cannot be compared."""
    segment: int | None = None
    """The number by which events.jsonl refers to this segment."""
    metric_inferred: bool = False
    column: str = ""
    """The column or key that was inferred to hold the metric."""
    rival: str = ""
    """Another that is about as likely."""


@dataclass(slots=True)
class Run:
    number: int
    value: float | None
    """Finite, or None where nothing was measured. Never a placeholder."""
    status: Status
    description: str = ""
    commit: str = ""
    reason: str = ""
    timestamp: float | None = None
    metrics: dict[str, float] | None = None
    """Secondary metrics."""
    outcome: str = ""
    """One word for why, such as `worse`, `inconclusive` or `failed_check`."""
    gain_pct: float | None = None
    """The referee's own estimate against the best of the time."""
    tree: str = ""
    error: str = ""
    flag: str = ""
    """Why a person should review this run."""
    cost_usd: float | None = None
    offset: int = 0
    """Where the run's line starts in the file, so that samples and evidence need not stay in memory."""
    final: bool = False
    """The run's own line holds its verdict, so no decision follows."""
    before: float | None = None
    """The value before the run's change, where its row gives one."""
    unsure_loss: bool = False
    """It looked worse, in too few samples to rule out a hiccup."""
    difference: str = ""
    """What answered differently."""
    tokens: int | None = None
    phases: tuple[float, ...] = ()
    """The seconds that it spent in each of PHASES, where the log tells."""
    seconds: float | None = None
    notes: dict[str, Any] | None = None
    """What the agent wrote beside the description, such as a hypothesis, by its own labels."""

    @property
    def written_notes(self) -> dict[str, str]:
        """Those that say more than the description and the reason."""
        texts = {label: str(note) for label, note in (self.notes or {}).items() if note is not None}
        return {
            label: note for label, note in texts.items() if note not in ("", self.description, self.reason)
        }


@dataclass(slots=True)
class Decision:
    run: int
    action: str
    reason: str = ""
    timestamp: float | None = None
    outcome: str = ""
    gain_pct: float | None = None
    flag: str = ""
    unsure_loss: bool = False
    difference: str = ""


@dataclass(slots=True)
class Problem:
    line: int
    """Counted from 1. Zero where the problem is with the whole file."""
    message: str
    torn: bool = False
    """The last line breaks off: its writer was interrupted, or is still writing."""

    @property
    def is_damage(self) -> bool:
        return not (self.torn or isinstance(self, OtherEncoding))


class OtherEncoding(Problem):
    """Says which encoding was taken for text that is not Unicode. It stops nothing."""


@dataclass(slots=True)
class SideEvent:
    """A line of events.jsonl: a start, stop, calibration, audit or note."""

    kind: str
    timestamp: float | None
    data: dict[str, Any]


Event = Config | Run | Decision | Problem | SideEvent
