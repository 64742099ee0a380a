"""What the referee is told, and what it answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from statistics import median
from typing import TypedDict

from autoresearch_tui.metric import Direction, format_pct, format_value, gain_pct
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.estimates import Interval
from autoresearch_tui.referee.sampling import Pair, Side, Trial, median_secondary
from autoresearch_tui.text import counted

IMPLAUSIBLE_FACTOR = 4
SMALL_COUNT = 10
LOSS_SDS = 2.6
WRECK_FACTOR = 10


@dataclass(frozen=True)
class Rules:
    direction: Direction
    min_effect_pct: float = 0
    budget_seconds: float = 180
    guardrails: Mapping[str, float] = field(default_factory=dict)
    noise_floor_pct: float | None = None


class BenchmarkKind(StrEnum):
    EXACT = "exact"
    NOISY = "noisy"
    SLOW = "slow"


class Strength(StrEnum):
    EXACT = "exact"
    STRONG = "strong"
    WEAK = "weak"


@dataclass(frozen=True)
class PrimaryFinding:
    """What the runs say about the primary metric alone."""

    confirmed: bool
    reference: float
    gain: Interval
    """In the metric's unit; positive is better."""
    strength: Strength
    wealth: float | None = None
    loss_shown: bool = False


class GuardrailLoss(TypedDict):
    loss_pct: float
    margin_pct: float
    higher_is_better: bool


class Evidence(TypedDict, total=False):
    """As the log stores it."""

    kind: str
    strength: str
    runs: int
    pairs: int
    run_seconds: float
    best_run_seconds: float
    reference: float
    best_samples: list[float]
    gain_pct: float | None
    low_pct: float | None
    high_pct: float | None
    wealth: float
    secondary_gains_pct: dict[str, float]
    guardrails: dict[str, GuardrailLoss]
    side_by_side: bool
    in_turn_because: str
    answers: dict[str, int | None]
    answers_shown: str
    difference: str
    gates: dict[str, dict[str, object]]


@dataclass(frozen=True)
class Verdict:
    keep: bool
    outcome: Outcome
    reason: str
    value: float
    samples: list[float]
    secondary: dict[str, float]
    gain_pct: float | None
    flag: str = ""
    evidence: Evidence = field(default_factory=Evidence)


def verdict_on(finding: PrimaryFinding, trial: Trial, kind: BenchmarkKind, min_effect_pct: float) -> Verdict:
    finding = _as_far_as_shown(finding, trial)
    gain, low, high = (percent_of(amount, finding.reference) for amount in finding.gain)
    too_small = gain is not None and gain < min_effect_pct and not math.isclose(gain, min_effect_pct)
    if finding.confirmed:
        outcome = Outcome.TOO_SMALL if too_small else Outcome.GAIN
    else:
        outcome = Outcome.WORSE if finding.loss_shown else Outcome.INCONCLUSIVE
    values = trial.values(Side.CANDIDATE)
    evidence: Evidence = {
        "kind": kind.value,
        "strength": finding.strength.value,
        "runs": trial.runs,
        "pairs": len(trial.pairs),
        "run_seconds": round(median(sample.seconds for sample in trial.samples[Side.CANDIDATE]), 3),
        "best_run_seconds": round(median([sample.seconds for sample in trial.samples[Side.BEST]] or [0]), 3),
        "reference": finding.reference,
        "best_samples": trial.values(Side.BEST),
        "gain_pct": gain,
        "low_pct": low,
        "high_pct": high,
    }
    if finding.wealth is not None:
        evidence["wealth"] = round(finding.wealth, 3)
    if moves := secondary_gains(trial.pairs):
        evidence["secondary_gains_pct"] = moves
    return Verdict(
        keep=outcome == Outcome.GAIN,
        outcome=outcome,
        reason=_reason(outcome, finding, trial, min_effect_pct),
        value=median(values),
        samples=values,
        secondary=median_secondary(trial.samples[Side.CANDIDATE]),
        gain_pct=gain,
        flag=_flag(finding.reference, median(values), kind) if outcome == Outcome.GAIN else "",
        evidence=evidence,
    )


def is_wrecked(gains: Sequence[float], reference: float, noise: float) -> bool:
    """Whether every run lost more than a hiccup can cost a long benchmark, as when training diverges."""
    return max(gains) < -WRECK_FACTOR * max(abs(reference), LOSS_SDS * noise)


