"""A gain of several times is doubted, unless the benchmark's process shows it on our own clock."""

from autoresearch_tui.referee.units import convert, ratio
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

# Starting the process takes as long as before, so our clock never shows the whole factor.
_LEAST_SHARE_OF_RUN = 0.2
_LEAST_SHARE_OF_CLAIM = 0.7
_LEAST_FACTOR_FOR_A_RATE = 2


def large_gain(verdict: Verdict, unit: str) -> list[Suspicion]:
    if not verdict.flag or _clock_confirms(verdict, unit):
        return []
    return [Suspicion(SuspicionKind.LARGE_GAIN, verdict.flag)]


def _clock_confirms(verdict: Verdict, unit: str) -> bool:
    """Only a time or a rate can be confirmed: a shorter run is no evidence for a lower loss."""
    before, after = verdict.evidence["best_run_seconds"], verdict.evidence["run_seconds"]
    claimed = convert(verdict.evidence["reference"] - verdict.value, unit, "s")
    if claimed is not None:
        return bool(before - after >= max(_LEAST_SHARE_OF_CLAIM * claimed, _LEAST_SHARE_OF_RUN * before) > 0)
    is_rate = "/" in unit and ratio(unit.rpartition("/")[2], "s") is not None
    return is_rate and before >= _LEAST_FACTOR_FOR_A_RATE * after > 0
