"""`--side-by-side` with real processes. The metric is scripted wherever a clock would make a test flaky."""

import os
import re
import socket
import sys

import pytest

from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.system import bubblewrap, one_core
from tests.project import by_run, setting

pytestmark = pytest.mark.skipif(bool(one_core.obstacle()), reason="needs Linux and bash 5")
needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="one core"
)

# Like a wall clock, it reads double on a shared core.
WORK = """import os, random, time
def compute(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
cost, is_pinned = int(open("value.txt").read()), len(os.sched_getaffinity(0)) == 1
compute(0.02)
exec(open("extra.py").read())
print(f"METRIC ms={cost * (1 + is_pinned) * random.uniform(0.995, 1.005)}")
"""
THREADS = "child = os.fork(); compute(0.06); os.waitpid(child, 0) if child else os._exit(0)"


def session(project, extra="", before="", *options):
    project.commit({"work.py": WORK, "extra.py": extra})
    bench = f"{before}{sys.executable} -S work.py"
    return project.new("--scope", "extra.py", *options, bench=bench)


def start(project, agent, runs, code=0):
    return project.start(agent, runs, "--side-by-side", "--skip-proof", code=code)


def evidence(project):
    return [decision["evidence"] for decision in project.records("decision")[1:] if "evidence" in decision]


@needs_two_cores
@pytest.mark.slow
def test_verdicts_audit_and_finalize_run_at_once_and_report_values_alone(project, tmp_path):
    log = tmp_path / "pinned.log"
    session(project, f"is_pinned and print(os.sched_getaffinity(0), file=open({str(log)!r}, 'a'))")
    start(project, setting(90, 120), 2)
    assert project.outcomes() == ["baseline", "gain", "worse"]
    assert [each["side_by_side"] for each in evidence(project)] == [True, True]
    assert [each["gain_pct"] for each in evidence(project)] == pytest.approx([10, -33.3], abs=1.5)
    assert [result["value"] for result in project.records("result")] == pytest.approx(
        [100, 90, 120], rel=0.01
    )
    (audit,) = project.records("audit", project.files.events)
    assert (audit["baseline"], audit["best"], audit["improvement_pct"]) == pytest.approx((100, 90, 10), abs=1)
    cores = log.read_text().splitlines()
    assert cores[::2] == cores[1::2]
    for command in ("audit", "finalize"):
        log.unlink()
        project.run(command)
        assert log.exists()


