import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from autoresearch_tui.analysis.loop_record import stored_profile
from autoresearch_tui.measuring.profile import perf
from autoresearch_tui.measuring.profile.folder import _is_settled
from autoresearch_tui.measuring.profile.stacks import Frame, summarise
from autoresearch_tui.readings.hot_spots import MAX_CHARS, HotSpot, Profile
from benchmarks.hot_spots import FIXTURES, hot_spots, is_first
from tests.project import by_run, setting

PYTHON = shlex.quote(sys.executable)
LIBRARY = """import time
FIRST = 0.3
def first():
    time.sleep(FIRST)
def second():
    time.sleep(0.1)
def work():
    first()
    second()
"""
# Only a profiled run takes its time, so the verdicts are exact and quick.
BENCH = f"""echo "METRIC seconds=$(sed -n 's/^FIRST = //p' lib.py)"
test -z "$AUTORESEARCH_PROFILING" || {PYTHON} -S -c 'import site; site.main(); import lib; lib.work()'
"""


def timed(project, *options):
    project.commit({"lib.py": LIBRARY, "bench.sh": BENCH})
    return project.new(*options, scope="lib.py")


def profiled(project):
    return json.loads(project.run("profile", "--json").stdout)


def set_budget(project, seconds):
    project.files.settings.write_text(f"profile_budget = {seconds}\n{project.files.settings.read_text()}")


@pytest.mark.slow
@pytest.mark.parametrize("name", FIXTURES)
def test_the_planted_hot_spot_is_first(name, tmp_path):
    fixture = FIXTURES[name]
    if missing := [tool for tool in fixture.needs if not shutil.which(tool)]:
        pytest.skip(f"needs {missing[0]}")
    if "perf" in fixture.needs and (obstacle := perf.obstacle(tmp_path)):
        pytest.skip(obstacle)
    spots = hot_spots(fixture, tmp_path / "a project")
    if name == "go_run":  # Go inlines it, and `go run` keeps no record of that.
        assert spots[0]["file"] == "src/main.go"
    else:
        assert is_first(fixture, spots), spots


def test_profile_needs_no_baseline_and_logs_nothing(project):
    before = timed(project).users_view()
    spot = profiled(project)["hot_spots"][0]
    assert (spot["function"], spot["file"], spot["line"], spot["callers"]) == ("first", "lib.py", 3, ["work"])
    assert 0 < spot["share"] < 1
    assert project.records("result") == []
    assert project.users_view() == before


@pytest.mark.slow
@pytest.mark.parametrize(("options", "first"), [((), "first"), (("--wall-time",), "<module>")])
def test_imports_count_only_where_the_whole_run_is_timed(project, options, first):
    timed(project, *options).commit({"lib.py": f"{LIBRARY}time.sleep(0.7)\n"})
    found = profiled(project)
    assert found["hot_spots"][0]["function"] == first
    assert ("Imports at the start" in found["note"]) == (not options)


@pytest.mark.slow
def test_a_short_benchmark_is_profiled_over_several_runs(project, tmp_path):
    project.commit({"lib.py": "import time\ndef work():\n    time.sleep(0.05)\nwork()\n"})
    bench = f'test -z "$AUTORESEARCH_PROFILING" || echo run >> {tmp_path}/runs; {PYTHON} lib.py'
    project.new("--wall-time", bench=bench, scope="lib.py")
    assert profiled(project)["hot_spots"][0]["function"] == "work"
    assert 1 < (tmp_path / "runs").read_text().count("run") <= 30


@pytest.mark.slow
def test_in_a_turn_profile_is_of_the_agents_files(project, tmp_path):
    edit = "sed -i.bak 's/= 0.3/= 0.001/' lib.py; rm lib.py.bak"
    timed(project).start(f"{edit}; autoresearch-tui profile --json > {tmp_path}/seen", 1)
    assert json.loads((tmp_path / "seen").read_text())["hot_spots"][0]["function"] == "second"
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.slow
def test_the_start_and_each_keep_are_profiled_for_the_next_prompt(project):
    timed(project).start(by_run("sed -i.bak 's/= 0.3/= 0.001/' lib.py; rm lib.py.bak", "true"), 2)
    profiles = project.records("profile", project.files.events)
    assert [(p["run"], p["hot_spots"][0]["function"]) for p in profiles] == [(1, "first"), (2, "second")]
    assert "first (lib.py:3); called by work" in project.prompt(2)
    assert "second (lib.py:5)" in project.prompt(3)
    assert profiled(project)["run"] == 2


