import pytest

from autoresearch_tui.readings.names import is_time, suggested_direction

NAMES = {
    "higher": "speedup runtime_speedup passed mb_per_sec calls_per_ms valAccuracy F1 tok_s",
    "lower": "bits_per_char errors_per_hour allocs_per_op p95 wallTime total_ms min_loss",
    None: "drops loops steps_per_error bytes_saved accuracy_loss ratio access_count",
}


@pytest.mark.parametrize("direction", NAMES)
def test_a_name_tells_the_direction_only_where_it_is_plain(direction):
    names = NAMES[direction].split()
    assert {name: suggested_direction(name) for name in names} == dict.fromkeys(names, direction)


@pytest.mark.parametrize(
    ("name", "unit", "direction"),
    [("parse", "ms", "lower"), ("parse", "MB/s", "higher"), ("heap", "MiB", "lower"), ("score", "ms", None)],
)
def test_a_unit_tells_too(name, unit, direction):
    assert suggested_direction(name, unit) == direction


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        *((name, "", True) for name in ("seconds", "runtime", "total_ms", "wallTime", "p99", "rows_per_sec")),
        *(("x", unit, True) for unit in ("ms", "ns/op", "ops/s", "MB/s")),
        *((name, "", False) for name in ("cost", "val_loss", "items", "bundle_size", "warnings", "min_loss")),
        ("runtime", "kB", False),
    ],
)
def test_which_metrics_are_times(name, unit, expected):
    assert is_time(name, unit) is expected


@pytest.mark.slow
def test_a_session_without_a_direction_goes_by_the_name(project):
    project.new(bench='echo "METRIC speedup=$(cat value.txt)"').start("echo 110 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]
