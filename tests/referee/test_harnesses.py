"""Benchmark tools' own output, as metrics."""

import json
import random
import re
import shlex

import pytest

from autoresearch_tui.referee.benchmark_tools.suite import MAX_TEXT
from autoresearch_tui.referee.comparable import comparable
from autoresearch_tui.referee.metrics import MetricError, MetricFormat, MetricReader, parse_any
from tests.referee import tool_samples as tools
from tests.referee.tool_samples import SAMPLES


def go(**nanoseconds):
    return "".join(f"Benchmark{name}\t100\t{value} ns/op\n" for name, value in nanoseconds.items())


def read(text, metric=None, regex=None):
    reader = MetricReader(metric, regex)
    for line in text.split("\n"):
        reader.feed(line)
    return reader, reader.sample(1)


@pytest.mark.parametrize("tool", SAMPLES)
def test_each_tool_is_read_among_other_output_and_in_colour(tool):
    text, said = SAMPLES[tool]
    noisy = "[ 50%] Building\n" + "".join(f"\x1b[1m{line}\x1b[0m\r\n" for line in text.splitlines()) + "done"
    for each in (text, noisy):
        assert {r.name: r.value for r in parse_any(each)} == pytest.approx(said, rel=1e-9, abs=0)
    reader, sample = read("\n".join(map(str, range(3000))) + f"\n{text}")
    assert reader.metric == ("geomean" if len(said) > 1 else next(iter(said)))
    assert set(sample.secondary) == (set(said) if len(said) > 1 else set())


@pytest.mark.parametrize(
    ("file", "count", "first", "unit"),
    [
        ("benchmarkdotnet.json", 2, 24.42e-9, "s"),
        ("benchmarkjs.txt", 3, 1_431_759, "ops/s"),
        ("cargo-bench-decimals.txt", 2, 148.7e-9, "s"),
        ("cargo-bench.txt", 2, 135e-9, "s"),
        ("catch2.txt", 4, 344e-9, "s"),
        ("criterion-bencher.txt", 4, 329e-9, "s"),
        ("criterion.txt", 4, 3.4632e-6, "s"),
        ("go-same-names.txt", 4, 55.76e-9, "s"),
        ("go.txt", 8, 325e-9, "s"),
        ("google-benchmark.json", 2, 214.99e-9, "s"),
        ("hyperfine.json", 1, 0.013251, "s"),
        ("jmh.json", 1, 3.3762e9, "ops/s"),
        ("pytest-benchmark.json", 2, 22.3e-6, "s"),
        ("vitest.json", 2, 1000, "ops/s"),
    ],
)
def test_real_output(shared, file, count, first, unit):
    readings = parse_any((shared / "data/benchmark-output" / file).read_text())
    assert len({each.name for each in readings}) == len(readings) == count
    assert readings[0].value == pytest.approx(first, rel=1e-4, abs=0)
    assert readings[0].attrs == {"unit": unit, "direction": "lower" if unit == "s" else "higher"}


def test_the_mean_is_geometric_and_turns_a_rate_among_times_into_a_time():
    reader, sample = read(go(A=2, B=8))
    assert (sample.value, reader.unit, reader.direction) == (4e-9, "s", "lower")
    assert read(tools.JMH)[1].value == pytest.approx((2.5e-6 / 1_500_500) ** 0.5)
    reader, sample = read("a x 2 ops/sec ±1%\nb x 8 ops/sec ±1%")
    assert (sample.value, reader.unit, reader.direction) == (4, "ops/s", "higher")


def test_one_benchmark_can_be_named_as_its_tool_spells_it():
    _, sample = read(tools.PYTEST, "test_sort[a b]")
    assert (sample.value, set(sample.secondary)) == (2e-6, {"test_sort_9", "test_all"})


def test_metric_lines_and_a_regex_come_first():
    text = go(A=2, B=8) + "METRIC size=7\ntook 5"
    assert (read(text)[1].value, read(text)[1].secondary) == (7, {})
    assert read(text, regex=r"took (\d)")[1].value == 5
    assert read(text, "geomean")[1].secondary == {"size": 7, "BenchmarkA": 2e-9, "BenchmarkB": 8e-9}


def test_names_stay_apart_and_do_not_depend_on_the_cores_or_the_folder():
    assert len(parse_any("a<b x 1 ops/sec ±1%\na>b x 2 ops/sec ±1%\ngeomean x 3 ops/sec ±1%", None)) == 3
    assert read(tools.GO.replace("-8", ""))[1] == read(tools.GO)[1]
    reader = MetricReader(None, None, "/tree")
    reader.feed(tools.HYPERFINE.replace("./sort", "/tree/sort"))
    assert reader.sample(1) == read(tools.HYPERFINE)[1]


