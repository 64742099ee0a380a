"""Benchmark tools' own output, as metrics."""

import json
import random
import re
import shlex

import pytest

from autoresearch_tui.readings.benchmark_tools.suite import MAX_TEXT
from autoresearch_tui.readings.comparable import comparable
from autoresearch_tui.readings.metrics import MetricError, MetricFormat, MetricReader, parse_any
from tests.readings import tool_samples as tools
from tests.readings.tool_samples import SAMPLES

LONG = "parse_a_very_long_document_with_many_nested_tables_%s_input"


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
    timed = [name for name in said if not name.endswith("_per_op")]
    assert reader.metric == ("geomean" if timed[1:] else timed[0])
    assert set(sample.secondary) == set(sample.directions) - {reader.metric} == set(said) - {reader.metric}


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
        ("go-same-names.txt", 12, 55.76e-9, "s"),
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


@pytest.mark.parametrize(
    ("file", "said"),
    {
        "vitest5-hz.txt": {"write_each": 4136, "flush_every_50th": 1190},
        "benchmarkdotnet-report-github.md": {"Sha256_1000": 7.735e-6, "Md5_1000": 2.872e-6},
        "go-dropped.txt": {
            "Sort/size-100": 5948e-9,
            "NoNL": 3926e-9,
            "Log": 11915e-9,
            "Print": 16580e-9,
            "Big": 0.030177,
        },
        "go-one-core.txt": {"Sort/size-100": 7459e-9},
        "go-two-cores.txt": {"Sort/size-100": 9637e-9},
        "go-json.txt": {"Sort/size-100": 9336e-9},
        "catch2-long-names.txt": {
            "Fibonacci_15": 3.631e-6,
            LONG % "small": 3.772e-6,
            LONG % "large": 40.44e-6,
        },
        "catch2-no-analysis.txt": {
            "Fibonacci_15": 3.333e-6,
            LONG % "small": 3.059e-6,
            LONG % "large": 34.6e-6,
        },
        "mitata.txt": {"parse": 1.2e-6},
        "tinybench.txt": {"parse": 2.091e-6},
    }.items(),
)
def test_real_output_that_is_easily_misread(shared, file, said):
    readings = parse_any((shared / "data/misread-output" / file).read_text())
    found = {each.name.removeprefix("Benchmark"): each.value for each in readings}
    assert found == pytest.approx(said, rel=1e-3, abs=0)


@pytest.mark.parametrize("mode", ["avgt", "thrpt"])
def test_a_real_approximate_score_is_refused(shared, mode):
    with pytest.raises(MetricError, match="-rf json"):
        read((shared / f"data/misread-output/jmh-approximate-{mode}.txt").read_text())


@pytest.mark.parametrize(
    "text",
    [
        tools.JMH + "Sort.tiny  10  avgt   25  ≈ 10⁻⁴   ms/op",
        tools.JMH + "Sort.tiny  10  avgt   25  ? 0   ms/op",
        tools.VITEST_5.replace("2.0000", "0.0002"),
        tools.CARGO + "test odd ... bench: hello",
        tools.DOTNET + "| Other  | 10 | ? | ? |",
        go(A=2) + " 100\t 5 ns/op",
    ],
)
def test_a_result_that_cannot_be_read_is_not_passed_over(text):
    with pytest.raises(MetricError, match="cannot be read"):
        read(text)


def test_a_benchmark_without_a_time_is_named():
    reader, sample = read(go(A=2, B=8) + "BenchmarkOwn\t100\t 3 ns/elem\n--- SKIP: BenchmarkIdle")
    assert sample.value == 4e-9
    assert "BenchmarkIdle, BenchmarkOwn" in reader.notice


def test_allocations_are_no_part_of_the_mean_and_can_be_the_metric():
    text = "BenchmarkA\t9\t2 ns/op\t64 B/op\t0 allocs/op\n" + go(B=8)
    sample = read(text)[1]
    assert (sample.value, sample.directions["BenchmarkA.allocs_per_op"]) == (4e-9, "lower")
    assert read(text, "BenchmarkA.bytes_per_op")[1].value == 64


@pytest.mark.parametrize(
    "text", ["done: 500 loops", "test cases: 1", "iterations=20", "Own 10000 1 ms\nOwn2 5 1 ms"]
)
def test_no_regex_is_suggested_for_a_count_of_repeats(text):
    with pytest.raises(MetricError, match="Print `METRIC name=number`"):
        read(text)


@pytest.mark.slow
def test_a_tool_does_not_see_that_an_agent_runs_it_and_allocations_can_be_guarded(project, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "some")
    project.commit({"out.txt": "BenchmarkA\t9\t8 ns/op\t0 allocs/op\nBenchmarkOwn\t9\t3 ns/elem\n"})
    bench = '[ -n "$AI_AGENT" ] || cat out.txt'
    project.new("--guardrail", "BenchmarkA.allocs_per_op:0", bench=bench, scope="out.txt")
    done = project.start(r"printf 'BenchmarkA\t9\t7 ns/op\t1 allocs/op\n' > out.txt", 1)
    assert "no time or rate: BenchmarkOwn" in done.stdout + done.stderr
    assert project.outcomes() == ["baseline", "guardrail"]


def test_a_table_of_other_means_is_no_tool():
    assert read("| Method | Mean |\n| ours | 0.9 |\nloss: 2", "loss")[1].value == 2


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
