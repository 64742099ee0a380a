import random
from statistics import median

import pytest

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.calibration import first_impression
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Sample
from autoresearch_tui.referee.verdict import Rules
from benchmarks.noise_models import STANDARD, Machine
from tests.referee.samplers import Bench, calibrated, ignore, judge


def calibrate(bench, first=None, **rules):
    return Referee(Rules(Direction.LOWER, **rules), random.Random(0)).calibrate(bench, ignore, first)


@pytest.mark.parametrize(
    ("sd", "seconds", "kind", "runs"),
    [
        (0, 1, "exact", 5),
        (0, 300, "exact", 3),
        (1, 1, "noisy", 29),
        (1, 2, "noisy", 17),
        (1, 11, "noisy", 13),
        (1, 12, "slow", 3),
    ],
)
def test_kind_and_cost(sd, seconds, kind, runs):
    bench = Bench(sd=sd, seconds=seconds)
    calibration = calibrate(bench)
    assert (calibration.kind, len(bench.calls), calibration.run_seconds) == (kind, runs, seconds)
    assert calibration.value == pytest.approx(100, abs=2)
    assert calibration.too_noisy is None


def test_a_first_run_that_had_to_build_does_not_make_the_benchmark_slow():
    assert calibrate(Bench(sd=1), first=Sample(100, seconds=600)).kind == "noisy"


def test_rounding_error_is_not_noise():
    assert calibrate(Bench(best=0.3), first=Sample(0.1 + 0.2, 1)).kind == "exact"


def test_reports_the_noise_and_what_can_be_confirmed():
    calibrations = [calibrate(Bench(sd=3, seed=seed)) for seed in range(30)]
    assert median(each.noise_pct for each in calibrations) == pytest.approx(3, rel=0.15)
    assert f"gains from about {calibrations[0].detectable_pct:.1f}%" in calibrations[0].summary


def test_a_tight_budget_raises_the_smallest_gain():
    roomy, tight = (calibrate(Bench(sd=3), budget_seconds=budget) for budget in (180, 24))
    assert tight.detectable_pct > 1.3 * roomy.detectable_pct


def test_halts_above_the_floor_or_when_hopeless_and_says_what_to_try():
    assert "noise floor of 1%" in calibrate(Bench(sd=5), noise_floor_pct=1).too_noisy
    bench = Bench()
    bench.value = lambda side: bench.rng.uniform(10, 190)
    assert "even a 25% gain." in calibrate(bench).too_noisy


@pytest.mark.parametrize("model", STANDARD, ids=lambda model: model.name)
def test_ordinary_noise_never_halts(model):
    assert not any(calibrate(Machine(model, random.Random(seed))).too_noisy for seed in range(100))


def test_a_short_calibration_takes_more_pairs_before_it_halts():
    bench = Bench(sd=5, seconds=4)
    assert calibrate(bench, noise_floor_pct=1).too_noisy
    assert len(bench.calls) == 29
    assert sum(bool(calibrate(Bench(sd=12, seconds=4, seed=seed)).too_noisy) for seed in range(200)) < 4


def test_a_short_calibration_seldom_makes_a_no_op_look_worse():
    benches = [Bench(sd=5, seconds=4, seed=seed) for seed in range(300)]
    verdicts = [judge(calibrated(bench, seed=seed), bench, 100) for seed, bench in enumerate(benches)]
    assert sum(verdict.outcome == "worse" for verdict in verdicts) <= 2


def test_noise_around_zero_is_given_in_the_metrics_unit():
    calibration = calibrate(Bench(best=0, sd=1))
    assert (calibration.noise_pct, calibration.too_noisy) == (None, None)
    assert "%" not in calibration.summary


def test_two_runs_that_agree_by_chance_do_not_hide_the_noise_of_a_third():
    found = first_impression([Sample(value, 1) for value in (100, 100.03, 110)], Rules(Direction.LOWER))
    assert found.noise_pct == pytest.approx(5.76, abs=0.01)


def test_a_hiccup_among_enough_first_runs_is_left_out():
    values = 100, 101, 99, 100.5, 99.5, 200
    assert first_impression([Sample(value, 1) for value in values], Rules(Direction.LOWER)).noise_pct < 1


@pytest.mark.parametrize(("values", "noise"), [((100, 97, 100.04), 2.15), ((300, 100, 101), 0.70)])
def test_of_three_slow_runs_only_the_first_can_be_an_outlier(values, noise):
    bench, left = Bench(seconds=300), list(values)
    bench.value = lambda side: left.pop(0)
    assert calibrate(bench).noise_pct == pytest.approx(noise, abs=0.01)
