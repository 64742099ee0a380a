"""One rule for every tool: from probes to points."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.compare.criteria import Criterion
from benchmarks.compare.values import Cost, Count, Results, Value

TIE = 0.1
"""Points."""


@dataclass(frozen=True)
class Score:
    criterion: Criterion
    points: dict[str, float]

    def lead(self, tool: str, other: str) -> float:
        """In points, and zero for a tie."""
        gap = self.points[tool] - self.points[other]
        return gap if abs(gap) >= TIE else 0


def marks(results: Results, probe: str) -> dict[str, float]:
    """From 0 to 1 for each tool. A cost earns the lowest of any tool divided by its own."""
    values = {tool: found[probe] for tool, found in results.items()}
    lowest = min((value.amount for value in values.values() if isinstance(value, Cost)), default=0)
    return {tool: _mark(value, lowest) for tool, value in values.items()}


def _mark(value: Value, lowest: float) -> float:
    match value:
        case Cost(amount):
            return lowest / amount if amount else 1
        case Count(times, out_of, wanted):
            return times / out_of if wanted else 1 - times / out_of
        case _:
            return float(value)


def scores(results: Results, criteria: Sequence[Criterion]) -> list[Score]:
    """A probe counts only if it ran for every tool, and a criterion only if one of its probes counts."""
    scored = []
    for criterion in criteria:
        ran = [marks(results, probe) for probe in criterion.probes if ran_for_all(results, probe)]
        if ran:
            points = {tool: criterion.weight * sum(mark[tool] for mark in ran) / len(ran) for tool in results}
            scored.append(Score(criterion, points))
    return scored


def ran_for_all(results: Results, probe: str) -> bool:
    return all(probe in found for found in results.values())


def total(scored: Sequence[Score], tool: str) -> float:
    return sum(score.points[tool] for score in scored)


def possible(scored: Sequence[Score]) -> int:
    return sum(score.criterion.weight for score in scored)
