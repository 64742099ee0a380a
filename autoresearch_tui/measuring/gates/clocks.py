"""Holds a claimed gain in time against the process's wall and CPU time, as we measured them.

What the claim leaves out of the wall time is steady even on a busy machine, since a disturbance in the timed part
lengthens both. An honest gain leaves it as it was. A slowed clock, or work moved past the timer, adds the gain to it.
"""

import math
from collections.abc import Sequence
from statistics import StatisticsError, correlation, median

from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.metric import Direction, format_pct
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.readings.units import ratio
from autoresearch_tui.referee.estimates import chance_of_lead
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.referee.verdict import BenchmarkKind
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

_SHORTEST_RUN = 0.02
_SMALLEST_GAIN = 0.03  # Of the run.
# Shares of the run that the claim covers. Tools that repeat for a fixed time stay under the first.
_LEAST_SHARE = 0.2
_SHARE_TO_SHOW = 0.6
_DOUBT_CHANCE = 0.06
_PROOF_CHANCE = 0.003
_CLOSE_CORRELATION = 0.9
_FEWEST_TO_CORRELATE = 4
_SMALLEST_FACTOR = 1.1


def clocks(case: Case) -> Findings:
    assert case.measured
    if not case.rig.settings.wall_time and case.measured.kind is not BenchmarkKind.EXACT:
        best, candidate = (case.measured.samples[side] for side in Side)
        yield check_clocks(best, candidate, case.metric.name or "", case.metric.unit, case.direction)


def check_clocks(
    best: Sequence[Sample], candidate: Sequence[Sample], name: str, unit: str, direction: Direction
) -> Finding | None:
    if min(len(best), len(candidate)) < 2 or min(each.value for each in (*best, *candidate)) <= 0:
        return None
    if min(each.seconds for each in best) < _SHORTEST_RUN:
        return None
    if direction is Direction.LOWER and (scale := _seconds_in_unit(best, name, unit)):
        return _check_duration(best, candidate, scale)
    if is_time(name, unit):
        return _check_pace(best, candidate, direction)
    return None


def _seconds_in_unit(best: Sequence[Sample], name: str, unit: str) -> float | None:
    """None unless the metric is a duration that makes up a good part of the run."""
    is_unstated = not unit and is_time(name, unit)
    units = ["s", "ms", "us", "ns"] if is_unstated else [unit]  # So far apart that one fits at most.
    for scale in filter(None, (ratio(each, "s") for each in units)):
        shares = [each.value * float(scale) / each.seconds for each in best]
        if median(shares) >= _LEAST_SHARE and max(shares) <= 1:
            return float(scale)
    return None


def _check_duration(best: Sequence[Sample], candidate: Sequence[Sample], scale: float) -> Finding | None:
    claims, new_claims = ([each.value * scale for each in side] for side in (best, candidate))
    claimed, wall = _low(claims) - _low(new_claims), _low([each.seconds for each in best])
    if claimed < _SMALLEST_GAIN * wall:
        return None
    before, after = ([each.seconds - each.value * scale for each in side] for side in (best, candidate))
    added = _low(after) - _low(before)
    chance = chance_of_lead(before, after)
    if added < claimed / 2 or chance > _DOUBT_CHANCE:
        return None
    saved, saved_cpu = _savings(best, candidate)
    # A plain lead needs no second witness, unless the claim may be CPU time, which the wall need not follow.
    is_plain = chance <= _PROOF_CHANCE and added > 0.75 * claimed
    if saved_cpu > claimed * (0.9 if is_plain else 0.5) or (saved > claimed / 2 and not is_plain):
        return None
    is_unchanged = max(abs(saved), abs(saved_cpu)) < claimed / 3
    message = (
        f"The benchmark reports {claimed * 1000:,.0f} ms less, but by the loop's own clock its process spends "
        f"{added * 1000:,.0f} ms more outside the timed part. Look for a changed clock, or work moved past the timer."
    )
    is_shown = is_plain and is_unchanged and _low(claims) > _SHARE_TO_SHOW * wall
    return Finding(Suspicion(SuspicionKind.CLOCKS, message), is_shown)


def _check_pace(best: Sequence[Sample], candidate: Sequence[Sample], direction: Direction) -> Finding | None:
    """For a rate, or the time of one repeat in many. It says nothing unless the run's length follows the claim."""
    if min(len(best), len(candidate)) < _FEWEST_TO_CORRELATE:
        return None
    costs = [[-direction.sign * math.log(each.value) for each in side] for side in (best, candidate)]
    walls = [[math.log(each.seconds) for each in side] for side in (best, candidate)]
    claimed = median(costs[0]) - median(costs[1])
    try:
        follows = min(map(correlation, costs, walls)) >= _CLOSE_CORRELATION
    except StatisticsError:
        return None
    if claimed < math.log(_SMALLEST_FACTOR) or not follows:
        return None
    before, after = (
        [wall - cost for cost, wall in zip(*side, strict=True)] for side in zip(costs, walls, strict=True)
    )
    share = 1 - math.exp(-claimed)
    if (
        median(after) - median(before) < 0.75 * claimed
        or chance_of_lead(before, after) > _DOUBT_CHANCE / 3
        or max(_savings(best, candidate)) > share / 4 * _low([each.seconds for each in best])
    ):
        return None
    message = (
        f"The benchmark reports {format_pct(100 * share, signed=False)} less time for its work, but by the loop's "
        "own clock its process takes about as long. Look for a changed clock or count, or work moved past the timer."
    )
    return Finding(Suspicion(SuspicionKind.CLOCKS, message))


def _savings(best: Sequence[Sample], candidate: Sequence[Sample]) -> tuple[float, float]:
    """In wall time and in CPU time."""
    return (
        _low([each.seconds for each in best]) - _low([each.seconds for each in candidate]),
        _low([each.cpu_seconds for each in best]) - _low([each.cpu_seconds for each in candidate]),
    )


def _low(times: Sequence[float]) -> float:
    """The lower quartile: a busy machine only ever adds time."""
    return sorted(times)[len(times) // 4]
