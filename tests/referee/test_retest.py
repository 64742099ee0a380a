import random

import pytest

from autoresearch_tui.referee.estimates import last_place, tick_of
from autoresearch_tui.referee.sampling import Side
from benchmarks.noise_models import AWKWARD, BASELINE, Machine, Model
from benchmarks.referee_simulation import RefereeRule, RetestRule, audit_holds, simulate


def test_retests_find_more_small_gains_and_keep_the_guarantee():
    model = Model("small gains", sd=0.02, run_seconds=0.2)
    plain, retested = (simulate(model, range(6), rule) for rule in (RefereeRule, RetestRule))
    assert retested.kept["1%"] > plain.kept["1%"]
    assert retested.kept_pct("no-op") <= 1
    assert retested.kept["harm"] == 0


@pytest.mark.parametrize(("model", "seems_exact"), [(AWKWARD[0], False), (AWKWARD[1], True)])
def test_the_audit_allows_for_a_coarse_timer(model, seems_exact):
    rng, held = random.Random(1), 0
    for _ in range(20):
        machine = Machine(model, rng)
        machine.costs[Side.BEST] = BASELINE * rng.uniform(0.3, 1)
        held += audit_holds(machine, rng, exact=seems_exact)
    assert held >= 19


def test_the_tick_is_found_from_any_values_on_its_grid():
    rng = random.Random(2)
    for tick in (0.01, 0.004, 5, 1e-9):
        start = rng.randrange(1, 1000)
        assert tick_of(tick * step for step in (start, start + 1, rng.randrange(1000))) == tick
    assert (last_place([0.25, 3]), last_place([2000, 1500])) == (0.01, 1)
