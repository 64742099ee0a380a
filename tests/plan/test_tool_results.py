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


@pytest.mark.slow
def test_benchmarks_that_the_project_turns_off_by_default_are_measured(project_of, monkeypatch):
    pytest.importorskip("pytest_benchmark")
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    options = "-p pytest_benchmark.plugin --benchmark-disable"
    files = {
        "pytest.ini": f"[pytest]\naddopts = {options}\n",
        "work.py": "def work(): return sum(range(100))\n",
        "test_speed.py": "import pytest, work\ndef test_work(benchmark): benchmark(work.work)\n",
        "run_benchmarks.sh": "pytest --benchmark-enable\n",
    }
    project = project_of(files)
    project.run("plan", "make it faster", "--yes")
    assert "--benchmark-max-time" in project.files.benchmark.read_text()
    contract = read_contract(project.files)
    assert (contract.metric, contract.unit) == ("test_work", "s")
    assert list(contract.scope) == ["/work.py"]
