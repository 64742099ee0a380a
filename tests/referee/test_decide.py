import math

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.referee.decide import decide


@pytest.mark.parametrize(
    ("arguments", "options", "action", "improvement"),
    [
        (("lower", 12.0, 12.8), {}, "keep", 6.25),
        (("higher", 12.0, 12.8), {}, "discard", -6.25),
        (("lower", 0.679, 0.7), {}, "keep", 3),
        (("lower", 98, 100), {}, "discard", 2),
        (("lower", 98, 100), {"min_effect_size_pct": 1}, "keep", 2),
        (("lower", 95, 100), {"noise_floor_pct": 6}, "discard", 5),
        (("higher", -9, -10), {}, "keep", 10),
        (("lower", -1e-9, 0), {}, "keep", None),
        (("lower", 0, 0), {}, "discard", None),
        (("lower", 5), {}, "baseline", None),
        (("lower", 5), {"noisy": True}, "stop", None),
        (("lower", 5), {"noisy": True, "tests_failed": True}, "discard", None),
        (("lower", math.nan), {"noisy": True}, "discard", None),
    ],
)
def test_decide(arguments, options, action, improvement):
    decision = decide(*arguments, **options)
    assert (decision["action"], decision.get("improvement_pct")) == (action, improvement)


def test_a_best_that_is_no_number_is_refused():
    with pytest.raises(UserError, match="finite"):
        decide("lower", 1, math.inf)
