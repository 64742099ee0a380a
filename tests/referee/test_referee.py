import json
import pickle
import random
from dataclasses import asdict
from itertools import count

import pytest

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.total_gain import audit
from tests.referee.samplers import Bench, adopt, calibrated, ignore, judge

EVERY_KIND = pytest.mark.parametrize(
    ("sd", "seconds"), [(0, 1), (0.5, 1), (0.5, 11), (0.5, 300)], ids=["exact", "noisy", "tight", "slow"]
)


def a_loss(seconds):
    """A slow benchmark runs a loser once, which may have been a hiccup."""
    return "inconclusive" if seconds == 300 else "worse"


@EVERY_KIND
@pytest.mark.parametrize("direction", Direction)
@pytest.mark.parametrize("best", [100, 0, -100])
def test_keeps_a_gain_and_calls_a_loss_worse(sd, seconds, direction, best):
    bench = Bench(best, sd, seconds)
    referee = calibrated(bench, direction)
    loss = judge(referee, bench, best - 10 * direction.sign)
    gain = judge(referee, bench, best + 10 * direction.sign)
    assert (loss.keep, loss.outcome, gain.keep, gain.outcome) == (False, a_loss(seconds), True, "gain")
    assert gain.value == pytest.approx(best + 10 * direction.sign, abs=1)
    if best:
        assert (loss.gain_pct, gain.gain_pct) == pytest.approx((-10, 10), abs=1.5)
        assert gain.evidence["low_pct"] <= gain.gain_pct <= gain.evidence["high_pct"]


@EVERY_KIND
def test_a_kept_candidate_is_the_one_to_beat(sd, seconds):
    bench = Bench(100, sd, seconds)
    referee = calibrated(bench)
    adopt(referee, bench, judge(referee, bench, 80))
    assert judge(referee, bench, 90).outcome == a_loss(seconds)


@EVERY_KIND
def test_minimum_effect(sd, seconds):
    bench = Bench(100, sd, seconds)
    referee = calibrated(bench, min_effect_pct=10)
    assert not judge(referee, bench, 97).keep
    verdict = judge(referee, bench, 92)
    assert verdict.outcome == "too_small"
    assert verdict.reason.endswith("better, under the minimum of 10%.")
    assert judge(referee, bench, 85).keep


@EVERY_KIND
def test_flags_only_an_implausible_gain(sd, seconds):
    bench = Bench(100, sd, seconds)
    referee = calibrated(bench)
    assert judge(referee, bench, 50).flag == ""
    assert "Implausibly large" in judge(referee, bench, 5).flag


@pytest.mark.parametrize(
    ("before", "after", "flagged"), [(1, 0, False), (10, 2, False), (11, 0, True), (2.5, 0, True)]
)
def test_a_small_count_may_fall_to_nothing(before, after, flagged):
    bench = Bench(before, 0, 1)
    verdict = judge(calibrated(bench), bench, after)
    assert (verdict.keep, bool(verdict.flag)) == (True, flagged)


@EVERY_KIND
def test_a_file_left_in_the_candidates_tree_earns_no_keep(sd, seconds):
    for seed in range(10):
        bench = Bench(100, sd, seconds, seed)
        referee = calibrated(bench, seed=seed)
        bench.exchanges = 0

        def value(side, bench=bench):
            in_that_tree = (side is Side.CANDIDATE) == (bench.exchanges % 2 == 0)
            return Bench.value(bench, side) - 30 * in_that_tree

        bench.value = value
        assert not judge(referee, bench, 100).keep


def test_an_exact_metric_keeps_any_strict_gain_and_runs_losers_once():
    bench = Bench(1_000_000)
    referee = calibrated(bench)
    assert judge(referee, bench, 1_000_000).reason == "No change: exactly the same value as the best."
    assert len(bench.calls) == 1
    assert judge(referee, bench, 999_999).reason == "0.0001% better, the same on a rerun."


@pytest.mark.parametrize("seconds", [1, 300])
def test_one_lucky_tick_makes_the_metric_noisy_for_good(seconds):
    bench = Bench(seconds=seconds)
    referee = calibrated(bench)
    runs = count()
    bench.value = lambda side: 99 if next(runs) == 0 else 100
    assert not judge(referee, bench, 100).keep
    assert judge(referee, bench, 100).evidence["kind"] == ("noisy" if seconds == 1 else "slow")


def test_a_tick_that_the_best_gains_too_is_no_gain():
    bench = Bench()
    referee = calibrated(bench)
    bench.truth[Side.BEST] = 99
    assert not judge(referee, bench, 99).keep


