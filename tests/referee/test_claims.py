"""A verdict states only what its runs show."""

import random

import pytest

from autoresearch_tui.agents.base import NothingLeftToTry, Task
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.journal.dialects.native import _is_unbounded_loss
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.total_gain import audit
from tests.referee.samplers import Bench, calibrated, judge


class Timer(Bench):
    """Noise that grows with the time taken, and factors for the candidate's next runs."""

    hiccups = ()

    def value(self, side):
        factor = 1
        if side is Side.CANDIDATE and self.hiccups:
            factor, *self.hiccups = self.hiccups
        return self.truth[side] * self.rng.lognormvariate(0, self.sd) * factor


@pytest.mark.parametrize("seconds", [1, 11, 300])
@pytest.mark.parametrize(("best", "direction"), [(100, "lower"), (100, "higher"), (-100, "higher")])
@pytest.mark.parametrize("share", [0, 0.001])
def test_no_estimate_takes_a_value_past_zero(seconds, best, direction, share):
    for seed in range(10):
        bench, seen = Timer(best, 0.05, seconds, seed), []
        referee = calibrated(bench, Direction(direction), seed)
        bench.truth[Side.CANDIDATE] = best * share
        verdict = referee.judge(bench, seen.append)
        audited = audit(bench, Direction(direction), random.Random(seed), 180, seen.append)
        stated = [verdict.evidence[name] for name in ("gain_pct", "low_pct", "high_pct")]
        stated += [audited.improvement_pct, audited.low_pct, audited.high_pct]
        assert max(abs(pct or 0) for pct in stated + [each.gain_pct for each in seen]) <= 100
        if verdict.keep:
            assert verdict.gain_pct == pytest.approx(100 - 100 * share, abs=0.05)


@pytest.mark.parametrize(
    ("seconds", "hiccups"), [(1, [1.5, 1.4]), (1, [30, 20]), (11, [1.5, 1.4]), (300, [1.5])]
)
def test_hiccups_do_not_make_a_gain_worse(seconds, hiccups):
    for seed in range(20):
        bench = Timer(100, 0.01, seconds, seed)
        referee = calibrated(bench, seed=seed)
        bench.hiccups = hiccups
        verdict = judge(referee, bench, 98)
        assert verdict.outcome != "worse", verdict.reason
        assert "worse may be noise" not in verdict.reason
        assert verdict.evidence["high_pct"] is None or verdict.evidence["high_pct"] >= 0


def test_a_real_loss_is_worse_after_two_pairs_at_least():
    for seed in range(20):
        bench = Timer(100, 0.01, seed=seed)
        verdict = judge(calibrated(bench, seed=seed), bench, 144)
        assert verdict.outcome == "worse"
        assert verdict.evidence["pairs"] >= 2
        assert 3 <= len(verdict.samples) <= 4


@pytest.mark.parametrize("seconds", [1, 300])
def test_a_diverged_loss_is_worse_by_a_factor(seconds):
    bench = Timer(2.5, 0.01, seconds)
    referee = calibrated(bench)
    bench.hiccups = [1e112, 1e60, 1e111, 1e90]
    verdict = judge(referee, bench, 2.5)
    assert verdict.outcome == "worse"
    assert "× worse" in verdict.reason
    assert "%" not in verdict.reason


def test_the_tuner_turns_back_at_a_loss_that_a_slow_benchmark_ran_once(tmp_path):
    bench = Timer(100, 0.01, 300)
    verdict = judge(calibrated(bench), bench, 144)
    assert verdict.outcome == "inconclusive"
    (tmp_path / "a.py").write_text("A = 1  # tune: 1, 2, 4\n")
    lost = Run(
        2, verdict.value, Status.DISCARD, "A: 1 → 2 (a.py)", reason=verdict.reason, outcome=verdict.outcome
    )
    lost.unsure_loss = _is_unbounded_loss(verdict.evidence)
    with pytest.raises(NothingLeftToTry):
        Tuner().propose(Task("", tmp_path, 3, [Run(1, 100, Status.BASELINE), lost], lambda: ["a.py"]))


def test_a_size_is_told_apart_from_the_limit_that_it_misses():
    bench = Bench(100)
    verdict = judge(calibrated(bench, min_effect_pct=10), bench, 90.001)
    assert verdict.reason == "9.999% better, under the minimum of 10%."
