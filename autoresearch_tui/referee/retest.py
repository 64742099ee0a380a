"""A second, longer look at a change that was inconclusive but promising.

Its bet goes on from the wealth that it had, so both looks together are one test with one guarantee. Changes are not
stacked, because one that does nothing would be kept along with the others.
"""

from dataclasses import dataclass

PROMISING_LEAD = 1.0  # In standard errors.
RETEST_PAIRS = 400
RETEST_TARGET = 0.35  # In standard deviations of a pair.
MOST_WEALTH_CARRIED = 3.0  # So that most of the evidence is earned anew, in both worktrees.


@dataclass(frozen=True)
class Retest:
    wealth: float
    budget_seconds: float


def lead(gain_pct: float | None, low_pct: float | None, high_pct: float | None) -> float:
    """How many standard errors a verdict's estimate lay above zero."""
    if gain_pct is None or low_pct is None or high_pct is None or high_pct <= low_pct:
        return 0.0
    return gain_pct / ((high_pct - low_pct) / (2 * 1.96))