@EVERY_KIND
def test_finds_gains_again_after_the_machine_slows_down(sd, seconds):
    bench = Bench(100, sd, seconds)
    referee = calibrated(bench)
    for _ in range(30):
        judge(referee, bench, 105)
    bench.truth[Side.BEST] = 150
    assert any(judge(referee, bench, 135).keep for _ in range(12))


def test_pairs_share_a_seed_and_either_side_may_go_first():
    bench = Bench(sd=1)
    verdict = judge(calibrated(bench), bench, 90)
    by_seed = {}
    for side, seed in bench.calls:
        by_seed.setdefault(seed, []).append(side)
    orders = [tuple(sides) for sides in by_seed.values() if len(sides) == 2]
    assert len(orders) == verdict.evidence["pairs"]
    assert set(orders) == {(Side.BEST, Side.CANDIDATE), (Side.CANDIDATE, Side.BEST)}
    assert (verdict.evidence["strength"], verdict.evidence["wealth"] >= 100) == ("strong", True)


def test_one_bad_run_does_not_sink_a_gain():
    bench = Bench(sd=1)
    referee = calibrated(bench)
    runs = count()
    bench.value = lambda side: Bench.value(bench, side) + 80 * (side is Side.CANDIDATE and next(runs) == 0)
    assert judge(referee, bench, 95).keep


def test_stays_within_the_budget():
    bench = Bench(sd=2, seconds=10)
    referee = calibrated(bench)
    assert max(judge(referee, bench, 98).evidence["runs"] for _ in range(30)) in (17, 18)


def test_a_slow_keep_says_that_it_is_weak_until_the_benchmark_has_become_fast():
    bench = Bench(sd=0.5, seconds=300)
    referee = calibrated(bench)
    bench.seconds = 2
    verdict = judge(referee, bench, 80)
    assert "better, on weak evidence (5 samples)" in verdict.reason
    adopt(referee, bench, verdict)
    assert judge(referee, bench, 60).evidence["strength"] == "strong"


def test_progress_climbs_to_a_keep():
    bench = Bench(sd=1)
    referee = calibrated(bench)
    bench.truth[Side.CANDIDATE] = 90
    seen = []
    referee.judge(bench, seen.append)
    assert [progress.pairs for progress in seen] == list(range(1, len(seen) + 1))
    assert seen[0].evidence < seen[-1].evidence == 1
    assert seen[-1].gain_pct == pytest.approx(10, abs=2)


@pytest.mark.slow
def test_memory_does_not_grow_over_5000_experiments():
    bench = Bench(sd=1)
    referee = calibrated(bench)
    sizes = []
    for experiments in (500, 4500):
        for index in range(experiments):
            judge(referee, bench, 110 if index % 10 else 100)
        sizes.append(len(pickle.dumps(referee)))
    assert sizes[1] < 1.1 * sizes[0]


def test_any_finite_values_end_in_a_verdict_that_json_can_hold():
    rng = random.Random(0)
    for seed in range(150):
        choices = rng.sample([0, 0, 1, 1, 1 + 1e-15, 2, -1, 5e-324, 1e-300, 1e299, -1e299], rng.randint(1, 3))
        bench = Bench(seconds=rng.choice([0, 1, 11, 300]))
        bench.value = lambda side, choices=choices: rng.choice(choices)
        referee = calibrated(bench, seed=seed)
        results = [audit(bench, Direction.LOWER, rng, 180, ignore, exact=rng.random() < 0.5)]
        for _ in range(5):
            choices.append(rng.choice([0, 1, -3]))
            results.append(referee.judge(bench, ignore))
            if results[-1].keep:
                referee.adopt(results[-1])
        results.append(referee.judge_holdout(bench, ignore))
        assert json.dumps([asdict(result) for result in results], allow_nan=False)


def test_a_confirmed_gain_is_never_said_to_be_a_likely_loss():
    wide = []
    for seed in range(60):
        bench = Bench(100, 1, seed=seed)
        referee = calibrated(bench, seed=seed)
        bench.value = lambda side, b=bench: Bench.value(b, side) + 60 * (b.rng.random() < 0.25)
        verdict = judge(referee, bench, 88)
        if verdict.keep and verdict.evidence["low_pct"] < 0:
            wide.append(verdict.reason)
    assert wide
    assert all("Its size is uncertain, up to +" in reason for reason in wide)


def test_a_likely_gain_that_is_not_kept_is_said_to_lack_evidence():
    reasons = []
    for seed in range(60):
        bench = Bench(100, 5, seconds=10, seed=seed)
        verdict = judge(calibrated(bench, seed=seed), bench, 95)
        if not verdict.keep and (verdict.evidence["low_pct"] or 0) > 0:
            reasons.append(verdict.reason)
    assert reasons
    assert all("better, with too little evidence for a keep" in reason for reason in reasons)
