import random

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.referee.verdict import Rules


def ignore(progress):
    pass


class Bench:
    """Prints each side's true value plus normal noise, and notes what it was asked for."""

    def __init__(self, best=100.0, sd=0.0, seconds=1.0, seed=0):
        self.truth = dict.fromkeys(Side, best)
        self.secondary = {side: {} for side in Side}
        self.directions = {side: {} for side in Side}
        self.sd, self.secondary_sd, self.seconds = sd, 0.0, seconds
        self.rng = random.Random(f"bench {seed}")
        self.calls = []
        self.exchanges = 0

    def value(self, side):
        return self.truth[side] + self.rng.gauss(0, self.sd)

    def take(self, side, seed):
        self.calls.append((side, seed))
        secondary = {
            name: value + self.rng.gauss(0, self.secondary_sd) for name, value in self.secondary[side].items()
        }
        return Sample(self.value(side), self.seconds, secondary, self.directions[side])

    def exchange_trees(self):
        self.exchanges += 1


def calibrated(bench, direction=Direction.LOWER, seed=0, **rules):
    referee = Referee(Rules(direction, **rules), random.Random(seed))
    referee.calibrate(bench, ignore)
    return referee


def judge(referee, bench, value):
    bench.truth[Side.CANDIDATE] = value
    bench.calls.clear()
    return referee.judge(bench, ignore)


def adopt(referee, bench, verdict):
    referee.adopt(verdict)
    bench.truth[Side.BEST] = bench.truth[Side.CANDIDATE]
