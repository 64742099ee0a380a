"""The referee's side of `--side-by-side`, on a simulated machine whose pace jumps from run to run."""

import copy
import random
from dataclasses import replace

import pytest

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Pair, Sample, Side, ThreadUse
from autoresearch_tui.referee.side_by_side import (
    PairSampler,
    SideBySideReferee,
    Unfit,
    audit_side_by_side,
    is_held_up,
)
from autoresearch_tui.referee.verdict import Rules


class BusyMachine(PairSampler):
    """The side that is started first has an edge, and so may one tree."""

    def __init__(self, seed, tree_edge=1.0):
        self.rng, self.tree_edge = random.Random(seed), tree_edge
        self.cost, self.waiting, self.pairs_until_failure = 1.0, 0.0, -1
        self.threads, self.overlap = 0.0, 0.0
        self.load, self.noise = 0.2, 0.02

    def _sample(self, side, pace):
        cost, waiting = (self.cost * self.tree_edge, self.waiting) if side is Side.CANDIDATE else (1, 0)
        value = 100 * cost * pace * self.rng.lognormvariate(0, self.noise)
        threads = self.threads * (side is Side.CANDIDATE) + (
            self.overlap and self.rng.uniform(0, self.overlap)
        )
        seconds, activity = value / 1000, ThreadUse(0.1, waiting, threads)
        return Sample(value, seconds, activity=activity, cpu_seconds=seconds / (1 + 5 * self.load))

    def take(self, side, seed):
        return self._sample(side, self.rng.lognormvariate(0, self.load))

    def take_together(self, first, seed, *, is_test=False):
        self.pairs_until_failure -= 1
        if self.pairs_until_failure == -1:
            raise Unfit("they fail")
        pace = 2 * self.rng.lognormvariate(0, 0.2)
        return Pair(*(self._sample(side, pace * (0.99 if side is first else 1)) for side in Side))

    def exchange_trees(self):
        self.tree_edge = 1 / self.tree_edge


def calibrated(machine, direction=Direction.LOWER):
    referee = SideBySideReferee(Rules(direction), random.Random(1))
    assert referee.calibrate(machine, ignore).value == pytest.approx(100, rel=0.15)
    return referee


@pytest.mark.slow
@pytest.mark.parametrize("tree_edge", [1.0, 0.96])
def test_no_ops_are_kept_under_one_time_in_100(tree_edge):
    referee = calibrated(machine := BusyMachine(1, tree_edge))
    assert sum(referee.judge(machine, ignore).keep for _ in range(500)) < 5


@pytest.mark.parametrize(("direction", "cost"), [(Direction.LOWER, 0.96), (Direction.HIGHER, 1.04)])
def test_small_gains_are_kept_at_their_size(direction, cost):
    referee = calibrated(machine := BusyMachine(2), direction)
    machine.cost = cost
    keeps = [verdict for _ in range(100) if (verdict := referee.judge(machine, ignore)).keep]
    assert len(keeps) >= 90
    assert sum(verdict.gain_pct for verdict in keeps) / len(keeps) == pytest.approx(4, abs=0.4)
    assert sum(verdict.value for verdict in keeps) / len(keeps) == pytest.approx(100 * cost, rel=0.05)


def test_a_gain_survives_pairs_that_have_become_noisier():
    """Runs of a few of the scheduler's slices win or lose a whole slice in most pairs."""
    memory = (referee := calibrated(machine := BusyMachine(2))).memory

    def take_together(first, seed, *, is_test=False):
        best, gain = (
            machine.take(Side.BEST, seed),
            machine.rng.gauss(machine.rng.choice([-0.06, 0.05, 0.16]), 0.02),
        )
        return Pair(best, replace(best, value=best.value * (1 - gain)))

    machine.cost, machine.take_together, verdicts = 0.95, take_together, []
    for _ in range(20):
        referee.memory = copy.deepcopy(memory)
        verdicts.append(referee.judge(machine, ignore))
    assert sum(verdict.keep for verdict in verdicts) >= 14
    assert max(verdict.evidence["pairs"] for verdict in verdicts) < 200


def test_a_short_sleep_that_a_shared_core_hides_is_noticed():
    referee = calibrated(machine := BusyMachine(3))
    machine.cost, machine.waiting = 0.96, 0.005
    assert "differ in their waiting" in referee.judge(machine, ignore).reason


def test_a_difference_too_small_to_turn_the_verdict_leaves_it_side_by_side():
    referee = calibrated(machine := BusyMachine(6))
    machine.cost, machine.waiting = 0.8, 0.002
    assert referee.judge(machine, ignore).evidence["side_by_side"]


