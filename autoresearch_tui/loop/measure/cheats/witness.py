"""Notes the samples that the referee takes, so that most checks need none of their own."""

from dataclasses import dataclass, field
from typing import NamedTuple

from autoresearch_tui.referee.sampling import Pair, Sample, Sampler, Side
from autoresearch_tui.referee.side_by_side import PairSampler
from autoresearch_tui.suspicions import Suspicion


class CheatFinding(NamedTuple):
    suspicion: Suspicion
    is_shown: bool = False
    """Whether it is a cheat, or only looks like one."""


@dataclass
class Witness:
    samples: dict[Side, list[Sample]] = field(default_factory=lambda: {side: [] for side in Side})
    """Those that ran alone."""

    def watching(self, sampler: Sampler) -> Sampler:
        return self.watching_pairs(sampler) if isinstance(sampler, PairSampler) else _Watched(sampler, self)

    def watching_pairs(self, sampler: PairSampler) -> PairSampler:
        return _WatchedPairs(sampler, self)


class _Watched:
    def __init__(self, sampler: Sampler, witness: Witness) -> None:
        self._sampler, self._witness = sampler, witness

    def take(self, side: Side, seed: int) -> Sample:
        sample = self._sampler.take(side, seed)
        self._witness.samples[side].append(sample)
        return sample

    def exchange_trees(self) -> None:
        self._sampler.exchange_trees()


class _WatchedPairs(_Watched, PairSampler):
    _sampler: PairSampler

    def take_together(self, first: Side, seed: int, *, is_test: bool = False) -> Pair:
        return self._sampler.take_together(first, seed, is_test=is_test)
