"""Budgets and streak rules, counted from this start."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.stops import Stop, halt
from autoresearch_tui.metric import format_money
from autoresearch_tui.text import counted, one_line

Mode = Literal["assisted", "ralph", "chat"]
_T = TypeVar("_T")

DEFAULT_RUNS = {"assisted": 5, "ralph": 3}
DEFAULT_MINUTES = {"assisted": 30.0, "ralph": 20.0}
DEFAULT_CHANGED_LINES = {"ralph": 10}
DEFAULT_DISCARDS = 5
DEFAULT_PLATEAU = 10
MAX_CRASHES = 3
MAX_IDLE_TURNS = 5


@dataclass(frozen=True, slots=True)
class Limits:
    """None means no limit."""

    runs: int | None
    minutes: float | None
    discards: int | None
    plateau: int | None
    cost_usd: float | None
    changed_lines: int | None

    @classmethod
    def of(cls, settings: Settings, mode: Mode, runs: int | None, minutes: float | None) -> "Limits":
        bounded = not settings.unbounded and mode != "chat"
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
        )

    def describe(self) -> str:
        parts = [
            counted(self.runs, "experiment") if self.runs is not None else "",
            f"{_minutes(self.minutes)} min" if self.minutes is not None else "",
            format_money(self.cost_usd) if self.cost_usd is not None else "",
            f"{counted(self.discards, 'discard')} in a row" if self.discards else "",
            f"{counted(self.plateau, 'run')} without a gain" if self.plateau else "",
        ]
        ends = ", ".join(part for part in parts if part)
        size = f"; at most {counted(self.changed_lines, 'changed line')} each" if self.changed_lines else ""
        return (f"up to {ends}" if ends else "until interrupted") + size

    def out_of_time(self) -> Stop:
        return Stop(
            "time_budget",
            f"Time budget: the {_minutes(self.minutes or 0)} minutes are used up.",
            "Start again for more, or give longer: `start RUNS MINUTES`.",
        )


@dataclass(slots=True)
class Tally:
    runs: int = 0
    discards: int = 0
    crashes: int = 0
    idle_turns: int = 0
    without_gain: int = 0
    cost_usd: float | None = None
    last_reason: str = ""

    def count(self, status: Status, outcome: str, reason: str, cost_usd: float | None) -> None:
        self.runs += 1
        if cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0) + cost_usd
        if outcome in ("skipped", "declined", "conflict", "out_of_money"):  # These say nothing of a stall.
            return
        self.discards = self.discards + 1 if status is Status.DISCARD else 0
        self.crashes = self.crashes + 1 if status is Status.CRASH else 0
        self.idle_turns = self.idle_turns + 1 if outcome in ("empty", "repeat") else 0
        self.without_gain = 0 if status is Status.KEEP else self.without_gain + 1
        self.last_reason = reason


def rule_reached(limits: Limits, tally: Tally, *, time_is_up: bool) -> Stop | None:
    if tally.crashes >= MAX_CRASHES:
        return halt(
            "crashes",
            f"Crashes: {MAX_CRASHES} in a row. The last: {one_line(tally.last_reason, 300)}",
            "Read the output under .autoresearch/runs/, mend the agent or benchmark, and start again.",
        )
    if limits.runs is not None and tally.runs >= limits.runs:
        return Stop(
            "run_budget",
            f"Run budget: {counted(limits.runs, 'experiment')} done.",
            "Start again for more: `start RUNS`, or `start --unbounded`.",
        )
    if time_is_up:
        return limits.out_of_time()
    if limits.cost_usd is not None and (tally.cost_usd or 0) >= limits.cost_usd:
        return Stop(
            "cost_budget",
            f"Cost budget: {format_money(tally.cost_usd or 0)} spent of {format_money(limits.cost_usd)}.",
            "Start again, with a higher `--max-cost` if you like.",
        )
    if limits.discards and tally.discards >= limits.discards:
        return Stop(
            "discards",
            f"Discard limit: {counted(tally.discards, 'discard')} in a row.",
            "Give the agent a new direction with `steer`, or start again with `--max-discards 0`.",
        )
    if limits.plateau and tally.without_gain >= limits.plateau:
        return Stop(
            "plateau",
            f"Plateau: {counted(tally.without_gain, 'run')} without a gain.",
            "Give the agent a new direction with `steer`, or start again with `--plateau 0`.",
        )
    if limits.runs is None and tally.idle_turns >= MAX_IDLE_TURNS:
        return Stop(
            "idle_agent",
            f"Idle agent: {MAX_IDLE_TURNS} turns in a row brought nothing new.",
            "See that it is allowed to edit files, or give it a direction with `steer`; then start again.",
        )
    return None


def _minutes(amount: float) -> str:
    """What is left of a budget is rarely a round number."""
    return f"{amount:.2g}" if amount < 1 else f"{amount:,.1f}".removesuffix(".0")


def _first(*values: _T | None) -> _T | None:
    return next((value for value in values if value is not None), None)
