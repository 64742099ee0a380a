"""A fixed threshold on two given numbers, for scripts that do their own measuring."""

import math

from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction, format_pct, gain_pct


def decide(
    direction: Direction,
    candidate: float,
    best: float | None = None,
    min_effect_size_pct: float = 3,
    noise_floor_pct: float = 0,
    tests_failed: bool = False,
    noisy: bool = False,
) -> dict[str, str | float]:
    """The action (baseline, keep, discard or stop), its reason and, where there is one, `improvement_pct`."""
    direction = Direction(direction)
    if not math.isfinite(candidate):
        return {"action": "discard", "reason": "The candidate is not a finite number."}
    if tests_failed:
        return {"action": "discard", "reason": "The tests failed."}
    if noisy:
        return {"action": "stop", "reason": "The benchmark is too noisy to decide."}
    if best is None:
        return {"action": "baseline", "reason": "There is no best yet, so this is the baseline."}
    if not all(map(math.isfinite, (best, min_effect_size_pct, noise_floor_pct))):
        raise UserError("The best value and both thresholds must be finite numbers.")
    gain = gain_pct(best, candidate, direction)
    if gain is None:
        if direction.prefers(candidate, best):
            return {"action": "keep", "reason": f"Better than the best of {best:g}."}
        return {"action": "discard", "reason": f"No better than the best of {best:g}."}
    gain = float(f"{gain:.12g}")  # So that a gain of exactly the threshold is not lost to rounding.
    threshold = max(min_effect_size_pct, noise_floor_pct)
    action, verb = ("keep", "reaches") if gain >= threshold else ("discard", "is under")
    reason = f"A gain of {format_pct(gain, against=threshold)} {verb} the threshold of {threshold:g}%."
    return {"action": action, "reason": reason, "improvement_pct": gain}
