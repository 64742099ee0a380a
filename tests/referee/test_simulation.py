"""The promises of docs/reference/verdicts.md, on fewer sessions than docs/results.md."""

import pytest

from benchmarks.noise_models import AWKWARD, EXACT, STANDARD
from benchmarks.referee_simulation import OneRunRule, at_pace, simulate


def name(model):
    return model.name


@pytest.mark.parametrize("model", STANDARD, ids=name)
def test_standard_noise(model):
    tally = simulate(model, range(25))
    assert tally.kept_pct("no-op") <= 1
    assert tally.kept_pct("harm") <= 0.1
    assert tally.kept_pct("10%") >= 95
    assert tally.kept_pct("5%") >= 75
    assert tally.kept_pct("1%") >= 75 or model.name != "quiet"
    assert tally.runs_per_experiment <= 13


@pytest.mark.slow
@pytest.mark.parametrize("model", AWKWARD, ids=name)
def test_awkward_noise(model):
    tally = simulate(model, range(8))
    assert tally.kept_pct("no-op") <= 1
    assert tally.kept["harm"] == 0
    assert tally.kept_pct("10%") >= 75


def test_an_exact_metric():
    tally = simulate(EXACT, range(50))
    assert [tally.kept_pct(change) for change in ("no-op", "harm", "1%")] == [0, 0, 100]
    assert tally.runs_per_experiment <= 1.3


@pytest.mark.parametrize("model", at_pace(300, STANDARD[:3]), ids=name)
def test_a_slow_benchmark(model):
    tally = simulate(model, range(50))
    assert tally.kept_pct("no-op") <= 1
    assert tally.kept_pct("10%") >= 50
    assert tally.runs_per_experiment <= 2.5


def test_the_simulated_noise_fools_a_single_run():
    assert simulate(STANDARD[0], range(10), OneRunRule).kept_pct("no-op") > 20
