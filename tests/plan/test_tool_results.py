"""`plan` measures what a benchmark tool reports, and not how long the tool runs."""

import pytest

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.workflows.plan.numbers import picks


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "metric"),
    [
        ("Benchmark%s 9 5 ns/op", ("geomean", "s", "lower")),
        ("%s x 5 ops/sec ±1%%", ("geomean", "ops/s", "higher")),
        ("%s is done", ("bench_seconds", "s", "lower")),
    ],
)
def test_a_benchmark_script_is_timed_only_if_it_prints_no_results(project_of, line, metric):
    project = project_of({"work.sh": f"printf '{line}\\n' A B\n", "bench.sh": "bash work.sh\n"})
    project.run("plan", "make it faster", "--yes", "--scope", "work.sh", "--recipe", "benchmark-time")
    contract = read_contract(project.files)
    assert (contract.metric, contract.unit, contract.direction) == metric


def test_your_own_command_offers_the_mean_and_each_benchmark():
    offered = picks("make bench", "BenchmarkA 9 2 ns/op\nBenchmarkB 9 8 ns/op", 0, [])
    assert [each.measure.metric for each in offered[:3]] == ["geomean", "BenchmarkA", "BenchmarkB"]
