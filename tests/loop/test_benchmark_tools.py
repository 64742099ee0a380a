"""Sessions whose benchmark is a tool's own command, or writes a results file."""

import shlex
import shutil
import sys

import pytest

from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.rig import Listener, MetricSpec
from autoresearch_tui.outcomes import Rejected
from tests.project import by_run, setting

SUITE = (
    'printf "BenchmarkSort 9 %s ns/op\\n" $(cat value.txt); test -e gone || echo "BenchmarkFind 9 400 ns/op"'
)
WRITES = """test $(cat value.txt) = 1 || echo "{\\"epoch\\": 3, \\"loss\\": $(cat value.txt)}" > out.json"""


@pytest.mark.slow
def test_the_mean_is_judged_and_the_reports_say_which_benchmark_moved(project):
    project.new("--scope", "gone", bench=SUITE)
    project.start(by_run("echo 25 > value.txt", "touch gone"), 2)
    assert project.outcomes() == ["baseline", "gain", "benchmark_failed"]
    config, decisions = project.records("config")[0], project.records("decision")
    assert (config["metric"], config["unit"], config["direction"]) == ("geomean", "s", "lower")
    assert [run["value"] for run in project.records("result")[:2]] == [200e-9, 100e-9]
    assert "disappeared: BenchmarkFind" in decisions[2]["reason"]
    for form in ("md", "html"):
        report = project.run("export", "--format", form).stdout
        assert "Moved: BenchmarkSort from 1e-07 to 2.5e-08" in report


@pytest.mark.slow
def test_under_noise_each_benchmarks_gain_comes_from_the_pairs(project):
    project.new(bench=SUITE + '; echo "BenchmarkNoisy 9 100.$AUTORESEARCH_SEED ns/op"')
    project.start(setting(25), 1)
    gains = project.records("decision")[1]["evidence"]["secondary_gains_pct"]
    assert gains == {"BenchmarkSort": 75, "BenchmarkFind": 0, "BenchmarkNoisy": 0}
    assert "Gain of each: BenchmarkSort +75" in project.run("export").stdout


@pytest.mark.slow
def test_a_results_file_from_an_earlier_run_is_no_result(project):
    project.commit({"out.json": '{"loss": 0}'})
    project.new("--results", "./out.json", "--metric", "loss", bench=WRITES)
    project.start(setting(50, 1), 2)
    assert project.outcomes() == ["baseline", "gain", "benchmark_failed"]
    assert project.records("result")[1]["metrics"] == {"epoch": 3}
    assert "out.json was not written" in project.records("decision")[2]["reason"]


@pytest.mark.slow
def test_in_place_the_users_own_results_file_is_left_as_it_was(project):
    project.commit({".gitignore": "out.json\n"})
    project.write({"out.json": "mine"})
    project.new("--results", "out.json", "--metric", "loss", bench=WRITES)
    project.start(setting(50), 1, "--in-place")
    assert project.outcomes() == ["baseline", "gain"]
    assert (project.folder / "out.json").read_text() == "mine"


def test_a_results_file_of_several_numbers_is_not_guessed_at(project):
    project.new("--results", "out.json", bench=WRITES)
    assert "epoch, loss" in project.start(setting(50), 1, code=None).stderr


@pytest.mark.parametrize("path", ["/tmp/out.json", "../out.json", ".git/index", "."])
def test_the_results_file_is_one_of_the_worktrees_own(project, path):
    assert "`results` cannot be" in project.run("new", "Less", "--results", path, code=1).stderr


def python_project(project):
    pytest.importorskip("pytest_benchmark")
    test = "def test_sum(benchmark):\n    benchmark(sum, range(int(open('value.txt').read()) * 1000))\n"
    project.commit({"test_speed.py": test})
    # pytest-benchmark times nothing where it finds itself in a worker of pytest-xdist.
    return f"env -u PYTEST_XDIST_WORKER {shlex.quote(sys.executable)} -m pytest -q --benchmark-max-time=0.01"


def hyperfine_project(project):
    project.commit({"work.sh": "sleep $(cat value.txt)e-2\n"})
    return "hyperfine -N --runs 2 'sh work.sh'"


def go_project(project):
    test = """package main
import ("os"; "strconv"; "strings"; "testing")
func BenchmarkRepeat(b *testing.B) {
    text, _ := os.ReadFile("value.txt")
    n, err := strconv.Atoi(strings.TrimSpace(string(text)))
    if err != nil { b.Fatal(err) }
    b.ResetTimer()
    for i := 0; i < b.N; i++ { strings.Fields(strings.Repeat("a ", n*100)) }
}
"""
    project.commit({"go.mod": "module example.test/m\n", "m_test.go": test})
    return "go test -vet=off -bench . -benchtime 10ms"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "make", "export", "metric"),
    [
        ("sh", python_project, "", "test_sum"),
        ("sh", python_project, "--benchmark-json", "test_sum"),
        ("hyperfine", hyperfine_project, "", "sh_work.sh"),
        ("hyperfine", hyperfine_project, "--export-json", "sh_work.sh"),
        ("go", go_project, "", "BenchmarkRepeat"),
    ],
)
def test_a_real_tool_shows_a_gain_and_a_failure(project, program, make, export, metric):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    command = make(project) + f" {export} out.json" * bool(export)
    project.new(*("--results", "out.json") * bool(export), bench=command)
    benchmark = Benchmark(read_spec(project.files, {}), None, Listener())

    def measure(work):
        project.write({"value.txt": work})
        return benchmark.measure(project.folder, 1, "benchmark")

    # A hundredfold gain and no verdict, so that a busy machine cannot fail this.
    assert 0 < measure("1").value < (last := measure("100")).value < 60
    assert last.printed == MetricSpec(metric, "lower", "s")
    with pytest.raises(Rejected, match="failed"):
        measure("no number")
