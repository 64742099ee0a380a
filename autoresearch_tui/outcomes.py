"""Every way in which an experiment can end, and what each means for the loop. The values are stored in the log."""

from enum import Flag, StrEnum, auto
from functools import cache


class Trait(Flag):
    NONE = 0
    KEPT = auto()
    CRASH = auto()
    RULES_OUT = auto()
    """The same tree is not measured again."""
    BREACH = auto()
    """Ralph mode halts."""
    NEUTRAL = auto()
    """Says nothing of a stall, so no streak counts it."""
    IDLE = auto()
    """The agent brought nothing new."""
    UNTRIED = auto()
    """Says nothing of the change, which may be proposed again."""


class Outcome(StrEnum):
    """One with neither KEPT nor CRASH is a discard."""

    traits: Trait

    def __new__(cls, value: str, traits: Trait = Trait.NONE) -> "Outcome":
        member = str.__new__(cls, value)
        member._value_, member.traits = value, traits
        return member

    BASELINE = "baseline"
    GAIN = "gain", Trait.KEPT

    WORSE = "worse", Trait.RULES_OUT
    INCONCLUSIVE = "inconclusive"
    TOO_SMALL = "too_small"
    STOPPED_EARLY = "stopped_early"
    GUARDRAIL = "guardrail", Trait.RULES_OUT
    HOLDOUT = "holdout", Trait.RULES_OUT
    ALTERED = "altered"
    SUSPECT = "suspect"
    CHANGED = "changed"

    EMPTY = "empty", Trait.IDLE
    REPEAT = "repeat", Trait.IDLE
    CONFLICT = "conflict", Trait.NEUTRAL | Trait.UNTRIED
    OUT_OF_SCOPE = "out_of_scope", Trait.BREACH
    TOO_LARGE = "too_large", Trait.BREACH
    FAILED_CHECK = "failed_check", Trait.BREACH | Trait.RULES_OUT
    HOOK_FAILED = "hook_failed", Trait.BREACH
    PROTECTED = "protected"
    DESTRUCTIVE = "destructive"
    DAMAGED = "damaged"

    AGENT_FAILED = "agent_failed", Trait.CRASH
    BENCHMARK_FAILED = "benchmark_failed", Trait.CRASH
    TIMEOUT = "timeout", Trait.CRASH

    SKIPPED = "skipped", Trait.NEUTRAL
    DECLINED = "declined", Trait.NEUTRAL | Trait.RULES_OUT
    UNDONE = "undone", Trait.RULES_OUT
    OUT_OF_MONEY = "out_of_money", Trait.NEUTRAL
    INTERRUPTED = "interrupted", Trait.UNTRIED

    # Of a threat that the security loop has tested.
    HELD = "held"
    UNCONFIRMED = "unconfirmed"

    # On a fresh checkout, in an audit or finalize. These are never logged.
    SETUP_FAILED = "setup_failed"
    BASE_FAILED = "base_failed"


@cache
def having(trait: Trait) -> frozenset[str]:
    """As text, since a log may hold outcomes that this release does not know."""
    return frozenset(outcome for outcome in Outcome if trait in outcome.traits)


class Rejected(Exception):
    """Ends an experiment short of a keep."""

    def __init__(self, outcome: Outcome, reason: str, *, error: str = "") -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason
        self.error = error

    def __reduce__(self) -> tuple[object, ...]:
        return Rejected, (self.outcome, self.reason), vars(self)