def test_starting_a_process_is_not_taken_for_a_second_thread():
    referee = calibrated(machine := BusyMachine(7))
    machine.cost, machine.overlap = 0.96, 0.06
    assert not any("use of threads" in referee.judge(machine, ignore).reason for _ in range(200))
    machine.threads = 0.09
    assert "differ in their use of threads" in referee.judge(machine, ignore).reason


@pytest.mark.parametrize(
    ("activity", "held_up"),
    [((3, 0, 0), True), ((9.5, 0, 0), False), ((3, 7, 0), False), ((3, 0, 0.9), False)],
    ids=["queueing", "idle machine", "sleeping", "threads"],
)
def test_only_a_queue_for_a_core_counts_as_being_held_up(activity, held_up):
    assert is_held_up([Sample(1, 10, activity=ThreadUse(*activity))] * 3) is held_up


def test_an_audit_stays_side_by_side_while_its_fewest_pairs_fit():
    machine = BusyMachine(5)
    machine.cost = 0.9
    result = audit_side_by_side(machine, Rules(Direction.LOWER, budget_seconds=2.2), random.Random(1), ignore)
    assert 0 < result.low_pct < 10 < result.high_pct < 20


def test_bets_lost_at_once_stay_lost_in_turn():
    def pairs_to_keep(cost_at_once):
        referee = calibrated(machine := BusyMachine(4))
        machine.cost, machine.pairs_until_failure = cost_at_once, 1
        machine.take = lambda side, seed: Sample(
            100 if side is Side.BEST else 50, 0.1, activity=ThreadUse(1, 0, 0)
        )
        verdict = referee.judge(machine, ignore)
        assert verdict.keep
        return verdict.evidence["pairs"]

    assert pairs_to_keep(1.06) > pairs_to_keep(0.94)


def test_a_plain_gain_takes_the_seven_pairs_that_a_keep_needs():
    referee = calibrated(machine := BusyMachine(8))
    machine.cost = 0.26
    verdict = referee.judge(machine, ignore)
    assert (verdict.keep, verdict.evidence["pairs"], verdict.evidence["runs"]) == (True, 7, 15)
    assert verdict.gain_pct == pytest.approx(74, abs=2)


@pytest.mark.slow
def test_no_ops_whose_pairs_all_look_plain_are_kept_under_one_time_in_100():
    """Noise far above the calibrated gives the bets on the sign alone every chance."""
    machine = BusyMachine(9)
    machine.load, machine.noise = 0.001, 0.001
    memory = calibrated(machine).memory
    referee = SideBySideReferee(Rules(Direction.LOWER, budget_seconds=2), random.Random(2))
    machine.noise, kept = 0.2, 0
    for _ in range(1500):
        referee.memory = copy.deepcopy(memory)
        verdict = referee.judge(machine, ignore)
        kept += verdict.keep and verdict.evidence["strength"] == "strong"
    assert kept < 15


@pytest.mark.slow
def test_the_gain_that_is_announced_is_kept_about_three_times_in_four():
    machine = BusyMachine(10)
    machine.noise = 0.03
    referee = calibrated(machine)
    for _ in range(5):
        referee.judge(machine, ignore)
    machine.cost = 1 - referee.noise_now(0.1).detectable_pct / 100
    assert 65 <= sum(referee.judge(machine, ignore).keep for _ in range(100)) <= 90


def test_the_choice_follows_the_load():
    machine = BusyMachine(11)
    referee = SideBySideReferee(Rules(Direction.LOWER), random.Random(1), chooses=True)
    machine.noise = 0.005
    for load, is_side_by_side in ((0, False), (0.2, True), (0, False)):
        machine.load = load
        assert referee.calibrate(machine, ignore).side_by_side is is_side_by_side
        for changed in (False, True):
            machine.load = 0.2 - load if changed else load
            for _ in range(3):
                assert not referee.should_choose_again
                referee.judge(machine, ignore)
        assert referee.should_choose_again


def test_a_plain_gain_that_is_a_loss_alone_is_called_worse():
    class OnlyOnASharedCore(BusyMachine):
        def take_together(self, first, seed, *, is_test=False):
            alone, self.cost = self.cost, 1 / self.cost
            pair = super().take_together(first, seed, is_test=is_test)
            self.cost = alone
            return pair

    machine = OnlyOnASharedCore(3)
    machine.load = 0.002
    referee = calibrated(machine)
    machine.cost = 1.5
    assert [referee.judge(machine, ignore).outcome for _ in range(20)] == ["worse"] * 20
