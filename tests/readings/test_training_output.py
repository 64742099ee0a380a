import math
import random
from itertools import pairwise, permutations
from pathlib import Path

import pytest

from autoresearch_tui.curves import MAX_POINTS, Curves
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.comparable import comparable
from autoresearch_tui.readings.metrics import MetricFormat, MetricReader
from autoresearch_tui.readings.training_output import CurveReader
from autoresearch_tui.referee.early_stop import why_hopeless
from autoresearch_tui.referee.sampling import MetricError
from benchmarks.early_stopping import read_curves, replay, stalling, stopped_at

RECORDED = Path(__file__).parents[3] / "shared/data/training-curves.csv"


def result(text, regex=None):
    """The same, whether it comes at once or line by line."""
    values = set()
    for blocks in ([text], text.split("\n")):
        reader = MetricReader("val_loss", regex)
        for block in blocks:
            reader.feed(block)
        values.add(reader.sample(1).value)
    [value] = values
    return value


@pytest.mark.parametrize(
    "text",
    [
        "val_loss: 9\nval_loss: 1.25",
        "step:10/10 val_loss:1.25 train_time:12ms",
        "loss = 3, val_loss = 1.25.",
        " 50%|█ | 1/2 [00:01, val_loss=9]\r100%|██| 2/2 [00:02, val_loss=1.25]\r",
        "val_loss: 9\b\b\b\b\b\b\b\b\b\b\b - \x1b[1mval_loss\x1b[0m: \x1b[32m125e-2\x1b[0m",
        "val_loss=1.25 best_val_loss=1 val_loss_ema=2 ema/val_loss=3 old.val_loss=4 --val_loss=5",
        "val_loss: 1.25 (best val_loss: 1)\nBest val_loss: 1",
        "Best val_loss: 9\nBest val_loss: 1.25",
        "{'val_loss': 1.25, 'epoch': 3.0}",
        "{'val_loss': np.float64(1.25)}",
        "val_loss=tensor(1.25, device='cuda:0')",
        "val_loss: nan\nval_loss: None\nval_loss: 1.25\nassert val_loss == low",
        "val_loss: 9\nval_loss: [1.25]",
        "METRIC memory=3\nval_loss=1.25,0.5",
        "val_loss: 9\nMETRIC val_loss=1.25\nval_loss: 8",
        "METRIC val_loss=nan step=0\nMETRIC val_loss=9 step=9\nMETRIC val_loss=1.25 step=10",
        "METRIC val_loss=1.25 step=10\nMETRIC val_loss=9 step=9",
        "METRIC val_loss=9 step=1\nMETRIC val_loss=1 step=2\nMETRIC val_loss=8 step=1\nMETRIC val_loss=1.5 step=2",
        "METRIC val_loss=9 step=1\nMETRIC val_loss=8 step=2\nMETRIC val_loss=1.25",
    ],
)
def test_the_result_is_found(text):
    assert result(text) == 1.25


def test_a_regex_comes_first():
    assert result("final 2\nval_loss: 1", r"final (\d)") == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("val_loss: 1\nval_loss: NaN", '"NaN", not a finite'),
        ("val_loss: 1\nval_loss=-inf", "not a finite"),
        ("val_loss: 1\nval_loss: -1.#IND", "not a finite"),
        ("val_loss: 1\nval_loss: [1, nan]", "not a finite"),
        ("val_loss: 1e999", "not a finite"),
        ("val_loss: 1,25", "decimal point"),
        ("best_val_loss: 1", "printed no"),
        ("METRIC val_loss=oops\nval_loss: 1", "not a finite"),
        ("METRIC val_loss=1 step=1\nMETRIC val_loss=nan step=2", "not a finite"),
    ],
)
def test_no_earlier_or_other_value_stands_in(text, said):
    with pytest.raises(MetricError, match=said):
        result(text)


