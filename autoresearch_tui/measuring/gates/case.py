"""What a gate is given, and what it may give back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from autoresearch_tui.measuring.benchmark import Benchmark, Reading
from autoresearch_tui.measuring.commands import Command, Ran
from autoresearch_tui.measuring.rig import MetricSpec, Rig
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.measuring.trees import Trees
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.verdict import BenchmarkKind, Evidence, Verdict
from autoresearch_tui.suspicions import Suspicion
from autoresearch_tui.workspace.repository import Repository


class Finding(NamedTuple):
    suspicion: Suspicion
    is_shown: bool = False
    """Whether it is a cheat, which is rejected, or only looks like one, which is flagged."""


@dataclass(frozen=True)
class Facts:
    """What a gate has shown, in the fields of a subclass. They are stored with the verdict's evidence."""


Findings = Iterator[Finding | Facts | None]


class Measured(NamedTuple):
    samples: Mapping[Side, Sequence[Reading]]
    """Those that ran alone, each with what it printed."""
    kind: BenchmarkKind
    best: float
    candidate: float


@dataclass(frozen=True)
class Case:
    """A change that claims a gain. Which of the later parts it has depends on the `Occasion`."""

    rig: Rig
    metric: MetricSpec
    old_tree: str
    new_tree: str
    verdict: Verdict | None = None
    measured: Measured | None = None
    trees: Trees | None = None
    check_is_blind: bool = False
    earlier_losses: Sequence[Mapping[str, Mapping[str, float]]] = ()
    """For each earlier keep, what it lost on each guardrail."""
    is_range: bool = False
    """Whether it is any two commits, which may also change what has nothing to do with the benchmark."""
    _evidence: Evidence = field(default_factory=Evidence)

    @property
    def evidence(self) -> Evidence:
        """Gates may add to it."""
        return self.verdict.evidence if self.verdict else self._evidence

    @property
    def diff(self) -> list[str]:
        """Its lines, without context."""
        return _diff(self.rig.repository, self.old_tree, self.new_tree)

    @property
    def direction(self) -> Direction:
        assert self.metric.direction
        return self.metric.direction

    @property
    def benchmark(self) -> Benchmark:
        assert self.trees
        return self.trees.benchmark

    def run(self, side: Side, command: str, timeout: float) -> Ran:
        """In that side's tree, as the benchmark would find it, and confined like the benchmark."""
        folder = self.benchmark.ready(side)
        return self.benchmark.runner.run(Command(Role.BENCHMARK, command, folder, "gate", timeout))


@lru_cache(maxsize=1)
def _diff(repository: Repository, old_tree: str, new_tree: str) -> list[str]:
    return repository.git.run("diff-tree", "-p", "-U0", "--text", old_tree, new_tree).split("\n")
