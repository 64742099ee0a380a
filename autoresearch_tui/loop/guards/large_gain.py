"""A gain of several times is doubted, unless the benchmark's process shows it on our own clock."""

from autoresearch_tui.loop.measure.profile.timing import is_time
from autoresearch_tui.referee.units import ratio
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

# Starting the process takes as long as before, so our clock never shows the whole factor.
_LEAST_SHARE_OF_RUN = 0.2
_LEAST_SHARE_OF_CLAIM = 0.7
_LEAST_FACTOR_FOR_A_RATE = 2
_SLACK = 2


def large_gain(verdict: Verdict, metric: str, unit: str) -> list[Suspicion]:
    """Only a time or a rate can be confirmed: a shorter run is no evidence for a lower loss."""
    if not verdict.flag or (is_time(metric, unit) and _clock_confirms(verdict, unit)):
        return []
    return [Suspicion(SuspicionKind.LARGE_GAIN, verdict.flag)]


def _clock_confirms(verdict: Verdict, unit: str) -> bool:
    before: float = verdict.evidence["best_run_seconds"]
    after: float = verdict.evidence["run_seconds"]
    reference: float = verdict.evidence["reference"]
    if verdict.value > reference:
        return before >= _LEAST_FACTOR_FOR_A_RATE * after > 0
    # Without a unit, the largest that fits into the run, which makes the claim hardest to confirm.
    fitting = (scale for scale in (1, 1e-3, 1e-6) if reference * scale <= _SLACK * before)
    claimed = (reference - verdict.value) * float(ratio(unit, "s") or next(fitting, 1e-9))
    return before - after >= max(_LEAST_SHARE_OF_CLAIM * claimed, _LEAST_SHARE_OF_RUN * before) > 0
