import pytest

from autoresearch_tui.readings.metrics import MetricReader
from autoresearch_tui.readings.units import convert


@pytest.mark.parametrize(
    ("value", "unit", "target", "expected"),
    [
        (1.1, "s", "ms", 1100),
        (90, "seconds", "min", 1.5),
        (1500, "µs", "ms", 1.5),
        (2, "MiB", "KiB", 2048),
        (1, "kB", "bytes", 1000),
        (1.2, "GB/s", "MB/s", 1200),
        (120, "rows/min", "rows/s", 2),
        (2, "µs/op", "ns/op", 2000),
        (1.1, "M", "K", 1100),
        (1.1, "K", "", 1100),
        (1, "kHz", "Hz", 1000),
        (1, "error", "errors", 1),
        *((1, *pair, None) for pair in [("m", "s"), ("Mb", "MB"), ("ms", ""), ("op/s", "s/op")]),
    ],
)
def test_converts_only_what_is_certain(value, unit, target, expected):
    assert convert(value, unit, target) == expected


@pytest.mark.parametrize(
    ("text", "regex", "value", "unit"),
    [
        ("METRIC t=900 ms\nMETRIC t=1.1 s", None, 1000, "ms"),
        ("METRIC t=9 (ms) direction=lower", None, 9, "ms"),
        ("METRIC t=9 after warming up", None, 9, ""),
        ("METRIC t=9 direction=lower", None, 9, ""),
        ("loss 0.5 improved", r"loss (\S+)", 0.5, ""),
        ("took 990 ms, took 0.99s", r"took ([\d.]+)", 990, "ms"),
        ("ticks: 12", r"(?P<unit>\w+): (\d+)", 12, "ticks"),
        ("TOOK 3 s", r"(?i)took (\d+)", 3, "s"),
    ],
)
def test_finds_the_unit(text, regex, value, unit):
    reader = MetricReader(None, regex)
    reader.feed(text)
    assert (reader.sample(1).value, reader.unit) == (value, unit)
