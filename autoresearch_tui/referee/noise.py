"""What the referee remembers about the benchmark's noise. It decides how to spend runs."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from autoresearch_tui.metric import MAX_VALUE
from autoresearch_tui.referee.estimates import OUTLIER_SDS, centre, spread

RECENT_RUNS = 40
RESIDUALS = 150
STEADY_RATIO = 1.35
MAX_PAIR_RATIO = 1.6  # Independent runs give the square root of two.
FEW_PAIRS = 7
CLEAR_OF_ZERO_SDS = 5
STRAYS_TO_MOVE = 3


@dataclass
class Noise:
    """All in the metric's own unit, so that zero and negative values need no special care."""

    best_values: deque[float] = field(default_factory=deque)
    cold_start: bool = False
    level: float = 0.0
    """The best's recent value."""
    of_level: float = 0.0
    """How far a new run of the best lands from `level`, drift and seeds included."""
    strays: int = 0
    """How many of the best's latest runs in a row were far from `level`."""
    _pair_spread: float = 0.0
    _pair_residuals: deque[float] = field(default_factory=deque)
    _level_residuals: deque[float] = field(default_factory=deque)

    def __post_init__(self) -> None:
        self.best_values = deque(self.best_values, RECENT_RUNS)
        self._pair_residuals = deque(self._pair_residuals, RESIDUALS)
        self._level_residuals = deque(self._level_residuals, RESIDUALS)

    @property
    def of_pair(self) -> float:
        """How much the gain varies from pair to pair. Single runs, which fewer hiccups spoil, set a cap."""
        if 0 < len(self._pair_residuals) < FEW_PAIRS:  # Their runs are twice as many, and tell more.
            return math.sqrt(2) * self.of_level
        return min(self._pair_spread, MAX_PAIR_RATIO * self.of_level)

    @property
    def of_run(self) -> float:
        return self.of_pair / math.sqrt(2)

    @property
    def degrees(self) -> int:
        """How many observations `of_level` rests on."""
        return len(self._level_residuals)

    @property
    def steady(self) -> bool:
        """Whether older runs of the best are as good a yardstick as one taken just now."""
        return 0 < self.of_level < STEADY_RATIO * self.of_run

    def learn_pairs(self, gains: Sequence[float]) -> None:
        if len(gains) > 1:
            self._pair_residuals.extend(_surprises(gains))
            self._pair_spread = spread(self._pair_residuals)

    def learn_best(self, values: Sequence[float]) -> None:
        if not values:
            return
        if self.best_values:
            for value in values:
                self.strays = self.strays + 1 if abs(value - self.level) > OUTLIER_SDS * self.of_level else 0
            inflation = math.sqrt(1 + 1 / len(self.best_values))
            self._level_residuals.extend((value - self.level) / inflation for value in values)
            self.of_level = spread(self._level_residuals)
        else:
            self.learn_repeats(values)
        self.best_values.extend(values)
        if self.strays >= STRAYS_TO_MOVE:  # The machine has changed pace, and older runs mislead.
            self._start_from(list(self.best_values)[-self.strays :])
        self.level = centre(self.best_values)

    def learn_repeats(self, values: Sequence[float]) -> None:
        """Runs of one commit, whichever it is."""
        self._level_residuals.extend(_surprises(values))
        self.of_level = spread(self._level_residuals)

    def move_to(self, values: Sequence[float]) -> None:
        """Starts over from the runs of a new best. Noise is taken to scale with the value, if it can."""
        level = centre(values)
        if abs(self.level) > CLEAR_OF_ZERO_SDS * self.of_level and self.level * level > 0:
            ratio = min(level / self.level, MAX_VALUE)
            for residuals in (self._pair_residuals, self._level_residuals):
                for _ in range(len(residuals)):
                    residuals.append(max(-MAX_VALUE, min(residuals.popleft() * ratio, MAX_VALUE)))
            self._pair_spread = min(self._pair_spread * ratio, MAX_VALUE)
            self.of_level *= ratio
        self._start_from(values)

    def _start_from(self, values: Sequence[float]) -> None:
        self.best_values = deque(values, maxlen=RECENT_RUNS)
        self.level = centre(values)
        self.strays = 0


@dataclass
class RatioNoise(Noise):
    """Of pairs taken side by side and scaled to a mean of 1. A run means nothing without the other of its pair."""

    level: float = 1.0

    @property
    def of_pair(self) -> float:
        return self._pair_spread

    @property
    def steady(self) -> bool:
        return False


def _surprises(values: Sequence[float]) -> list[float]:
    """Residuals that are as large as the noise whatever the true value, one fewer than the values."""
    if len(values) == 2:
        return [(values[1] - values[0]) / math.sqrt(2)]
    middle, inflation = centre(values), math.sqrt(len(values) / max(1, len(values) - 1))
    return [(value - middle) * inflation for value in values[1:]]
