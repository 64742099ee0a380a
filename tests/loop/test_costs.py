"""What a gain costs elsewhere."""

import json
import random
import sys

import pytest

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.costs import Compared
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.system.peak_memory import memory_report
from tests.project import setting

FILL = f"""{sys.executable} -ISc "b'x' * ($(cat value.txt) < 95) * 150_000_000"; sh bench.sh"""


@pytest.mark.slow
def test_a_worse_secondary_metric_is_flagged_and_stored_and_a_better_one_is_not(project):
    accuracy = "case $(cat value.txt) in 100) a=0.9;; 90) a=0.99;; *) a=0.52;; esac; echo METRIC accuracy=$a"
    project.new(bench=f"sh bench.sh; {accuracy}; echo METRIC noise_ms=$((RANDOM + 1))")
    project.start(setting(90, 80), 2)
    _, clean, costly = project.records("decision")
    assert not clean.get("flag")
    assert "accuracy from 0.9900 to 0.5200 (-47.5%). (cost)" in costly["flag"]
    worse = [{"name": "accuracy", "unit": "", "before": 0.99, "after": 0.52}]
    assert costly["evidence"]["gates"]["costs"] == {"worse": worse}


def test_one_benchmark_and_its_allocations_inside_a_better_mean(project):
    table = "goos: linux\nBenchmarkA-2 100 {} ns/op\nBenchmarkB-2 100 {} ns/op {} B/op 1 allocs/op\nPASS\n"
    project.commit({"out.txt": table.format(9000, 100, 64)})
    project.commit({"out.txt": table.format(900, 500, 64_000_000)})
    found = json.loads(project.run("audit", "HEAD~", "--bench", "cat out.txt", "--json").stdout)
    assert found["improvement_pct"] > 0
    assert [cost["after"] / cost["before"] for cost in found["evidence"]["costs"]["worse"]] == pytest.approx(
        [1e6, 5]
    )


@pytest.mark.slow
def test_peak_memory_is_flagged(project):
    project.new(bench=FILL).start(setting(90), 1)
    (cost,) = project.records("decision")[1]["evidence"]["gates"]["costs"]["worse"]
    assert cost["name"] == "peak_memory"
    assert cost["before"] < 30 < 150 < cost["after"] < 180


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--sandbox"]])
def test_peak_memory_takes_a_guardrail(project, options):
    if options and not bubblewrap.can_mount():
        pytest.skip("bubblewrap does not work here")
    project.new("--guardrail", "peak_memory:50", *options, bench=FILL).start(setting(97, 90), 2)
    assert project.outcomes() == ["baseline", "gain", "guardrail"]


def test_taking_memory_leaves_a_commands_signals_and_exit_as_they_were(tmp_path):
    with memory_report() as report:
        finished = report.added_to(process.run(report.around(["sh", "-c", "kill -PIPE $$"]), cwd=tmp_path))
    assert finished.exit_code == -13
    assert 0 < finished.peak_bytes < 30e6


@pytest.mark.parametrize("samples", [3, 8, 16])
def test_noise_in_hundreds_of_values_is_no_cost(samples):
    rng = random.Random(1)

    def compared(factor):
        before, after = (
            [scale * rng.lognormvariate(0, 0.2) for _ in range(samples)] for scale in (1, factor)
        )
        return Compared(before, after, Direction.LOWER, 0.05)

    assert not any(each.is_worse(500) or each.is_far_worse(500) for each in map(compared, [1] * 500))
    assert compared(5).is_worse(500) == (samples == 16)
