"""Finds what is clearly worse beside the metric. Hundreds of noisy values must not yield one by chance."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.estimates import chance_of_lead, mean, t_quantile

_CHANCE = 0.001  # Shared among all the values.


class Compared(NamedTuple):
    before: Sequence[float]
    after: Sequence[float]
    direction: Direction
    least_share: float
    least_amount: float = 0

    @property
    def looks_worse(self) -> bool:
        old, new = median(self.before), median(self.after)
        least = max(self.least_share * min(abs(old), abs(new)), self.least_amount)
        return self.direction.sign * (old - new) > least

    def is_worse(self, among: int) -> bool:
        """By ranks, which hold for noise of any shape."""
        before, after = ([-self.direction.sign * value for value in side] for side in self[:2])
        return self.looks_worse and chance_of_lead(before, after) < _CHANCE / among

    def is_far_worse(self, among: int) -> bool:
        """By Student's t, where there is no time for the samples that ranks need."""
        sides = self.before, self.after
        if not self.looks_worse or (degrees := sum(map(len, sides)) - 2) < 1:
            return False
        if min(map(min, sides)) > 0:  # Noise grows with the value.
            sides = [*map(math.log, self.before)], [*map(math.log, self.after)]
        scatter = math.hypot(*(value - mean(side) for side in sides for value in side)) / math.sqrt(degrees)
        error = scatter * math.sqrt(sum(1 / len(side) for side in sides))
        lead = self.direction.sign * (mean(sides[0]) - mean(sides[1]))
        return lead > error * t_quantile(1 - _CHANCE / among, degrees)
