"""`plan` measures what a benchmark tool reports, and not how long the tool runs."""

import subprocess
import sys
from pathlib import Path

import pytest

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.workflows.plan import numbers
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


def test_a_picked_number_does_not_stand_in_for_a_later_one_that_is_missing():
    def read(last):
        script = f"print('loss: 0.5'); print('loss: {last}')"
        command = ["read", "loss", "--pattern", r"loss: ([\d.]+)", "--", sys.executable, "-c", script]
        probe = Path(numbers.__file__).with_name("probes") / "measure.py"
        return subprocess.run(
            [sys.executable, "-B", probe, *command], capture_output=True, text=True, check=False
        )

    assert "METRIC loss=0.25" in read("0.25").stdout
    assert "'null' is not a number" in read("null").stderr


@pytest.mark.slow
def test_plan_asks_for_a_direction_that_nothing_tells(project_of):
    project = project_of({"n.sh": "echo 3\n", "bench.sh": 'set -e; n=$(bash n.sh); echo "METRIC drops=$n"\n'})
    asked = ("plan", "improve it", "--yes", "--scope", "n.sh", "--recipe", "benchmark-metric")
    assert "lower or a higher drops" in project.run(*asked, code=1).stderr
    project.run(*asked, "--direction", "higher")
    assert read_contract(project.files).direction == "higher"


def test_your_own_command_gets_no_guessed_direction_and_no_loop_count():
    offered = picks("x", "METRIC speedup=2\nMETRIC drops=3", 0, [])
    assert [each.measure.direction for each in offered[:2]] == ["higher", None]
    assert [each.number for each in picks("x", "500 loops: 4 ms", 0, []) if each.number] == ["4"]
