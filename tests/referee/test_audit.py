import random

import pytest

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.total_gain import Audit, audit
from benchmarks.noise_models import AWKWARD, STANDARD, Machine
from benchmarks.referee_simulation import at_pace, audit_holds
from tests.referee.samplers import Bench, ignore


def audited(baseline, best, direction=Direction.LOWER, exact=False, budget=180, **noise):
    bench = Bench(baseline, **noise)
    bench.truth[Side.CANDIDATE] = best
    return audit(bench, direction, random.Random(0), budget, ignore, exact), bench


@pytest.mark.parametrize(
    ("baseline", "best", "direction", "pct"),
    [
        (200, 50, Direction.LOWER, 75),
        (50, 200, Direction.HIGHER, 300),
        (-10, -15, Direction.LOWER, 50),
        (-10, 5, Direction.HIGHER, 150),
        (10, 0, Direction.LOWER, 100),
        (10, 11, Direction.LOWER, -10),
        (0, 5, Direction.HIGHER, None),
    ],
)
def test_the_gain_is_in_percent_of_the_baseline(baseline, best, direction, pct):
    assert audited(baseline, best, direction, exact=True)[0] == Audit(pct, pct, pct, 2, baseline, best)


def test_a_metric_that_only_seemed_exact_gets_an_interval():
    result, _ = audited(100, 90, exact=True, sd=1)
    assert result.low_pct < 10 < result.high_pct


def test_order_is_balanced_and_the_trees_are_exchanged():
    result, bench = audited(100, 50, sd=1)
    counted = bench.calls[2:18] + bench.calls[20:]
    assert [side for side, _ in counted[::2]].count(Side.BEST) == result.pairs / 2 == 8
    assert bench.exchanges == 1


def test_goes_on_while_the_interval_is_wide_and_time_is_left():
    assert audited(100, 98, sd=5)[0].pairs == 48
    assert 50 < len(audited(100, 98, sd=5, budget=60)[1].calls) <= 60
    assert len(audited(100, 98, sd=5, seconds=300)[1].calls) == 8


FINE_TIMERS = [model for model in AWKWARD if not model.tick and model.name != "starts at zero"]


@pytest.mark.parametrize(
    "model", [*STANDARD, *at_pace(300, STANDARD), *FINE_TIMERS], ids=lambda model: model.name
)
def test_the_interval_holds_the_true_gain(model):
    held = 0
    for seed in range(100):
        machine = Machine(model, random.Random(seed))
        machine.check_out(Side.BEST, 60)
        held += audit_holds(machine, random.Random(f"coin {seed}"), exact=False)
    assert held >= 93