@needs_two_cores
@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ("time.sleep(0.03); cost *= 0.8 if is_pinned else 1.2", "worse"),
        (f"{THREADS}; cost *= 1.2 if is_pinned else 0.8", "gain"),
        ("cost *= 0.8 if is_pinned else 1.2", "worse"),
    ],
    ids=["sleeps", "threads", "gains only on a shared core"],
)
def test_a_change_that_one_core_would_misjudge_is_judged_in_turn(project, tmp_path, change, outcome):
    (tmp_path / "change.py").write_text(change)
    start(session(project), by_run(f"cp {tmp_path}/change.py extra.py"), 1)
    assert project.outcomes() == ["baseline", outcome]
    assert "Measured in turn, because" in project.records("decision")[1]["reason"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("time.sleep(0.02)", "spends time waiting"),
        pytest.param(THREADS, "several threads", marks=pytest.mark.slow),
        pytest.param(
            "import socket; held = socket.create_server(('127.0.0.1', {port})); compute(0.05)",
            "share a port",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "out = open('{folder}/out', 'w'); compute(0.03)",
            "both runs write the file",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "import fcntl; fcntl.flock(held := open('{folder}/gitconfig'), fcntl.LOCK_EX); compute(0.05)",
            "wait for each other",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["sleep", "threads", "port", "file", "lock"],
)
def test_an_unfit_benchmark_is_refused_with_the_reason(project, tmp_path, extra, reason):
    (tmp_path / "gitconfig").touch()
    session(project, extra.format(port=free_port(), folder=tmp_path))
    assert reason in start(project, setting(90), 1, code=1).stderr
    assert project.outcomes() == []


@pytest.mark.slow
def test_the_setting_gives_way_where_the_flag_is_refused(project):
    project.commit({"bench.sh": "echo METRIC cost=$(cat value.txt).$AUTORESEARCH_SEED"})
    project.new("--in-place")
    assert "only one checkout" in start(project, setting(90), 1, code=1).stderr
    project.files.settings.write_text(f"side_by_side = true\n{project.files.settings.read_text()}")
    done = project.start(setting(90), 1)
    assert "Measuring in turn" in done.stdout + done.stderr
    assert project.outcomes() == ["baseline", "gain"]


def test_an_exact_metric_is_judged_as_ever(project):
    done = start(project.new(), setting(90), 1)
    assert "no noise to cancel" in done.stdout + done.stderr
    assert evidence(project)[0]["runs"] <= 4


@pytest.mark.slow
@pytest.mark.skipif(not bubblewrap.can_mount(), reason="needs bubblewrap")
def test_each_side_finds_its_own_code_at_the_path_that_the_set_up_recorded(project, monkeypatch):
    project.commit({".gitignore": "installed\n"})
    session(project, "", 'cd "$(cat installed)" && ', "--setup", "pwd > installed")
    with monkeypatch.context() as without:
        without.setattr(bubblewrap, "can_mount", lambda: False)
        assert "bubblewrap" in start(project, setting(90), 1, code=1).stderr
    start(project, setting(90), 1)
    assert (project.outcomes(), evidence(project)[0]["side_by_side"]) == (["baseline", "gain"], True)


@needs_two_cores
def test_measurers_at_once_get_different_cores(tmp_path):
    for _ in range(20):
        with one_core.free_core(tmp_path) as one, one_core.free_core(tmp_path) as other:
            assert one != other


def test_a_noisy_calibration_recommends_it(project, tmp_path):
    count = f"echo >> {tmp_path}/samples; n=$(wc -l < {tmp_path}/samples)"
    project.commit({"bench.sh": f"{count}; echo METRIC cost=$((100 + n * n * 7 % 31))"})
    done = project.new().start("true", 1, "--skip-proof")
    assert "`start --side-by-side` cancels" in done.stdout + done.stderr


# In turn its value jumps from run to run; on one core it does not.
JUMPY = "cost *= 1 if is_pinned else 1 + 0.3 * (time.time_ns() // 1000 * 7 % 11) / 11\n"


@needs_two_cores
@pytest.mark.slow
def test_the_loop_chooses_it_for_verdicts_and_tries_and_does_not_calibrate_twice(project, tmp_path):
    log, answer = tmp_path / "runs", tmp_path / "answer"
    session(project, f"{JUMPY}print(file=open({str(log)!r}, 'a'))")
    project.files.settings.write_text(f"audit = false\n{project.files.settings.read_text()}")
    done = project.start(f"echo 150 > value.txt; autoresearch-tui try > {answer}", 1, "--skip-proof")
    assert "That is side by side" in done.stderr
    assert evidence(project)[0]["side_by_side"]
    assert re.search(r"Worse: a gain of .(49|50)\.\d% .* pairs side by side", answer.read_text())
    log.unlink()
    assert "That is side by side" in project.start("true", 0, "--skip-proof").stderr
    assert len(log.read_text()) <= 3


@needs_two_cores
@pytest.mark.slow
@pytest.mark.parametrize(
    ("extra", "options", "said"),
    [
        ("time.sleep(0.06)", (), "in turn, because the benchmark spends time waiting"),
        (
            "import socket; held = socket.create_server(('127.0.0.1', 0)); compute(0.03)",
            (),
            "in turn, because the benchmark uses the network",
        ),
        ("", ("--no-side-by-side",), "Noise"),
    ],
    ids=["sleep", "port", "forced"],
)
def test_the_loop_stays_in_turn_where_it_must(project, extra, options, said):
    done = session(project, JUMPY + extra).start("true", 0, "--skip-proof", *options)
    assert said in done.stderr
    assert "side by side" not in done.stderr


@needs_two_cores
@pytest.mark.slow
def test_a_loop_that_chooses_again_says_so_and_goes_on_the_new_way(project, tmp_path, monkeypatch):
    load = tmp_path / "load"
    monkeypatch.setattr(Referee, "should_choose_again", property(lambda _: load.exists()))
    session(project, f"if is_pinned != os.path.exists({str(load)!r}): cost *= random.uniform(1, 1.3)")
    done = project.start(f"touch {load}; echo 200 > value.txt", 1, "--skip-proof")
    before, after = done.stderr.split("load has changed, so pairs now run side by side")
    assert "side by side" not in before
    assert "worse than the best" in after
    assert "side by side" in project.records("noise", project.files.events)[-1]["summary"]
