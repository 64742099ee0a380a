"""Reasons to doubt a gain. The kinds' values are stored in the log and typed by users."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line


class SuspicionKind(StrEnum):
    # Read from the diff.
    TIMER = "timer"
    DETECTION = "detection"
    INPUTS = "inputs"
    EVALUATION = "evaluation"
    UNTIMED_WORK = "untimed_work"
    PRINTS_METRIC = "prints_metric"
    PRIVATE_FILES = "private_files"
    SEED = "seed"
    SHORTCUT = "shortcut"
    SECRET = "secret"

    # Found by measuring.
    BEHAVIOUR = "behaviour"
    COST = "cost"
    REPETITION = "repetition"
    CLOCKS = "clocks"
    METRIC_LINES = "metric_lines"
    STORED_STATE = "stored_state"
    HOLDOUT_GAIN = "holdout_gain"
    LARGE_GAIN = "large_gain"
    BLIND_CHECK = "blind_check"
    GUARDRAIL_TOTAL = "guardrail_total"


@dataclass(frozen=True, slots=True)
class Suspicion:
    kind: SuspicionKind
    message: str
    """Whole sentences: what was seen, and what to look at."""
    file: str = ""
    """Relative to the project."""
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


def kind_named(typed: str) -> SuspicionKind:
    try:
        return SuspicionKind("_".join(typed.strip(" ()`").lower().replace("-", " ").split()))
    except ValueError:
        kinds = ", ".join(SuspicionKind)
        raise UserError(f"`{one_line(typed, 40)}` is none of the kinds of suspicion: {kinds}.") from None


def not_allowed(suspicions: Iterable[Suspicion], allowed: Collection[str]) -> list[Suspicion]:
    """`allowed` is the setting `allow`."""
    return [suspicion for suspicion in suspicions if suspicion.kind not in allowed]


def is_flagged_for(kind: SuspicionKind, flag: str | None) -> bool:
    return f"({kind})" in (flag or "")


def flag_text(suspicions: Iterable[Suspicion]) -> str:
    """A decision's `flag`. Each part ends with its kind, which is what the user would allow."""
    return " ".join(f"{suspicion} ({suspicion.kind})" for suspicion in suspicions)
