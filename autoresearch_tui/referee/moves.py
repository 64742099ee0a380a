"""How each benchmark of a suite moved, from the same pairs as the verdict."""

from collections.abc import Sequence
from statistics import median

from autoresearch_tui.metric import gain_pct
from autoresearch_tui.referee.sampling import Pair


def secondary_gains(pairs: Sequence[Pair]) -> dict[str, float]:
    """The median gain in percent of each secondary metric that has a direction."""
    gains: dict[str, list[float]] = {}
    for best, candidate in pairs:
        for name in (name for name in candidate.secondary if name in best.secondary):
            direction = candidate.directions.get(name)
            gain = direction and gain_pct(best.secondary[name], candidate.secondary[name], direction)
            if isinstance(gain, float):
                gains.setdefault(name, []).append(gain)
    return {name: round(median(each), 3) for name, each in gains.items()}
