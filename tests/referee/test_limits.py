import pytest

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import MetricError, Side
from tests.referee.samplers import Bench, calibrated, judge


def judge_with_memory(memory, limit, *, best=100, sd=0, seconds=1, noise=0, seed=0, printed=None):
    bench = Bench(sd=sd, seconds=seconds, seed=seed)
    bench.secondary = {Side.BEST: {"mem": best}, Side.CANDIDATE: {"mem": memory}}
    bench.directions.update(printed or {})
    bench.secondary_sd = noise
    return judge(calibrated(bench, seed=seed, guardrails={"mem": limit}), bench, 80)


@pytest.mark.parametrize(("sd", "seconds"), [(0, 1), (0.5, 1), (0.5, 300)])
def test_a_guardrail_allows_its_percentage_and_no_more(sd, seconds):
    assert judge_with_memory(105, 5, sd=sd, seconds=seconds).keep
    verdict = judge_with_memory(106, 5, sd=sd, seconds=seconds)
    assert (verdict.keep, verdict.outcome, verdict.secondary) == (False, "guardrail", {"mem": 106})
    assert verdict.reason == "mem is 6.0% worse; its guardrail allows 5%."


def test_the_best_says_which_way_a_guardrail_points():
    higher = {"mem": Direction.HIGHER}
    assert judge_with_memory(150, 5, printed={Side.BEST: higher}).keep
    assert not judge_with_memory(50, 5, printed={Side.BEST: higher}).keep
    assert not judge_with_memory(150, 5, printed={Side.CANDIDATE: higher}).keep


def test_a_guardrail_at_zero_allows_nothing():
    assert judge_with_memory(1, 50, best=0).reason == "mem is 1 worse; its guardrail allows 50%."


@pytest.mark.parametrize(("memory", "limit", "least", "most"), [(100, 0, 90, 100), (110, 5, 0, 5)])
def test_a_noisy_guardrail_is_judged_with_its_noise(memory, limit, least, most):
    assert (
        least <= sum(judge_with_memory(memory, limit, noise=5, seed=seed).keep for seed in range(100)) <= most
    )


def test_a_missing_guardrail_metric_is_an_error():
    bench = Bench()
    bench.secondary = {side: {"mem": 1} for side in Side}
    referee = calibrated(bench, guardrails={"mem": 5})
    bench.secondary[Side.CANDIDATE] = {}
    with pytest.raises(MetricError, match="guardrail mem"):
        judge(referee, bench, 80)


def holdout(value, sd=0, seconds=1, seed=0, on_progress=lambda progress: None):
    bench = Bench(sd=sd, seconds=seconds, seed=seed)
    bench.truth[Side.CANDIDATE] = value
    return calibrated(Bench(), seed=seed).judge_holdout(bench, on_progress)


@pytest.mark.parametrize("seconds", [1, 300])
@pytest.mark.parametrize(("value", "keep"), [(99, True), (100, True), (100.01, False)])
def test_an_exact_holdout_must_not_get_worse(value, keep, seconds):
    assert holdout(value, seconds=seconds).keep is keep


@pytest.mark.parametrize(("value", "least", "most"), [(100, 90, 100), (104, 0, 3)])
def test_a_holdout_is_judged_with_its_own_noise(value, least, most):
    assert least <= sum(holdout(value, sd=2, seed=seed).keep for seed in range(100)) <= most


def test_a_holdout_shows_no_numbers():
    seen = []
    verdict = holdout(120, on_progress=seen.append)
    assert (verdict.outcome, verdict.reason) == ("holdout", "The holdout got worse.")
    assert {progress.gain_pct for progress in seen} == {None}
