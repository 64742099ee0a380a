"""A place to measure: two trees, and a referee that knows their noise. It serves requests."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.methods import Method, may_go_side_by_side, method_for, obstacle
from autoresearch_tui.measuring.rig import Listener, MetricSpec, Rig
from autoresearch_tui.measuring.trees import FreshTrees, Trees, private_trees
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.side_by_side import SideBySideReferee
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.removal import note_place
from autoresearch_tui.workspace.repository import Revision

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Request(ABC, Generic[Answer]):
    """Plain data, so that it can be sent to another machine. Both sides always run on one measurer."""

    metric: MetricSpec
    best: Revision
    candidate: Revision

    @abstractmethod
    def carry_out(self, measurer: "LocalMeasurer") -> Answer: ...


class Measurer(Protocol):
    def serve(self, request: Request[Answer]) -> Answer: ...


class LocalMeasurer:
    """The benchmark's workspace must be open."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.fresh = FreshTrees(benchmark)
        self.referee: Referee | None = None
        self.knows: Revision | None = None
        """The best whose value the referee has."""
        self.last_gain: tuple[str, Verdict] | None = None
        self.checked: dict[str, str] = {}
        """The git tree that passed a try's latest check, with that check's log."""

    def serve(self, request: Request[Answer]) -> Answer:
        return request.carry_out(self)

    def holding(self, request: Request[Answer], *, fresh: bool = False) -> Trees:
        """Trees that hold the request's two commits, for runs that are read as its metric."""
        self.benchmark.read_as(request.metric)
        if not fresh:
            self.fresh.held.clear()
        trees = self.fresh if fresh else Trees(self.benchmark)
        trees.hold(Side.BEST, request.best)
        trees.hold(Side.CANDIDATE, request.candidate)
        return trees

    def method(self, trees: Trees, *, in_turn: bool = False) -> Method:
        return method_for(trees, side_by_side=not in_turn and self._may_go_side_by_side)

    def chosen_method(self, trees: Trees) -> Method:
        return self.method(trees, in_turn=not (self.referee and self.referee.memory.at_once))

    def new_referee(self, direction: Direction) -> Referee:
        rig = self.benchmark.rig
        if not self._may_go_side_by_side or obstacle(self.benchmark.workspace):
            return Referee(rig.rules(direction), random.Random())
        return SideBySideReferee(rig.rules(direction), random.Random(), chooses=not rig.settings.side_by_side)

    @property
    def _may_go_side_by_side(self) -> bool:
        return may_go_side_by_side(self.benchmark.rig.settings, self.benchmark.metric)

    def adopt(self, best: Revision) -> bool:
        """Whether the referee knows this best. It does not after an undo, or a keep at another measurer."""
        if self.referee and self.last_gain and self.last_gain[0] == best.tree:
            self.referee.adopt(self.last_gain[1])
            self.knows, self.last_gain = best, None
        return self.knows is not None and self.knows.tree == best.tree

    def recall(self, metric: MetricSpec, best: Revision | None = None) -> bool:
        """Takes up a recent calibration of these trees, if there is one; with `best`, only one of that code."""
        saved = self.benchmark.memory.recall_noise()
        if saved is None or metric.direction is None or (best and saved[0].tree != best.tree):
            return False
        self.benchmark.read_as(metric)
        self.referee = self.new_referee(metric.direction)
        self.knows, self.referee.memory = saved
        return True

    def remember(self, best: Revision) -> None:
        self.adopt(best)
        if self.referee and self.knows:
            self.benchmark.memory.save_noise(self.knows, self.referee.memory)


@contextmanager
def own_measurer(rig: Rig, start: Revision, listener: Listener, number: int = 1) -> Iterator[LocalMeasurer]:
    """One in private trees, for a caller that has no session and sees to it that nobody else uses them."""
    end_orphans(rig.owner)
    refs = SessionRefs(rig.repository, f"{BRANCH_PREFIX}measuring")
    with closing(private_trees(rig, refs, listener.warn, agents=0)) as trees:
        note_place(rig.repository)
        benchmark = Benchmark(rig, trees, listener, number)
        trees.open(start, benchmark.set_up)
        yield LocalMeasurer(benchmark)
