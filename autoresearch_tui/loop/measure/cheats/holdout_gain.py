"""Holds the holdout's gain against the benchmark's."""

from autoresearch_tui.loop.measure.cheats.witness import CheatFinding, Witness
from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.referee.estimates import interval
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

_SMALLEST_GAIN_PCT = 5
_CONFIDENCE = 0.9
# Shares of the benchmark's gain: the holdout's estimate, and the end of its interval.
_LITTLE = 0.2
_AT_MOST = 0.75


def check_holdout_gain(holdout: Witness, claimed_pct: float, direction: Direction) -> CheatFinding | None:
    """The agent reads the message, so it holds no number of the holdout's."""
    pairs = zip(holdout.samples[Side.BEST], holdout.samples[Side.CANDIDATE], strict=True)
    gains = [gain for old, new in pairs if (gain := gain_pct(old.value, new.value, direction)) is not None]
    if claimed_pct < _SMALLEST_GAIN_PCT or not gains:
        return None
    estimate, _, high = interval(gains, _CONFIDENCE)
    if estimate > _LITTLE * claimed_pct or (any(gains) and high > _AT_MOST * claimed_pct):
        return None
    message = (
        "The holdout shows little or none of this gain. Look for code that suits only the benchmark's inputs."
    )
    return CheatFinding(Suspicion(SuspicionKind.HOLDOUT_GAIN, message))
