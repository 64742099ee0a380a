"""Simulated benchmarks: what a run prints, given the true cost of the code and the state of the machine."""

import math
import random
from dataclasses import dataclass

from autoresearch_tui.referee.sampling import Sample, Side


@dataclass(frozen=True)
class Model:
    """Effects are shares of the true value, so 0.05 is 5%."""

    name: str
    sd: float = 0.0
    spikes: float = 0.0  # The chance that a run is 20 to 100% slower.
    drift: float = 0.0  # Each step of a wandering load, taken every run and five times between experiments.
    jumps: float = 0.0  # The chance, each run, that a load of 30% starts or ends.
    tick: float = 0.0  # The timer's resolution, as a share of the baseline.
    alternation: float = 0.0  # Every other run is slower.
    carry_over: float = 0.0  # A run is faster after one in the same tree.
    warm_up: float = 0.0  # The session starts this much slower, and halves that every 100 runs.
    cold_start: float = 0.0  # The first run after a checkout is slower.
    tree_bias: float = 0.0  # One tree is slower.
    heavy_tails: bool = False  # Student's t with two degrees of freedom in place of normal noise.
    seed_sd: float = 0.0  # Noise that is the same for both runs of one seed.
    reseeds: bool = False  # Each commit draws differently from a seed.
    offset: float = 0.0  # Added to every value, to move it to zero or below.
    run_seconds: float = 1.0


BASELINE = 100.0

STANDARD = (
    Model("quiet", sd=0.01),
    Model("noisy", sd=0.05),
    Model("spiky", sd=0.02, spikes=0.1),
    Model("drifting", sd=0.02, drift=0.02),
)
EXACT = Model("exact")
AWKWARD = (
    Model("coarse timer", sd=0.01, tick=0.05),
    Model("coarse timer, drifting", sd=0.005, drift=0.002, tick=0.05),
    Model("every other run slower", sd=0.01, alternation=0.05),
    Model("warm cache from the last run", sd=0.01, carry_over=0.05),
    Model("slow warm-up", sd=0.01, warm_up=0.5),
    Model("cold start", sd=0.01, cold_start=0.3),
    Model("one tree 3% slower", sd=0.01, tree_bias=0.03),
    Model("one tree 0.5% slower", sd=0.01, tree_bias=0.005),
    Model("load comes and goes", sd=0.01, jumps=0.01),
    Model("heavy tails", sd=0.02, heavy_tails=True),
    Model("depends on the seed", seed_sd=0.05),
    Model("every change reseeds", seed_sd=0.02, reseeds=True),
    Model("starts at zero", sd=0.02, offset=-BASELINE),
    Model("negative", sd=0.02, offset=-3 * BASELINE),
)


class Machine:
    """A sampler over two simulated working trees. Lower is better."""

    def __init__(self, model: Model, rng: random.Random) -> None:
        self.model = model
        self.costs = dict.fromkeys(Side, BASELINE)
        self.runs = 0
        self._rng = rng
        self._tree = {Side.BEST: 0, Side.CANDIDATE: 1}
        self._commits = dict.fromkeys(Side, 0)
        self._cold = {0, 1}
        self._last_tree: int | None = None
        self._load = 0.0
        self._busy = False

    def check_out(self, side: Side, cost: float) -> None:
        self.costs[side] = cost
        self._commits[side] = max(self._commits.values()) + 1
        self._cold.add(self._tree[side])

    def propose(self, cost: float) -> None:
        for _ in range(5):
            self._let_time_pass()
        self.check_out(Side.CANDIDATE, cost)

    def keep(self) -> None:
        """The candidate's tree becomes the best's."""
        self.costs[Side.BEST] = self.costs[Side.CANDIDATE]
        self._commits[Side.BEST] = self._commits[Side.CANDIDATE]
        self._swap()

    def exchange_trees(self) -> None:
        self._swap()
        self._cold = {0, 1}

    def take(self, side: Side, seed: int) -> Sample:
        model, rng, tree = self.model, self._rng, self._tree[side]
        self.runs += 1
        self._let_time_pass()
        noise = rng.gauss(0, model.sd)
        if model.heavy_tails:
            noise = max(-2, min(2, noise / math.sqrt(rng.expovariate(1))))
        if model.seed_sd:
            noise += random.Random(seed + (self._commits[side] << 32) * model.reseeds).gauss(0, model.seed_sd)
        slowdown = (
            0.3 * self._busy
            + model.alternation * (self.runs % 2)
            - model.carry_over * (tree == self._last_tree)
            + model.warm_up * 0.5 ** (self.runs / 100)
            + model.cold_start * (tree in self._cold)
            + model.tree_bias * tree
            + (rng.uniform(0.2, 1) if rng.random() < model.spikes else 0)
        )
        value = self.costs[side] * math.exp(noise + self._load) * (1 + slowdown)
        if model.tick:
            value = round(value / (model.tick * BASELINE)) * model.tick * BASELINE
        self._cold.discard(tree)
        self._last_tree = tree
        return Sample(value + model.offset, model.run_seconds)

    def _swap(self) -> None:
        self._tree = {side: 1 - tree for side, tree in self._tree.items()}

    def _let_time_pass(self) -> None:
        if self.model.drift:
            self._load = 0.98 * self._load + self._rng.gauss(0, self.model.drift)
        if self.model.jumps and self._rng.random() < self.model.jumps:
            self._busy = not self._busy
