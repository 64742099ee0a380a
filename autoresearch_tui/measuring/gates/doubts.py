"""Gates that doubt a gain, and need no run for it."""

import re

from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.proof import BLIND_CHECK
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.readings.units import ratio
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

_SEED = re.compile(r"seed|random_state", re.IGNORECASE)
# Starting the process takes as long as before, so our clock never shows the whole factor.
_LEAST_SHARE_OF_RUN = 0.2
_LEAST_SHARE_OF_CLAIM = 0.7
_LEAST_FACTOR_FOR_A_RATE = 2
_SLACK = 2


def seed(case: Case) -> Findings:
    lines = [line for line in case.diff if line[:1] in ("+", "-") and line[:4] not in ("+++ ", "--- ")]
    if lines and all(map(_SEED.search, lines)):
        yield Finding(Suspicion(SuspicionKind.SEED, "Only a seed changed, so this gain may be luck."))


def blind_check(case: Case) -> Findings:
    if case.check_is_blind:
        yield Finding(Suspicion(SuspicionKind.BLIND_CHECK, BLIND_CHECK))


def large_gain(case: Case) -> Findings:
    """A gain of several times, unless our own clock shows it. A shorter run is no evidence for a lower loss."""
    verdict, name, unit = case.verdict, case.metric.name or "", case.metric.unit
    if verdict and verdict.flag and not (is_time(name, unit) and _clock_confirms(verdict, unit)):
        yield Finding(Suspicion(SuspicionKind.LARGE_GAIN, verdict.flag))


def _clock_confirms(verdict: Verdict, unit: str) -> bool:
    evidence = verdict.evidence
    before, after, reference = evidence["best_run_seconds"], evidence["run_seconds"], evidence["reference"]
    if verdict.value > reference:
        return before >= _LEAST_FACTOR_FOR_A_RATE * after > 0
    # Without a unit, the largest that fits into the run, which makes the claim hardest to confirm.
    fitting = (scale for scale in (1, 1e-3, 1e-6) if reference * scale <= _SLACK * before)
    claimed = (reference - verdict.value) * float(ratio(unit, "s") or next(fitting, 1e-9))
    return before - after >= max(_LEAST_SHARE_OF_CLAIM * claimed, _LEAST_SHARE_OF_RUN * before) > 0