def test_a_metric_that_is_no_time_costs_one_line_and_no_run(project, tmp_path):
    project.commit({"lib.py": ""})
    seen = tmp_path / "profiled"
    project.new("--scope", "lib.py", bench=f'test -z "$AUTORESEARCH_PROFILING" || touch {seen}; sh bench.sh')
    done = project.start(setting(90, 80), 2)
    assert done.stderr.count("Not profiled: cost is not known to be a time") == 1
    assert profiled(project)["hot_spots"] == []
    assert not seen.exists()


def test_the_users_profiler_is_shown_and_leaves_nothing_for_the_benchmark(project):
    profiler = project.script('echo "dearest: $(cat value.txt)"; touch prof.out; echo more >> other.txt')
    project.new("--profile", profiler, bench="test ! -e prof.out && ! grep more other.txt && sh bench.sh")
    project.start(setting(90, 80), 2)
    assert project.outcomes() == ["baseline", "gain", "gain"]
    assert "dearest: 100" in project.prompt(2)
    assert "dearest: 90" in project.prompt(3)
    assert project.records("profile", project.files.events)[-1]["output"] == "dearest: 80"


def test_a_build_made_for_profiling_is_never_measured(project, tmp_path):
    project.commit({".gitignore": "build\n"})
    bench = f"test -e build || echo plain > build; cat build >> {tmp_path}/used; sh bench.sh"
    project.new("--profile", project.script("echo instrumented > build; echo hot"), bench=bench)
    project.start(setting(90, 80), 2)
    assert project.best() == "80"
    assert set((tmp_path / "used").read_text().split()) == {"plain"}


@pytest.mark.slow
def test_profiling_in_place_gives_the_checkout_back(project):
    timed(project).start("sed -i.bak 's/= 0.3/= 0.001/' lib.py; rm lib.py.bak", 1, "--in-place")
    assert [p["run"] for p in project.records("profile", project.files.events)] == [1, 2]
    assert (project.folder / "lib.py").read_text() == LIBRARY
    assert project.git("branch", "--show-current") == "main"


def test_a_profiler_that_fails_costs_one_line(project):
    done = project.new("--profile", project.script("echo no licence; exit 3")).start(setting(90), 1)
    assert done.stderr.count("failed with exit code 3: no licence") == 1
    assert project.best() == "90"


@pytest.mark.slow
@pytest.mark.parametrize("overlap", ["false", "true"])
def test_no_measurement_overlaps_a_profile(project, tmp_path, overlap):
    trail = tmp_path / "trail"
    profiler = project.script(f"echo begin >> {trail}; sleep 0.4; echo end >> {trail}; echo hot")
    project.new("--profile", profiler, bench=f"echo run >> {trail}; sleep 0.02; sh bench.sh")
    project.files.settings.write_text(
        f"measure_in_parallel = {overlap}\n{project.files.settings.read_text()}"
    )
    agent = "mkdir -p d; echo $((100 - AUTORESEARCH_RUN)) > value.txt"
    project.start(agent, 6, "--parallel", 3)
    assert trail.read_text().count("begin\nend\n") == trail.read_text().count("begin") > 1
    assert all("    hot" in project.prompt(run) for run in (2, 3, 4))


@pytest.mark.slow
def test_a_profile_ends_at_its_budget(project):
    project.commit({"lib.py": "import time\ndef stuck():\n    time.sleep(600)\nstuck()\n"})
    set_budget(project.new("--wall-time", bench=f"{PYTHON} lib.py", scope="lib.py"), 1.5)
    found = profiled(project)
    assert found["hot_spots"][0]["function"] == "stuck"
    assert "first 1.5 s" in found["note"]


def test_a_benchmark_known_to_be_slow_is_not_profiled(project):
    set_budget(timed(project), 0.0001)
    assert "and `profile_budget` is 0.0001 s" in project.start("true", 1).stderr


