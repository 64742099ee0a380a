"""How the referee asks for runs of the benchmark, and its record of them."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import median
from typing import NamedTuple, Protocol

from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.referee.estimates import Interval, centre, difference, short_of_zero

PEAK_MEMORY = "peak_memory"
"""The name of `Sample.peak_mb`, as a cost and for a guardrail."""


class MetricError(Exception):
    """A run gave no value that can be trusted."""


class Side(StrEnum):
    BEST = "best"
    CANDIDATE = "candidate"


class ThreadUse(NamedTuple):
    """How a run used the machine."""

    cpu_seconds: float
    waiting_seconds: float
    parallel_share: float


class MetricLines(NamedTuple):
    """The METRIC lines that gave a sample's value."""

    counted: int
    overrules: bool
    """Whether they took the place of a line that was no point on a curve."""


@dataclass(frozen=True)
class Sample:
    value: float
    seconds: float
    secondary: Mapping[str, float] = field(default_factory=dict)
    directions: Mapping[str, Direction] = field(default_factory=dict)
    activity: ThreadUse | None = None
    cpu_seconds: float = field(default=0.0, compare=False)
    metric: str | None = field(default=None, compare=False)
    lines: MetricLines | None = field(default=None, compare=False)
    lines_differ: bool = field(default=False, compare=False)
    peak_mb: float | None = field(default=None, compare=False)


class Sampler(Protocol):
    def take(self, side: Side, seed: int) -> Sample:
        """Runs the benchmark once."""

    def exchange_trees(self) -> None:
        """Swaps which working tree holds which commit."""


@dataclass(frozen=True)
class Progress:
    pairs: int
    gain_pct: float | None
    evidence: float
    """From 0 to 1: how near a keep is, or how far a calibration or an audit has come."""


OnProgress = Callable[[Progress], object]


class Pair(NamedTuple):
    best: Sample
    candidate: Sample


class Trial:
    """The runs that go into one decision."""

    def __init__(
        self,
        sampler: Sampler,
        direction: Direction,
        rng: random.Random,
        on_progress: OnProgress,
        required: Iterable[str] = (),
    ) -> None:
        self.direction = direction
        self.samples: dict[Side, list[Sample]] = {side: [] for side in Side}
        self.pairs: list[Pair] = []
        self.gains: list[float] = []  # One a pair, in the metric's unit; positive is better.
        self.runs = 0
        self.seconds = 0.0
        self.exchanged_after: int | None = None
        self._sampler = sampler
        self._rng = rng
        self._on_progress = on_progress
        self._required = tuple(required)

    def settings(self) -> tuple[Direction, random.Random, OnProgress, Iterable[str]]:
        """For another trial like this one."""
        return self.direction, self._rng, self._on_progress, self._required

    def run(self, side: Side) -> Sample:
        sample = self._take(side, self._seed())
        self.samples[side].append(sample)
        return sample

    def warm_up(self, *sides: Side) -> list[Sample]:
        """Runs that cost time and count for nothing."""
        return [self._take(side, self._seed()) for side in sides]

    def run_pair(self, first: Side | None = None) -> float:
        """Runs both sides on one seed and returns the candidate's gain. A coin picks who goes first."""
        best_first = self._rng.random() < 0.5 if first is None else first is Side.BEST
        pair = self._take_pair(Side.BEST if best_first else Side.CANDIDATE, self._seed())
        for side, sample in zip(Side, pair, strict=True):
            self.samples[side].append(sample)
        self.pairs.append(pair)
        self.gains.append(self.gain(pair.best.value, pair.candidate.value))
        return self.gains[-1]

    def exchange_trees(self) -> None:
        self._sampler.exchange_trees()
        self.exchanged_after = len(self.pairs)

    def gain(self, reference: float, value: float) -> float:
        return self.direction.sign * difference(value, reference)

    def possible(self, gain: Interval, reference: float) -> Interval:
        """The gain, less any part that would take the value past zero."""
        sign, before, after = self.direction.sign, self.values(Side.BEST), self.values(Side.CANDIDATE)
        return short_of_zero(gain.times(sign), reference, before, after).times(sign)

    def values(self, side: Side) -> list[float]:
        return [sample.value for sample in self.samples[side]]

    @property
    def paired_samples(self) -> list[Sample]:
        return [sample for pair in self.pairs for sample in pair]

    def pairs_left(self, budget_seconds: float) -> float:
        """How many more pairs fit in the budget at the pace so far."""
        if self.seconds <= 0:
            return float("inf")
        return (budget_seconds - self.seconds) / (2 * self.seconds / self.runs)

    def report(self, evidence: float) -> None:
        gain = None
        if self.gains:
            best = median(self.values(Side.BEST))
            amount = centre(self.gains)
            amount = self.possible(Interval(amount, amount, amount), best).estimate
            gain = gain_pct(best, best + self.direction.sign * amount, self.direction)
        self._on_progress(Progress(len(self.pairs), gain, min(1.0, max(0.0, evidence))))

    def _seed(self) -> int:
        return self._rng.getrandbits(31)  # Fits a signed 32-bit integer, which every library takes.

    def _take_pair(self, first: Side, seed: int) -> Pair:
        taken = {side: self._take(side, seed) for side in sorted(Side, key=lambda side: side is not first)}
        return Pair(taken[Side.BEST], taken[Side.CANDIDATE])

    def _take(self, side: Side, seed: int) -> Sample:
        return self._count(self._sampler.take(side, seed))

    def _count(self, sample: Sample) -> Sample:
        self.runs += 1
        self.seconds += sample.seconds
        for name in self._required:
            if name not in sample.secondary:
                raise MetricError(f"The guardrail {name} needs a line METRIC {name}=number in every sample.")
        return sample


def median_secondary(samples: Iterable[Sample]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for sample in samples:
        for name, value in sample.secondary.items():
            values.setdefault(name, []).append(value)
    return {name: median(each) for name, each in values.items()}
