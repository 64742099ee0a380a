"""Checks that something has not got worse by more than it may: guardrails and the holdout."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.estimates import ROUNDING_ERROR, difference, interval, short_of_zero
from autoresearch_tui.referee.sampling import Sample, Trial
from autoresearch_tui.referee.verdict import Evidence, Rules, describe_amount, percent_of

MIN_PAIRS_TO_FAIL = 3
MAX_PAIRS = 16
EARLY_CONFIDENCE = 0.998
FINAL_CONFIDENCE = 0.9  # Two-sided, so a change that does no harm fails one time in twenty.


@dataclass(frozen=True)
class Worsening:
    amount: float
    reference: float
    over_limit: bool
    margin: float
    """Half the width of its interval."""


def measure_worsening(
    trial: Trial, read: Callable[[Sample], float], direction: Direction, limit_pct: float, budget: float
) -> Worsening:
    """Adds to the trial's pairs until the worsening is clearly on one side of the limit.

    If time is up first, the estimate decides, provided that it is more than noise.
    """
    while True:
        losses = [direction.sign * difference(read(best), read(other)) for best, other in trial.pairs]
        reference = median(read(pair.best) for pair in trial.pairs)
        limit = abs(reference) * (limit_pct / 100 + ROUNDING_ERROR)
        before, after = ([read(sample) for sample in side] for side in zip(*trial.pairs, strict=True))
        change = interval(losses, FINAL_CONFIDENCE).times(-direction.sign)
        amount, low, high = short_of_zero(change, reference, before, after).times(-direction.sign)
        last_look = len(losses) >= MAX_PAIRS or trial.pairs_left(budget) < 1
        if high <= limit or (last_look and amount <= limit):
            return Worsening(amount, reference, over_limit=False, margin=(high - low) / 2)
        if len(losses) >= MIN_PAIRS_TO_FAIL and (last_look or interval(losses, EARLY_CONFIDENCE).low > limit):
            return Worsening(amount, reference, over_limit=low > 0, margin=(high - low) / 2)
        trial.report(1.0)
        trial.run_pair()


def broken_guardrail(trial: Trial, rules: Rules, evidence: Evidence | None = None) -> str | None:
    """Says which guardrail the candidate breaks, if any. Each one's loss is added to `evidence`."""
    for name, limit_pct in rules.guardrails.items():
        if not trial.pairs:
            trial.run_pair()
        # The best's word counts, so that a candidate cannot turn the guardrail around.
        direction = trial.pairs[0].best.directions.get(name, Direction.LOWER)
        worsening = measure_worsening(trial, partial(_read, name), direction, limit_pct, rules.budget_seconds)
        if worsening.over_limit:
            size = describe_amount(worsening.amount, worsening.reference, against=limit_pct)
            return f"{name} is {size} worse; its guardrail allows {limit_pct:g}%."
        if evidence is not None and worsening.reference > 0 and math.isfinite(worsening.margin):
            evidence.setdefault("guardrails", {})[name] = {
                "loss_pct": percent_of(worsening.amount, worsening.reference) or 0.0,
                "margin_pct": percent_of(worsening.margin, worsening.reference) or 0.0,
                "higher_is_better": direction is Direction.HIGHER,
            }
    return None


def _read(name: str, sample: Sample) -> float:
    return sample.secondary[name]
