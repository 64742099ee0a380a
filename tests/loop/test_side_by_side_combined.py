"""`--side-by-side` together with the other ways to read, stop and repeat a measurement."""

import json
import sys

import pytest

from autoresearch_tui.system import bubblewrap, one_core
from tests.loop import test_shared_venv
from tests.loop.test_near_misses import make_promising
from tests.loop.test_side_by_side import evidence, needs_two_cores
from tests.loop.test_training import curves_of
from tests.project import by_run, setting

pytestmark = [
    pytest.mark.slow,
    needs_two_cores,
    pytest.mark.skipif(bool(one_core.obstacle()), reason="needs Linux"),
]

# Like a wall clock, `read` gives double on a shared core.
WORK = """import os, random, time
cost, is_pinned = int(open("value.txt").read()), len(os.sched_getaffinity(0)) == 1
until = time.thread_time() + 0.02
while time.thread_time() < until:
    pass
def read(amount):
    return amount * (1 + is_pinned) * random.uniform(0.995, 1.005)
"""
PLAIN = "print(f'METRIC ms={read(cost)}')"
SUITE = """
for name, amount in (("Parse", cost), ("Render", 50)):
    if (name, cost) != ("Parse", 1):
        print(f"Benchmark{name}-2   1000   {read(amount):.3f} ns/op", file=OUT)
"""
FLAGS = ("--side-by-side", "--skip-proof")


def session(project, code, *options):
    project.commit({"work.py": WORK + code})
    return project.new(*options, bench=f"{sys.executable} -S work.py")


def add_setting(project, line):
    project.files.settings.write_text(f"{line}\n{project.files.settings.read_text()}")


def were_at_once(project):
    return [each["side_by_side"] for each in evidence(project) if "side_by_side" in each]


def test_a_suite_in_a_results_file_shows_which_benchmark_moved_in_keeps_and_discards(project):
    session(project, "OUT = open('out.txt', 'w')" + SUITE, "--results", "out.txt")
    project.start(setting(81, 162, 1), 3, *FLAGS)
    assert project.outcomes() == ["baseline", "gain", "worse", "benchmark_failed"]
    assert were_at_once(project) == [True, True]
    keep, discard = evidence(project)[:2]
    assert keep["gain_pct"] == pytest.approx(10, abs=1)
    assert list(keep["secondary_gains_pct"].values()) == pytest.approx([19, 0], abs=1)
    assert list(discard["secondary_gains_pct"].values()) == pytest.approx([-100, 0], abs=2)


def test_a_failure_that_first_shows_in_a_pair_at_once_is_a_crash(project, tmp_path):
    bad = tmp_path / "bad-seed"
    code = f"""seed = os.environ["AUTORESEARCH_SEED"]
if cost == 90 and is_pinned and not os.path.exists({str(bad)!r}):
    os.symlink(seed, {str(bad)!r}); open(os.path.join({str(tmp_path)!r}, seed), "w")
assert cost != 90 or not os.path.exists(os.path.join({str(tmp_path)!r}, seed))
"""
    session(project, code + PLAIN).start(setting(90), 1, *FLAGS)
    assert project.outcomes() == ["baseline", "benchmark_failed"]


def test_curves_are_those_of_runs_alone_and_stop_a_hopeless_one(project):
    code = """for step in range(9):
    print(f"METRIC ms={read(cost + 8 - step)} step={step}")
    time.sleep(600 * ((cost, step) == (150, 5)))
"""
    session(project, code, "--timeout", "20").start(setting(105, 150), 2, "--stop-early", *FLAGS)
    assert project.outcomes() == ["baseline", "worse", "stopped_early"]
    assert [curve[-1][1] for curve in curves_of(project, 2)] == pytest.approx([105, 100], rel=0.01)


@pytest.mark.parametrize("in_parallel", ["false", "true"])
def test_several_workers(project, in_parallel):
    add_setting(session(project, PLAIN), f"measure_in_parallel = {in_parallel}")
    project.start(setting(120, 90), 2, "--parallel", 2, *FLAGS)
    # If the gain is judged first, the other change conflicts with it.
    assert sorted(project.outcomes()) in (["baseline", "gain", "worse"], ["baseline", "conflict", "gain"])
    assert (project.best(), set(were_at_once(project))) == ("90", {True})


def test_a_near_miss_is_retested_at_once(project, tmp_path):
    switch = tmp_path / "switch"
    session(project, f"print('METRIC ms=', read(cost) if os.path.exists({str(switch)!r}) else 100, sep='')")
    project.start(setting(90), 1, *FLAGS)
    make_promising(project)
    switch.touch()
    project.start("false", 0, *FLAGS)
    assert (project.outcomes()[-1], project.best(), were_at_once(project)) == ("gain", "90", [True])


def test_experiment_goes_on_side_by_side_from_memory(project):
    session(project, PLAIN)
    add_setting(project, "side_by_side = true")
    for value in (90, 80):
        project.write({"value.txt": f"{value}\n"})
        assert json.loads(project.run("experiment", "-m", "less", "--json").stdout)["outcome"] == "gain"
    assert were_at_once(project) == [True, True]


@pytest.mark.parametrize("can_mount", {False, bubblewrap.can_mount()})
def test_each_side_imports_its_own_code_through_a_shared_environment(tmp_path, monkeypatch, can_mount):
    monkeypatch.setattr(bubblewrap, "can_mount", lambda: can_mount)
    project = test_shared_venv.installed(tmp_path)
    project.commit({"bench/run.py": f"{WORK}import shapes\ncost = shapes.COST\n{PLAIN}"})
    project.new(bench="python bench/run.py", scope="src/**")
    project.start(by_run("sed -i 's/= 100/= 90/' src/shapes/__init__.py"), 1, *FLAGS)
    assert (project.outcomes(), were_at_once(project)) == (["baseline", "gain"], [True])
