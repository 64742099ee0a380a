"""The limits on a job, and what it has used of them since this start."""

import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.metric import format_money
from autoresearch_tui.outcomes import Outcome, Trait, having
from autoresearch_tui.text import counted

if TYPE_CHECKING:
    from autoresearch_tui.contract.settings import Settings

_T = TypeVar("_T")

DEFAULT_RUNS = {Mode.ASSISTED: 5, Mode.RALPH: 3}
DEFAULT_MINUTES = {Mode.ASSISTED: 30.0, Mode.RALPH: 20.0}
DEFAULT_CHANGED_LINES = {Mode.RALPH: 10}
DEFAULT_DISCARDS = 5
DEFAULT_PLATEAU = 10
MOST_TURNS_WITHOUT_COST = 3
NIGHT_HOURS = 8
"""What is suggested."""
_BROKEN = {Outcome.FAILED_CHECK, Outcome.BENCHMARK_FAILED, Outcome.TIMEOUT}
_UNMEASURED = {Outcome.DAMAGED, *having(Trait.IDLE), *having(Trait.CRASH), *having(Trait.BREACH)}


@dataclass(frozen=True, slots=True)
class Limits:
    """Each is named as its setting. None means no limit."""

    max_runs: int | None
    max_minutes: float | None
    max_discards: int | None
    plateau: int | None
    max_cost: float | None
    max_changed_lines: int | None
    is_night: bool = False
    """Whether trouble is waited out, where it would end another loop."""
    target: float | None = None

    @classmethod
    def of(cls, settings: "Settings", mode: Mode, runs: int | None, minutes: float | None) -> "Limits":
        bounded = not settings.unbounded and mode != Mode.CHAT
        if not settings.unbounded:
            runs = _first(runs, settings.max_runs, DEFAULT_RUNS.get(mode))
            minutes = _first(minutes, settings.max_minutes, DEFAULT_MINUTES.get(mode))
        return cls(
            runs,
            minutes,
            _first(settings.max_discards, DEFAULT_DISCARDS if bounded else None) or None,
            _first(settings.plateau, DEFAULT_PLATEAU if bounded else None) or None,
            settings.max_cost,
            _first(settings.max_changed_lines, DEFAULT_CHANGED_LINES.get(mode)) or None,
            target=settings.target,
        )

    def for_night(self, hours: float, runs: int | None, given: "Settings") -> "Limits":
        """Of the limits on runs and streaks, only those `given` beside the hours hold."""
        streaks = replace(self, max_discards=given.max_discards or None, plateau=given.plateau or None)
        return replace(streaks, max_runs=runs, max_minutes=hours * 60, is_night=True)

    def describe(self) -> str:
        time = ""
        if self.max_minutes is not None:
            time = (
                f"{self.max_minutes / 60:.3g} h"
                if self.is_night
                else f"{format_minutes(self.max_minutes)} min"
            )
        parts = [
            f"a best of {self.target:,.12g}" if self.target is not None else "",
            counted(self.max_runs, "experiment") if self.max_runs is not None else "",
            time,
            format_money(self.max_cost) if self.max_cost is not None else "",
            f"{counted(self.max_discards, 'discard')} in a row" if self.max_discards else "",
            f"{counted(self.plateau, 'run')} without a gain" if self.plateau else "",
        ]
        ends = ", ".join(part for part in parts if part)
        size = (
            f"; at most {counted(self.max_changed_lines, 'changed line')} each"
            if self.max_changed_lines
            else ""
        )
        return (f"up to {ends}" if ends else "until interrupted") + size


@dataclass(slots=True)
class Counts:
    runs: int = 0
    discards: int = 0
    crashes: int = 0
    idle_turns: int = 0
    without_gain: int = 0
    cost_usd: float | None = None
    turns_without_cost: int = 0
    """They may have spent money, and told of none."""
    last_reason: str = ""
    unmeasured: int = 0
    """Runs in a row that never came to a verdict on the metric."""
    broken: int = 0
    """How many of those failed the check or the benchmark."""
    agent_has_answered: bool = False
    course_turns: int = 0
    courses: dict[str, int] = field(default_factory=dict)
    """How often each course has been set, by its title."""
    declined: list[str] = field(default_factory=list)
    """The courses on which the agent has found nothing left since the last keep. The usual one has no title."""
    nothing_left: str = ""
    """The agent's reason, once no course is left to set."""

    @property
    def is_cost_unknown(self) -> bool:
        return self.turns_without_cost >= (MOST_TURNS_WITHOUT_COST if self.cost_usd else 1)

    def count(self, outcome: str, reason: str, cost_usd: float | None, *, is_free: bool = False) -> None:
        self.runs += not is_free
        if cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0) + cost_usd
        if outcome in having(Trait.NEUTRAL):
            return
        kept, crashed = outcome in having(Trait.KEPT), outcome in having(Trait.CRASH)
        self.discards = 0 if kept or crashed else self.discards + 1
        self.crashes = self.crashes + 1 if crashed else 0
        self.idle_turns = self.idle_turns + 1 if outcome in having(Trait.IDLE) else 0
        self.without_gain = 0 if kept else self.without_gain + 1
        self.last_reason = reason
        if kept:
            self.declined, self.nothing_left = [], ""
        self.unmeasured = self.unmeasured + 1 if outcome in _UNMEASURED else 0
        self.broken = self.broken + (outcome in _BROKEN) if self.unmeasured else 0
        self.agent_has_answered |= outcome != Outcome.AGENT_FAILED


class Course(NamedTuple):
    """What the agent is told to try on a stall."""

    title: str
    """For the user."""
    instruction: str


class Budget:
    """The limits, as the user has last set them, and how much of them is used."""

    def __init__(self, limits: Limits, counts: Counts | None = None, seconds_used: float = 0) -> None:
        self.limits = limits
        self.counts = counts or Counts()
        self.course: Course | None = None
        self.reserve_seconds = 0.0
        """Held back from experiments, for the audit."""
        self._inherited_seconds = seconds_used
        self.start_clock()

    def start_clock(self) -> None:
        self._started = time.monotonic() - self._inherited_seconds

    def give_back(self, seconds: float) -> None:
        self._started += seconds

    @property
    def seconds_used(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float | None:
        return (
            None
            if self.limits.max_minutes is None
            else max(0.0, self.limits.max_minutes * 60 - self.seconds_used)
        )

    @property
    def is_time_up(self) -> bool:
        """For experiments."""
        return self.seconds_left is not None and self.seconds_left <= self.reserve_seconds

    @property
    def runs_left(self) -> int | None:
        return None if self.limits.max_runs is None else max(0, self.limits.max_runs - self.counts.runs)

    @property
    def cost_left_usd(self) -> float | None:
        return None if self.limits.max_cost is None else self.limits.max_cost - (self.counts.cost_usd or 0)


def cost_unknown(who: str = "The agent") -> UserError:
    return UserError(
        f"{who} reports no cost, so a limit in dollars cannot hold.",
        "Choose an agent and model that report it, or drop `--max-cost` (`max_cost`) and limit the time or the runs.",
    )


def format_minutes(amount: float) -> str:
    """What is left of a budget is rarely a round number."""
    return f"{amount:.2g}" if amount < 1 else f"{amount:,.1f}".removesuffix(".0")


def _first(*values: _T | None) -> _T | None:
    return next((value for value in values if value is not None), None)
