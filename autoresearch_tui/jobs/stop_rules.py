"""Every way in which a loop ends."""

import errno
from dataclasses import dataclass
from enum import StrEnum, auto

from autoresearch_tui.analysis.gain import Gain, kept_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.errors import OUT_OF_MEMORY, UserError, cure_for
from autoresearch_tui.jobs.budget import Budget, Limits, cost_unknown, format_minutes
from autoresearch_tui.metric import format_money
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.text import counted, one_line

MAX_CRASHES = 3
MAX_IDLE_TURNS = 5


class StopRule(StrEnum):
    """The values are stored in the log of events."""

    TARGET = auto()
    CRASHES = auto()
    RUN_BUDGET = auto()
    TIME_BUDGET = auto()
    COST_BUDGET = auto()
    DISCARDS = auto()
    PLATEAU = auto()
    IDLE_AGENT = auto()
    EXHAUSTED = auto()
    QUIT = auto()
    HANDED_OVER = auto()
    SCANNED = auto()
    FIXED = auto()
    ERROR = auto()
    DISK = auto()
    DELETED = auto()
    AGENT = auto()
    NOISE = auto()
    PROTECTED = auto()
    DESTRUCTIVE = auto()
    GIT_DAMAGED = auto()
    # Ralph mode names the breach, where a rule has its name.
    BREACH = auto()
    OUT_OF_SCOPE = auto()
    TOO_LARGE = auto()
    FAILED_CHECK = auto()
    HOOK_FAILED = auto()


@dataclass(frozen=True, slots=True)
class Stop:
    rule: StopRule
    reason: str
    cure: str
    halted: bool = False
    """A safety stop, as opposed to a normal end."""
    summary: str = ""


HANDED_OVER = Stop(
    StopRule.HANDED_OVER,
    "The loop goes on in the background.",
    "`autoresearch-tui` attaches to it, and `autoresearch-tui quit` ends it.",
)


def halt(rule: StopRule, reason: str, cure: str) -> Stop:
    return Stop(rule, reason, cure, halted=True)


def halt_for(error: UserError | OSError | MemoryError) -> Stop:
    if isinstance(error, UserError):
        return halt(StopRule.ERROR, error.problem, error.cure)
    if isinstance(error, MemoryError) or error.errno == errno.ENOMEM:
        return halt(StopRule.ERROR, *OUT_OF_MEMORY)
    place = f" ({error.filename})" if error.filename else ""
    return halt(
        StopRule.DISK,
        f"A file could not be written or read: {error.strerror or error}{place}.",
        f"{cure_for(error)}, then start again: the log and git are reconciled first.",
    )


def quit_requested(how: str) -> Stop:
    return Stop(StopRule.QUIT, f"Quit: {how}.", "Start again to go on from the best so far.")


class Stopped(Exception):
    """Ends the loop from anywhere inside an experiment."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop.reason)
        self.stop = stop


class Violation(Rejected):
    """Ends the experiment and, once that is logged, halts the loop."""

    def __init__(self, outcome: Outcome, rule: StopRule, reason: str, cure: str) -> None:
        super().__init__(outcome, reason)
        self.halt = halt(rule, reason, cure)


def ralph_halt(breach: str, reason: str) -> Stop:
    cure = "Steer the agent and run `ralph` again, or use `start`, which discards such a change and goes on."
    rule = next((rule for rule in StopRule if rule == breach), StopRule.BREACH)
    return halt(rule, f"Ralph mode halts at the first breach. {reason}", cure)


def out_of_time(limits: Limits) -> Stop:
    if limits.is_night:
        return Stop(
            StopRule.TIME_BUDGET,
            f"Time budget: the night of {(limits.max_minutes or 0) / 60:.3g} h is over.",
            "Start again for more: `start --hours H`.",
        )
    return Stop(
        StopRule.TIME_BUDGET,
        f"Time budget: the {format_minutes(limits.max_minutes or 0)} minutes are used up.",
        "Start again for more, or give longer: `start RUNS MINUTES`.",
    )


def target_reached(limits: Limits, segment: Segment) -> Stop | None:
    """By the value that the screens show, since a keep's own may have been taken at a lucky moment."""
    if (target := limits.target) is None or not segment.direction:
        return None
    if (value := Gain.of(segment).value) is None or segment.direction.prefers(target, value):
        return None
    reason = (
        f"Target: {one_line(segment.metric or '', 60)} is {kept_text(segment)}, which reaches {target:,.12g}."
    )
    return Stop(StopRule.TARGET, reason, "To go further, start again with another `--target`.")


def rule_reached(budget: Budget) -> Stop | None:
    """Asked between runs. The first rule that holds is the one that is named."""
    limits, counts = budget.limits, budget.counts
    # An agent that has never once answered is set up wrongly, and no wait will cure that.
    if counts.crashes >= MAX_CRASHES and not (limits.is_night and counts.agent_has_answered):
        return halt(
            StopRule.CRASHES,
            f"Crashes: {MAX_CRASHES} in a row. The last: {one_line(counts.last_reason, 300)}",
            "Read the output under .autoresearch/runs/, mend the agent or benchmark, and start again.",
        )
    if limits.max_cost is not None and counts.is_cost_unknown:
        error = cost_unknown(f"In {counted(counts.turns_without_cost, 'turn')}, the agent")
        cut_short = "A turn that is cut short may report none, so raise `agent_timeout` and start again."
        return halt(StopRule.COST_BUDGET, error.problem, cut_short if counts.cost_usd else error.cure)
    if counts.nothing_left:
        courses = f" on any of {len(counts.declined)} courses" if len(counts.declined) > 1 else ""
        return Stop(
            StopRule.EXHAUSTED,
            f"The agent has nothing left{courses}: {counts.nothing_left}",
            "Give it a direction with `steer`, widen the scope or choose another agent; then start again.",
        )
    if budget.runs_left == 0:
        return Stop(
            StopRule.RUN_BUDGET,
            f"Run budget: {counted(limits.max_runs or 0, 'experiment')} done.",
            "Start again for more: `start RUNS`, or `start --hours H` for a night.",
        )
    if budget.is_time_up:
        return out_of_time(limits)
    if limits.max_cost is not None and (counts.cost_usd or 0) >= limits.max_cost:
        return Stop(
            StopRule.COST_BUDGET,
            f"Cost budget: {format_money(counts.cost_usd or 0)} spent of {format_money(limits.max_cost)}.",
            "Start again, with a higher `--max-cost` if you like.",
        )
    if limits.max_discards and counts.discards >= limits.max_discards:
        return Stop(
            StopRule.DISCARDS,
            f"Discard limit: {counted(counts.discards, 'discard')} in a row.",
            "Give the agent a new direction with `steer`, or start again with `--max-discards 0`.",
        )
    if limits.plateau and counts.without_gain >= limits.plateau:
        return Stop(
            StopRule.PLATEAU,
            f"Plateau: {counted(counts.without_gain, 'run')} without a gain.",
            "Give the agent a new direction with `steer`, or start again with `--plateau 0`.",
        )
    if limits.max_runs is None and not limits.is_night and counts.idle_turns >= MAX_IDLE_TURNS:
        return Stop(
            StopRule.IDLE_AGENT,
            f"Idle agent: {MAX_IDLE_TURNS} turns in a row brought nothing new.",
            "See that it is allowed to edit files, or give it a direction with `steer`; then start again.",
        )
    return None