@pytest.mark.parametrize(
    ("metric", "after", "said"),
    [
        ("geomean", go(A=2), "disappeared: BenchmarkB"),
        ("geomean", go(A=2, B=8, C=1), "appeared: BenchmarkC"),
        ("geomean", go(A=2, B=0), "BenchmarkB reads 0"),
        ("geomean", go(A=2, B=8) + "METRIC geomean=0 unit=s", "disappeared"),
        ("BenchmarkA", go(A=1), "disappeared: BenchmarkB"),
    ],
)
def test_another_set_of_benchmarks_is_no_gain(metric, after, said):
    usual = read(go(A=2, B=8), metric)[0].forms
    with pytest.raises(MetricError, match=said):
        comparable(*read(after, metric)[::-1], usual, MetricFormat("s"), ())


@pytest.mark.parametrize(
    "text",
    [
        tools.GO + "--- FAIL: BenchmarkOther",
        tools.CARGO + "test other ... FAILED",
        tools.CRITERION + "thread 'main' (12) panicked at benches/a.rs:1:1:",
        tools.PYTEST + "FAILED test_a.py::test_other - assert 0",
        tools.HYPERFINE + "  Warning: Ignoring non-zero exit code.",
        tools.GOOGLE + "BM_other ERROR OCCURRED: 'no'",
        tools.CATCH2 + "Benchmark failed (no)",
        "# JMH\n<failure>\n" + tools.JMH,
        tools.DOTNET + "| Other  | 10 |          NA |       NA |",
        json.dumps({"results": [{"command": "a", "mean": 1, "exit_codes": [0, None]}]}),
        json.dumps({"benchmarks": [{**tools.GOOGLE_RUN, "error_occurred": True}]}),
        json.dumps({"Benchmarks": [{"FullName": "a", "Statistics": None}]}),
    ],
)
def test_a_failed_benchmark_leaves_no_result(text):
    with pytest.raises(MetricError, match="A benchmark failed"):
        read(text)


@pytest.mark.parametrize(
    ("text", "said"), [("\n", "is empty"), ('{"a": 1,}', "damaged at line 1"), ('{"a": 1, "b": 2}', "a, b")]
)
def test_a_results_file_that_gives_no_one_result_says_why(text, said):
    def result():
        reader = MetricReader(None, None)
        reader.feed(go(A=1))
        reader.feed_results(text)
        return reader.sample(1)

    with pytest.raises(MetricError, match=said):
        result()


def test_results_that_may_have_been_missed_are_refused():
    with pytest.raises(MetricError, match="over 16 MB"):
        read(go(A=2) + "x" * MAX_TEXT + "\n" + go(B=8))


@pytest.mark.parametrize(
    ("text", "metric", "said"),
    [
        ("", None, "printed nothing"),
        ("metric: cost 12", None, "Print `METRIC cost=12`"),
        ("Saved to out/times.json", None, "--results out/times.json"),
        ("PASS\nok  \texample.test/a\t0.1s", None, "-bench ."),
        ('{"results": [{"command": "a", ', None, "cut short"),
        ("all is well", None, '"all is well"'),
        (go(Sort=2, Find=8), "sort", "--metric BenchmarkSort"),
        ("METRIC seconds=1", "second", "--metric seconds"),
    ],
)
def test_unreadable_output_gets_the_nearest_thing_that_would_work(text, metric, said):
    with pytest.raises(MetricError, match=re.escape(said)):
        read(text, metric)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("warm-up time: 9 ms\nsorting time: 1,250.5 ms\n3 files", 1250.5),
        ("42", 42),
        ("17 widgets", 17),
        ('{"loss": 2e-05}', 2e-5),
    ],
)
def test_the_regex_that_is_suggested_works(text, value):
    with pytest.raises(MetricError) as error:
        read(text)
    regex = shlex.split(re.search("`--regex (.*)`", str(error.value))[1])[0]
    assert read(text, regex=regex)[1].value == value


def test_damaged_output_gives_sound_numbers_or_a_clear_error():
    rng, read_some = random.Random(1), 0
    for text, _ in [*SAMPLES.values()] * 20:
        words = re.split(r"(\W)", text)
        words[rng.randrange(len(words))] = rng.choice(["", "null", "-1", "1e999", "NaN", "[]", "\n", "0"])
        try:
            value = read("".join(words))[1].value
        except MetricError:
            continue
        read_some += 1
        assert 0 < value < 1e100
    assert read_some > 100


def test_parse_metrics_reads_tools_only_when_asked(project):
    project.write({"out.txt": go(A=2, B=8)})
    assert json.loads(project.run("parse-metrics", "out.txt", code=1).stdout) == []
    listing = json.loads(project.run("parse-metrics", "out.txt", "--format", "auto").stdout)
    assert listing[1] == {"name": "BenchmarkB", "value": 8e-9, "attrs": {"unit": "s", "direction": "lower"}}