def test_a_missing_perf_is_named(project, tmp_path, monkeypatch):
    project.commit({"main.c": "int main() {}\n"})
    project.new("--wall-time", scope="main.c")
    (tmp_path / "bin").mkdir()
    for tool in ("git", "sh", "bash"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "`perf`, which is not installed" in profiled(project)["note"]


def test_the_python_hook_runs_the_sitecustomize_that_it_hides(tmp_path):
    for name in ("ours", "theirs"):
        (tmp_path / name).mkdir()
    shutil.copy(perf.__file__.replace("perf.py", "hooks/sitecustomize.py"), tmp_path / "ours")
    (tmp_path / "theirs/sitecustomize.py").write_text("print('theirs')")
    env = {"PYTHONPATH": f"{tmp_path}/ours:{tmp_path}/theirs"}
    done = subprocess.run([sys.executable, "-c", "pass"], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("theirs\n", "")


def test_time_goes_to_the_innermost_function_in_scope():
    main, parse, split = Frame("main", "bench.py", 1), Frame("parse", "lib.py", 7), Frame("re.split")
    ours = [((split, parse, parse, main), 2.0), ((parse, main), 1.0), ((main,), 1.0)]
    found = summarise([ours, [((Frame("compile"),), 50.0)]], lambda file: file == "lib.py")
    assert found == Profile((HotSpot("parse", "lib.py", 7, 0.75, ("main",), "re.split"),), 4.0)


@pytest.mark.parametrize(
    "symbol",
    [
        "shop::Index<std::vector<int> >::find",
        "<shop::Index<T> as shop::Lookup>::find::h0123456789abcdef",
        "shop::Index::find::{{closure}}",
        "example.invalid/shop.(*Index).find.func1",
        "shop::Index::find.constprop.0",
    ],
)
def test_native_symbols_lose_their_decoration(symbol):
    assert perf._path_of(symbol)[-3:] == ["shop", "Index", "find"]


def test_a_profile_is_told_in_bounded_space_and_read_back_whole():
    spot = HotSpot("f" * 999, "p" * 999, 1, 0.1, ("c" * 999,) * 3, "m" * 999, ((4, 0.05),))
    profile = Profile((spot,) * 10, 1.5, "line\n" * 9999, "note", 3)
    assert MAX_CHARS / 2 < len(profile.as_text()) <= MAX_CHARS
    assert stored_profile(json.loads(json.dumps(profile.as_json()))) == profile
    assert stored_profile({"hot_spots": [3, {"share": 7, "callers": 1}]}).hot_spots == (
        HotSpot("", "", 0, 1),
    )


@pytest.mark.slow
def test_a_profile_names_hot_lines_and_runs_the_check_only_if_it_must(project, tmp_path):
    timed(project, "--check", f"echo run >> {tmp_path}/checks; touch built")
    [(line, share)] = profiled(project)["hot_spots"][0]["lines"]
    assert (line, share > 0.5, (tmp_path / "checks").exists()) == (4, True, False)
    project.commit({"bench.sh": f"test -e built || exit 1\n{BENCH}"})
    assert "first (lib.py:3); called by work; line 4 " in project.run("profile").stdout


def test_a_narrow_lead_needs_more_samples():
    def is_settled(seconds, *shares):
        return _is_settled(Profile(tuple(HotSpot("f", "a.py", 1, share) for share in shares), seconds))

    assert is_settled(0.4, 0.6, 0.1)
    assert not is_settled(0.4, 0.2, 0.15)
    assert is_settled(4, 0.2, 0.15)


@pytest.mark.parametrize(
    ("metric", "left", "other"),
    [
        ("coverage", "lib.py   10   2   80%   4, 6", "lib.py ..  [ 50%]\nbench.sh  3  0  100%"),
        ("coverage", " lib.py  |  62.5 |  100 |  50 | 4-6", "bench.sh | 100 | 100 | 100 | 7"),
        ("lint_errors", "| ./lib.py:3:1: E302 expected", "Checked lib.py in 1 s\nelsewhere.py:3:1: E1"),
    ],
)
def test_a_goal_that_is_not_time_shows_what_is_left(project, metric, left, other):
    project.commit({"lib.py": "", "report": f"{other}\n{left}\nMETRIC {metric}=5\n"})
    project.new("--metric", metric, bench="cat report", scope="lib.py")
    assert profiled(project)["output"].splitlines()[1:] == [left.removeprefix("| ")]


def test_a_goal_of_size_shows_the_largest_files_in_scope(project):
    project.commit({"src/a.js": "a" * 10, "src/b.js": "b" * 30, "big.txt": "c" * 99})
    project.new(bench='echo "METRIC bundle_bytes=$(cat src/* | wc -c)"', scope="src").start("true", 1)
    assert "75% src/b.js (30 bytes)\n    25% src/a.js (10 bytes)\n" in project.prompt(2)


def test_a_gain_in_coverage_is_told_in_points(project):
    project.commit({"value.txt": "80\n"})
    project.new("--unit", "%", bench='echo "METRIC coverage=$(cat value.txt)"')
    done = project.start(setting(84), 1)
    assert "+4 points: 5.0% better" in done.stderr
    assert re.search(r"Audited gain\W+\+4 points\n", done.stdout)
