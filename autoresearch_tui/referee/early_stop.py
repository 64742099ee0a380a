"""Says when a training run can no longer be expected to beat the best.

The limits were chosen so that every winner among modded-nanogpt's curves passes: one that trains for
longer trails by up to 9.3% before it wins. benchmarks/early_stopping.py replays the rule.
"""

import math
from bisect import bisect_right

from autoresearch_tui.curves import Curve
from autoresearch_tui.metric import Direction, format_value

GRACE = 0.25  # Of the best's steps.
PATIENCE = 3  # Points in a row.
MARGIN = 0.10
SLOWNESS = 3


def why_hopeless(curve: Curve, best: Curve, direction: Direction) -> str | None:
    """`curve` is the run so far, and `best` a whole run."""
    best = [point for point in best if not math.isnan(point[1])]
    if not curve or len(best) < 2:
        return None
    step, value = curve[-1]
    if math.isnan(value):
        return f"it diverged at step {format_value(step)}" if step >= best[0][0] else None
    first, last = best[0][0], best[-1][0]
    recent = curve[-PATIENCE:]
    if len(recent) < PATIENCE or step - first < GRACE * (last - first):
        return None
    if all(_is_far_behind(point, best, direction) for point in recent):
        rival = format_value(best[_index_at(best, step)][1])
        return f"at step {format_value(step)} it had {format_value(value)}, where the best had {rival}"
    return None


def _is_far_behind(point: tuple[float, float], best: Curve, direction: Direction) -> bool:
    """In value and in time: a small gap can close late, and a wide one quickly while the curve is steep."""
    step, value = point
    now = _worst_from(best, step, direction)
    long_ago = _worst_from(best, best[0][0] + (step - best[0][0]) / SLOWNESS, direction)
    return direction.sign * (now - value) > MARGIN * abs(now) and direction.prefers(long_ago, value)


def _worst_from(best: Curve, step: float, direction: Direction) -> float:
    """So that neither a lucky point nor a dip before overfitting sets the bar."""
    worst = max if direction is Direction.LOWER else min
    return worst(value for _, value in best[_index_at(best, step) :])


def _index_at(curve: Curve, step: float) -> int:
    return max(0, bisect_right(curve, (step, math.inf)) - 1)
