"""The test behind a keep: bet on the candidate, pair by pair, at odds that are fair if nothing changed.

With the order of each pair left to a coin, a change that does nothing is as likely to show a gain of x as
of -x. Any stake that flips its sign with the gain is then a fair bet, and by Ville's inequality fair bets
multiply wealth by 100 at most one time in 100, whenever one stops. A poor guess at the gain or the noise
makes a real gain slower to confirm; it cannot make a false one likelier.
"""

import math
from dataclasses import dataclass

KEEP_WEALTH = 100.0
MAX_STAKE = 0.94
OUTLIER_WEIGHT = 0.01
OUTLIER_WIDTH = 4.0

PROMISING_LEAD = 1.0  # In standard errors.
RETEST_PAIRS = 400
RETEST_TARGET = 0.35  # In standard deviations of a pair.
MOST_WEALTH_CARRIED = 3.0  # So that most of the evidence is earned anew, in both worktrees.


@dataclass(frozen=True)
class Retest:
    """A second, longer look at a change that was inconclusive but promising.

    Its bet goes on from the wealth that it had, so both looks together are one test with one guarantee. Changes are
    not stacked, because one that does nothing would be kept along with the others.
    """

    wealth: float
    budget_seconds: float


def lead(gain_pct: float | None, low_pct: float | None, high_pct: float | None) -> float:
    """How many standard errors a verdict's estimate lay above zero."""
    if gain_pct is None or low_pct is None or high_pct is None or high_pct <= low_pct:
        return 0.0
    return gain_pct / ((high_pct - low_pct) / (2 * 1.96))


def payout(gain: float, expected: float, noise: float) -> float:
    """What one pair multiplies wealth by. `expected` and `noise` must be chosen before the pair is run."""
    if gain == 0:
        return 1.0
    if noise == 0:
        return 1 + math.copysign(MAX_STAKE, gain)
    as_seen, mirrored = _likelihood((gain - expected) / noise), _likelihood((gain + expected) / noise)
    return 1 + MAX_STAKE * (as_seen - mirrored) / (as_seen + mirrored)


def _likelihood(surprise: float) -> float:
    """A bell curve with wide tails, so that little is staked on a pair that a hiccup has spoilt."""
    square = min(surprise * surprise, 1e300)
    return math.exp(-square / 2) + OUTLIER_WEIGHT / (1 + square / OUTLIER_WIDTH**2)