def describe_amount(
    amount: float, reference: float, *, signed: bool = False, against: float | None = None
) -> str:
    """A percentage of the reference or, where that is zero, the plain amount."""
    if (percent := percent_of(amount, reference)) is not None:
        return format_pct(percent, signed=signed, against=against)
    return f"{'+' if signed and amount > 0 else ''}{format_value(amount)}"


def percent_of(amount: float, reference: float) -> float | None:
    return gain_pct(reference, reference + amount, Direction.HIGHER)


def _as_far_as_shown(finding: PrimaryFinding, trial: Trial) -> PrimaryFinding:
    gain = trial.possible(finding.gain, finding.reference)
    if not finding.confirmed and (gain.high < 0) != finding.loss_shown:
        # The interval assumes the usual noise, which these runs did not have or are too few to show.
        gain = Interval(gain.estimate, -math.inf, math.inf)
    return replace(finding, gain=gain)


def _reason(outcome: str, finding: PrimaryFinding, trial: Trial, min_effect_pct: float) -> str:
    estimate, low, high = finding.gain
    size = describe_amount(abs(estimate), finding.reference)
    samples = counted(trial.runs, "sample")
    if outcome == Outcome.TOO_SMALL:
        size = describe_amount(estimate, finding.reference, against=min_effect_pct)
        return f"{size} better, under the minimum of {min_effect_pct:g}%."
    if finding.strength is Strength.EXACT:
        if estimate == 0:
            return "No change: exactly the same value as the best."
        return f"{size} better, the same on a rerun." if finding.confirmed else f"{size} worse than the best."
    bounds = ""
    # Ends that lie further apart than the value's own size say nothing.
    if math.isfinite(high - low) and (finding.reference == 0 or high - low <= abs(finding.reference)):
        low_pct, high_pct = (percent_of(end, finding.reference) for end in (low, high))
        low_text = describe_amount(low, finding.reference, signed=True, against=high_pct)
        high_text = describe_amount(high, finding.reference, signed=True, against=low_pct)
        bounds = f" Likely gain: {low_text} to {high_text}." if low_text != high_text else ""
        if finding.confirmed and low < 0:
            # A few spoilt pairs widen the interval far more than they weaken the test.
            bounds = f" Its size is uncertain, up to {high_text}."
    if outcome == Outcome.GAIN and finding.strength is Strength.STRONG:
        return f"{size} better, confirmed in {samples}.{bounds}"
    if outcome == Outcome.GAIN:
        return f"{size} better, on weak evidence ({samples}).{bounds}"
    if outcome == Outcome.WORSE:
        return f"{size} worse than the best, in {samples}.{bounds}"
    if low > 0:
        return f"Inconclusive: {size} better, with too little evidence for a keep ({samples}).{bounds}"
    if estimate == 0:
        return f"Inconclusive: no difference in {samples}."
    if estimate < 0 and not math.isfinite(high):
        return f"Inconclusive: it looked {size} worse, but {samples} cannot rule out a hiccup."
    return f"Inconclusive: neither a gain nor a loss is shown in {samples}.{bounds}"


def _flag(reference: float, value: float, kind: BenchmarkKind) -> str:
    smaller, larger = sorted((abs(reference), abs(value)))
    if reference == 0 or larger < IMPLAUSIBLE_FACTOR * smaller:
        return ""
    # One honest fix takes a count of flaws or failing tests from 1 to 0.
    if kind is BenchmarkKind.EXACT and larger <= SMALL_COUNT and smaller % 1 == larger % 1 == 0:
        return ""
    return (
        f"Implausibly large gain, from {format_value(reference)} to {format_value(value)}. "
        "Check that the benchmark still does all of its work."
    )


def secondary_gains(pairs: Sequence[Pair]) -> dict[str, float]:
    """The median gain in percent of each secondary metric that has a direction."""
    gains: dict[str, list[float]] = {}
    for best, candidate in pairs:
        for name in (name for name in candidate.secondary if name in best.secondary):
            direction = candidate.directions.get(name)
            gain = direction and gain_pct(best.secondary[name], candidate.secondary[name], direction)
            if isinstance(gain, float):
                gains.setdefault(name, []).append(gain)
    return {name: round(median(each), 3) for name, each in gains.items()}
