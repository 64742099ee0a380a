import contextlib
import math
import pickle

import pytest
from hypothesis import example, given

from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.metrics import MAX_REPEATS, MetricReader, Reading, parse_metrics
from autoresearch_tui.referee.sampling import MetricError
from tests.strategies import made_of


def read(text, metric=None, regex=None):
    reader = MetricReader(metric, regex)
    for line in text.split("\n"):
        reader.feed(line)
    return reader


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("METRIC ms=12", "ms", 12),
        ("METRIC a.b:c-d_e=-1.5E+3", "a.b:c-d_e", -1500),
        ("METRIC x=+.5", "x", 0.5),
        ("METRIC x=0", "x", 0),
        ("\x1b[32mMETRIC\x1b[0m \x1b[1mx\x1b[0m=7.\r\n", "x", 7),
        ("\ufeff  METRIC\tgröße_µs = 3  ", "größe_µs", 3),
        ("METRIC 時間=2e-9", "時間", 2e-9),
        (" 99%|███\rMETRIC x=4", "x", 4),
    ],
)
def test_reads_ordinary_spellings(line, name, value):
    assert parse_metrics(line) == [Reading(name, value, {})]
    assert read(line).sample(1).value == value


def test_keeps_attributes_and_skips_other_lines():
    text = 'echo METRIC x=1\n42\nMETRIC x=2 direction=neutral note="a b"\nMETRIC y=nan\nMETRIC 9x=1'
    assert parse_metrics(text) == [Reading("x", 2, {"direction": "neutral", "note": "a b"})]


def test_first_name_is_primary_and_repeats_are_samples():
    reader = read("METRIC t=9 direction=higher unit=ms\nMETRIC mem=5\nMETRIC t=1\nMETRIC t=2\nMETRIC bad=inf")
    sample = reader.sample(3)
    assert (reader.metric, reader.direction, reader.unit) == ("t", Direction.HIGHER, "ms")
    assert (sample.value, sample.seconds, sample.secondary) == (2, 3, {"mem": 5})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("12", "no line METRIC t=number"),
        ("METRIC time=1", "It printed: time"),
        *(
            (f"METRIC t={bad}", "not a finite")
            for bad in ["nan", "-inf", "1e999", "1.7e308", "", "1,5", "3ms"]
        ),
        ("METRIC t=1\nMETRIC t=NaN", "not a finite"),
        ("METRIC t=1 direction=lower\nMETRIC t=1 direction=higher", "both direction"),
        ("METRIC t=1 unit=s\nMETRIC t=1000 unit=MB", "both s and MB"),
    ],
)
def test_never_guesses(text, complaint):
    with pytest.raises(MetricError, match=complaint):
        read(text, "t").sample(1)


@pytest.mark.parametrize(
    ("regex", "text", "value"),
    [
        (r"loss: (\S+)", "start\n\x1b[1mloss: 0.25\x1b[0m\r\nloss: 0.25", 0.25),
        (r"(mean|avg) (?P<value>\S+)", "avg 1,234.5", 1234.5),
        (r"^\d+$", "took 3\n17", 17),
    ],
)
def test_regex(regex, text, value):
    sample = read(f"{text}\nMETRIC mem=5", regex=regex).sample(1)
    assert (sample.value, sample.secondary) == (value, {"mem": 5})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("", "matched nothing"), ("t=1\nt=2", "both 1 and 2"), ("t=0,125", "not a finite")],
)
def test_regex_never_guesses(text, complaint):
    with pytest.raises(MetricError, match=complaint):
        read(text, regex=r"t=(\S+)").sample(1)


def test_a_bad_regex_is_the_users_to_fix():
    with pytest.raises(UserError, match="regex"):
        MetricReader(None, "(")


@pytest.mark.parametrize("metric", [None, "seconds"])
def test_wall_time_leaves_metric_lines_secondary(metric):
    sample = read("METRIC mem=5", metric).sample(2.5, wall_time=True)
    assert (sample.value, sample.secondary) == (2.5, {"mem": 5})


def test_a_flood_of_lines_takes_bounded_memory_and_cannot_crowd_out_the_metric():
    reader = MetricReader("t", None)
    for index in range(3 * MAX_REPEATS):
        reader.feed(f"METRIC name{index}=1")
        reader.feed("METRIC name0=1")
    reader.feed("METRIC t=3")
    assert reader.sample(1).value == 3
    assert len(pickle.dumps(reader)) < 12 * MAX_REPEATS


@given(made_of(["METRIC t=", "METRIC ", "9e", "\x1b[", *'=1-. \n\r\0٣²"'], 7))
@example("9e999")
def test_any_output_gives_a_finite_value_or_a_metric_error(text):
    text = f"METRIC t={text}"
    values = [reading.value for reading in parse_metrics(text)]
    with contextlib.suppress(MetricError):
        values.append(read(text).sample(1).value)
    assert all(map(math.isfinite, values))


@pytest.mark.parametrize(
    ("regex", "text", "value", "unit"),
    [
        (None, "1.1 s, 5 runs", 1.1, "s"),
        (None, "1.1 ± 0.1 s", 1.1, "s"),
        (None, "1.1 s: ok", 1.1, "s"),
        (None, "1 min 50 s", 110, "s"),
        (None, "5 min: 3 max: 9", 5, ""),
        (None, "5 good, 3 bad", 5, ""),
        (None, "5 ± 2%", 5, ""),
        ("=([0-9.]+)", "1.1 ± 0.1 s", 1.1, "s"),
        ("=([0-9.]+)", "1.1 (+/- 0.1) [s]", 1.1, "s"),
        ("=([0-9.]+)", "1.1 s ± 20 ms", 1.1, "s"),
        ("=([0-9.]+)", "5 ± 2%", 5, ""),
        ("=([0-9.]+)", "1.1 s: ok", 1.1, "s"),
        ("=([0-9.]+)", "5 min: 3", 5, ""),
        ("=([0-9.]+)", "1,100 ms", 1100, "ms"),
        ("=(-?[0-9.]+)", "-9e-05", -9e-05, ""),
        ("=([0-9.]+)", "1h 2m", 62, "min"),
        ("=([0-9.]+)", "1.1 s 985 ms", 1.1, "s"),
        ("=([0-9.]+)", "12,345,ok", 12, ""),
        ("([0-9.]+)s", "0m59.0s", 59, "s"),
        ("([0-9.]+)s", "1m3.0s", 63, "s"),
        ("([0-9.]+)ms", "1s 200ms", 1200, "ms"),
        ("([0-9.]+) ms", "1,100 ms", 1100, "ms"),
        ("([0-9.]+)elapsed", "1:03.50elapsed", 63.5, "elapsed"),
        ("min ([0-9.]+)", "max 9 min 3 s", 3, "s"),
        (",([0-9.]+)", "3,990", 990, ""),
    ],
)
def test_a_quantity_is_read_whole(regex, text, value, unit):
    reader = read(f"t={text}" if regex else f"METRIC t={text}", regex=regex)
    assert (reader.sample(1).value, reader.unit) == (value, unit)
