import math
import random
from itertools import product

import pytest

from autoresearch_tui.referee.estimates import centre, interval, scatter, t_quantile
from autoresearch_tui.referee.wager import KEEP_WEALTH, payout


@pytest.mark.parametrize(
    ("probability", "degrees", "tabled"),
    [(0.975, 1, 12.706), (0.975, 2, 4.303), (0.975, 5, 2.571), (0.95, 10, 1.812), (0.995, 30, 2.750)],
)
def test_t_matches_the_table(probability, degrees, tabled):
    assert t_quantile(probability, degrees) == pytest.approx(tabled, abs=1e-3)


def test_few_values_get_students_interval():
    assert interval([1, 2, 3]) == pytest.approx((2, 2 - 2.484, 2 + 2.484), abs=1e-3)


def test_wilcoxons_interval_has_its_exact_coverage():
    """Over all 1,024 ways to sign ten values, the tabled critical value of 8 leaves out 25 at each end."""
    sizes = [1.3**power for power in range(10)]
    intervals = [
        interval([sign * size for sign, size in zip(signs, sizes, strict=True)])
        for signs in product((1, -1), repeat=10)
    ]
    assert sum(not low <= 0 <= high for _, low, high in intervals) == 50


def test_ties_do_not_shrink_the_interval_to_nothing():
    _, low, high = interval([0] * 14 + [1, 1])
    assert low < 2 / 16 < high


def test_hiccups_move_neither_centre_nor_scatter():
    rng = random.Random(0)
    values = [rng.gauss(100, 2) + 50 * (index % 10 == 0) for index in range(1000)]
    assert centre(values) == pytest.approx(100, abs=0.2)
    assert scatter(values) == pytest.approx(2, rel=0.1)


def test_two_values_that_agree_make_no_outlier_of_a_third():
    assert scatter([100, 100.01, 106]) == pytest.approx(3.46, abs=0.01)


def test_a_coarse_timer_has_scatter():
    assert scatter([5, 5, 5, 5, 6]) > 0


def test_every_bet_is_fair_and_none_ruins():
    rng = random.Random(0)
    for _ in range(2000):
        gain, expected, noise = (rng.choice([0, 1, 10 ** rng.uniform(-200, 200)]) for _ in range(3))
        win, loss = payout(gain, expected, noise), payout(-gain, expected, noise)
        assert win + loss == pytest.approx(2)
        assert loss > 0


def test_a_no_op_rarely_gets_rich_however_long_it_plays():
    rng = random.Random(0)

    def gets_rich():
        wealth = 1.0
        while 1e-3 < wealth < KEEP_WEALTH:
            wealth *= payout(rng.gauss(0, 1) / math.sqrt(rng.expovariate(1)), expected=1, noise=1)
        return wealth >= KEEP_WEALTH

    assert 0 < sum(gets_rich() for _ in range(5000)) <= 5000 / KEEP_WEALTH