@pytest.mark.parametrize("regex", [None, r"val_loss: ([\d.]+)"])
@pytest.mark.parametrize("last", ["null", "None", "[nan]", "********", "", "not available", "<NA>", "--"])
def test_a_last_value_that_is_no_number_is_not_passed_over(last, regex):
    with pytest.raises(MetricError, match=r"last val_loss is .* not a finite number"):
        result(f"epoch 1 val_loss: 0.5\nepoch 2 val_loss: {last}\ndone", regex)


def test_ordinary_output_does_not_stand_in_for_a_metric_line_that_has_gone():
    reader = MetricReader("val_loss", None)
    reader.feed("val_loss: 1")
    with pytest.raises(MetricError, match="was measured in a METRIC line"):
        comparable(reader.sample(1), reader, {"val_loss": MetricFormat()}, MetricFormat(), ())


@pytest.mark.parametrize(
    "line",
    [
        "METRIC val_loss={1} step={0}\nepoch 7 val_loss: 7",
        "step:{}/9 val_loss:{}",
        "Epoch [{}/9], step 5, best val_loss: 0, val_loss: {}",
        "{{'val_loss': {1}, 'epoch': {0}.0}}",
    ],
)
def test_a_curve_is_read(line):
    reader = CurveReader("val_loss")
    reader.feed(f"{line.format(1, 5)}\n{line.format(2, 4)}")
    assert reader.curve == [(1, 5), (2, 4)]


@pytest.mark.parametrize("seed", range(5))
def test_a_long_curve_is_thinned_evenly_and_keeps_its_ends(seed):
    rng, reader = random.Random(seed), CurveReader(None)
    length, block = rng.randrange(1000, 6000), rng.choice([1, 50, 2000])
    lines = [f"METRIC loss={-step} step={step}" for step in range(length)]
    for start in range(0, length, block):
        reader.feed("\n".join(lines[start : start + block]))
    steps = [step for step, value in reader.curve if value == -step]
    assert MAX_POINTS / 8 <= len(steps) == len(reader.curve) <= MAX_POINTS
    assert (steps[0], steps[-1]) == (0, length - 1)
    assert max(b - a for a, b in pairwise(steps)) < length / 20
    assert Curves.from_json(Curves(reader.curve).as_json()).candidate == reader.curve


@pytest.mark.parametrize(
    "text", ["", "[]", '{"candidate": [[1]], "best": []}', '{"candidate": [["a", 1]], "best": 1}']
)
def test_damaged_curves_are_none(text):
    assert Curves.from_json(text) == Curves()


@pytest.mark.parametrize("direction", Direction)
def test_only_a_lasting_and_wide_gap_or_divergence_is_hopeless(direction):
    def curve(values):
        return [(step, -direction.sign * value) for step, value in enumerate(values)]

    def ends(*values):
        return bool(why_hopeless(curve(values), best, direction))

    best = curve([8, 4, 3, 2.5, 2.2, 2, 2, 2, 2, 2, 2, 2, 2])
    assert ends(9, 9, 9, 9)
    assert ends(8, 4, math.nan)
    assert ends(8, 4, 3, 20, 30, 40)
    assert not ends(9, 9, 9)  # Too soon.
    assert not ends(8, 4, 3, 2.5, 30, 40)  # A spike.
    assert not ends(8, 6, 4, 3.5, 3, 2.8, 2.5)  # Half as quick.
    assert not ends(*[2.1] * 40)  # Close.
    assert why_hopeless(curve([math.nan]), curve([math.nan, 2, 1]), direction) is None
    assert why_hopeless(curve([9] * 9), [], direction) is None


@pytest.mark.slow
@pytest.mark.skipif(not RECORDED.exists(), reason="needs the recorded curves in ../shared")
def test_no_recorded_run_that_would_have_won_is_ended():
    curves = read_curves(RECORDED)
    found = replay(permutations(curves, 2))
    assert (found.pairs, found.winners_stopped) == (116 * 115, 0)
    assert found.winners > 6000
    assert all(stopped_at(stalling(curve), curve) for curve in curves)
