"""A night ends for time, money or safety. Whatever else goes wrong, it waits or changes course."""

import json

import pytest

from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.jobs.budget import Limits
from autoresearch_tui.journal.live import Mode, read_live
from tests.project import by_run, setting, wait_until

WORSE = "echo $((100 + AUTORESEARCH_RUN)) > value.txt"


def courses(project):
    return {event["run"]: event["title"] for event in project.records("course", project.files.events)}


def test_only_the_limits_given_beside_the_hours_hold():
    saved = Limits.of(Settings(max_runs=3, max_discards=2, max_cost=9), Mode.ASSISTED, None, None)
    assert saved.for_night(7.5, None, Settings()).describe() == "up to 7.5 h, $9.00"
    night = saved.for_night(1, 40, Settings(plateau=30))
    assert (night.max_runs, night.max_minutes, night.max_discards, night.plateau) == (40, 60, None, 30)


def test_hours_and_minutes_are_refused_together(project):
    assert "Leave out one" in project.new().start(WORSE, 5, 30, "--hours", 1, code=1).stderr


@pytest.mark.slow
def test_a_stall_takes_each_course_in_turn_until_a_gain(project):
    agent = f"""case $AUTORESEARCH_RUN in
        2) echo 99 > value.txt; echo 'IDEA: unroll the inner loop' ;;
        3) echo 98 > value.txt ;;
        20) echo 50 > value.txt ;;
        *) {WORSE} ;;
    esac"""
    said = project.new("--min-effect", "5").start(agent, 20, "--hours", 1).stderr
    assert project.stop()["rule"] == "run_budget"
    assert courses(project) == {
        7: "another part of the code",
        10: "near misses combined, runs 2 and 3",
        13: "a bolder rewrite",
        16: "an untried idea, unroll the inner loop",
        19: "another part of the code",
    }
    assert "New course: a bolder rewrite." in said
    assert "that they changed in value.txt" in project.prompt(7)
    assert "Each of runs 2 and 3" in project.prompt(12)
    assert "-100\n+98" in project.prompt(12)
    assert "one focused change" not in project.prompt(13)
    assert "Change strategy" not in project.prompt(21)


@pytest.mark.slow
def test_another_hot_spot_is_one_that_the_stall_left_alone(project):
    code = "".join(
        f"def {name}():\n    for _ in range({n}_000_000):\n        pass\n"
        for name, n in [("big", 6), ("small", 3)]
    )
    project.commit({"work.py": code + "big()\nsmall()\n"})
    project.new("--scope", "work.py", "--unit", "s", bench="python3 work.py; sh bench.sh")
    project.start(f"{WORSE}; echo tweak big", 6, "--hours", 1, "--skip-proof")
    assert courses(project) == {7: "another hot spot, small"}
    assert "make `small` (work.py:4, " in project.prompt(7)


@pytest.mark.slow
def test_a_change_deep_in_a_hot_spot_counts_as_a_try_of_it(project):
    big = "class Work:\n    def big(self):\n        time.sleep(0.2)\n"
    rest = "        x = 1\n" * 4 + "        x = 2\n" + "        x = 3\n" * 4
    # The first is the one that is left out when none seems to have been tried.
    dearest = "    def dearest(self):\n        time.sleep(0.6)\n"
    calls = "import time\nWork().dearest()\nWork().big()\n"
    project.commit({"work.py": big + rest + dearest + calls})
    bench = 'test -z "$AUTORESEARCH_PROFILING" || python3 work.py; sh bench.sh'
    project.new("--scope", "work.py", "--unit", "s", bench=bench)
    project.start(f"{WORSE}; perl -pi -e 's/x = 2/x = 4/' work.py", 6, "--hours", 1, "--skip-proof")
    assert courses(project) == {7: "another hot spot, Work.dearest"}


def test_the_agents_own_crashes_do_not_end_it(project):
    agent = by_run(*(f"echo broken{n} > value.txt" for n in range(3)), "exit 7", "echo 90 > value.txt")
    said = project.new().start(agent, 5, "--hours", 1).stderr
    assert project.outcomes() == ["baseline", *["benchmark_failed"] * 3, "agent_failed", "gain"]
    assert "The best code passes" in said


def test_an_agent_that_never_answers_halts_it(project):
    assert "no key" in project.new().start("echo no key >&2; exit 7", "--hours", 1, code=1).stderr
    assert project.stop()["rule"] == "crashes"


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_an_idle_agent_is_called_ever_more_rarely_until_time_is_up(project, workers):
    project.new().start("true", "--hours", 0.004, "--parallel", workers)
    assert project.stop()["rule"] == "time_budget"
    assert 6 <= len(project.outcomes()) - 1 <= 10


@pytest.mark.slow
def test_a_rest_shows_and_a_note_ends_it(project):
    agent = project.script("grep -q 'try 90' && echo 90 > value.txt; true")
    with project.new().spawn("start", "--hours", "1", "--agent-cmd", agent) as loop:
        try:
            wait_until(lambda: len(project.outcomes()) > 8)
            wait_until(lambda: (live := read_live(project.files.live)) and live.phase == "resting")
            [need] = json.loads(project.run("status", "--json").stdout)["attention"]
            assert need == {"kind": "stall", "message": "Stalled: no gain in 8 runs; now a bolder rewrite"}
            project.run("steer", "try 90")
            wait_until(lambda: "gain" in project.outcomes())
        finally:
            loop.terminate()
    assert project.outcomes()[9] == "gain"


@pytest.mark.slow
@pytest.mark.parametrize("is_mended", [True, False])
def test_no_turn_is_spent_while_the_best_code_fails_too(project, tmp_path, is_mended):
    outage = tmp_path / "outage"
    project.new(bench=f"test ! -e {outage} && sh bench.sh")
    agent = project.script(f"{by_run(f'touch {outage}')}; echo $((100 - AUTORESEARCH_RUN)) > value.txt")
    with project.spawn("start", "4", "--hours", "1" if is_mended else "0.004", "--agent-cmd", agent) as loop:
        wait_until(lambda: (live := read_live(project.files.live)) and live.phase == "resting")
        if is_mended:
            outage.unlink()
        assert "The best code fails too" in loop.communicate()[1]
    assert project.outcomes() == ["baseline", *["benchmark_failed"] * 3, *["gain"] * is_mended]
    assert project.stop()["rule"] == ("run_budget" if is_mended else "crashes")


@pytest.mark.slow
@pytest.mark.parametrize("it_passes", [True, False])
def test_a_noisy_moment_is_waited_out(project, tmp_path, it_passes):
    storm = tmp_path / "storm"
    storm.touch()
    bench = f'test -e {storm} && echo "METRIC cost=$((RANDOM + 1))" || sh bench.sh'
    project.new("--noise-floor", "1", bench=bench)  # So low that no run of random values passes by chance.
    hours = "1" if it_passes else "0.002"
    with project.spawn(
        "start", "1", "--hours", hours, "--skip-proof", "--agent-cmd", "echo 90 > value.txt"
    ) as loop:
        if it_passes:
            wait_until(lambda: (live := read_live(project.files.live)) and live.phase == "resting")
            storm.unlink()
        assert "waits for a quieter moment" in loop.communicate()[1]
    assert project.outcomes() == ["baseline", *["gain"] * it_passes]
    assert project.stop()["rule"] == ("run_budget" if it_passes else "noise")


@pytest.mark.slow
def test_side_by_side_gives_way_where_it_does_not_fit(project):
    project.commit({"bench.sh": "echo METRIC cost=$(cat value.txt).$AUTORESEARCH_SEED"})
    said = project.new("--in-place").start("echo 90 > value.txt", 1, "--hours", 1, "--side-by-side").stderr
    assert "Measuring in turn" in said
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.slow
def test_a_night_that_ends_during_a_turn_is_audited(project):
    project.new().start(by_run("echo 90 > value.txt; echo less", "sleep 600"), "--hours", 0.005)
    assert project.stop()["rule"] == "time_budget"
    assert [audit["improvement_pct"] for audit in project.records("audit", project.files.events)] == [10]


def test_a_night_ends_with_its_audit_once_every_course_is_declined(project):
    project.new().start(by_run("echo 90 > value.txt") + "; echo '**NOTHING LEFT:** all tried'", "--hours", 1)
    assert list(courses(project).values()) == [
        "another part of the code",
        "a bolder rewrite",
        "ideas not yet tried",
    ]
    assert project.outcomes() == ["baseline", "gain", *["empty"] * 4]
    assert project.stop()["rule"] == "exhausted"
    assert "on any of 4 courses: all tried" in project.status()["stop_reason"]
    assert project.records("audit", project.files.events)


def test_outside_a_night_an_agent_with_nothing_left_ends_the_loop(project):
    project.new().start(by_run("cat", "echo NOTHING LEFT: it is optimal"), 5)
    assert (project.outcomes(), project.stop()["rule"]) == (["baseline", "empty", "empty"], "exhausted")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("direction", "values", "target"), [("lower", (90, -5, -9), "-5e0"), ("higher", (110, 130, 150), 120)]
)
def test_a_target_ends_the_loop_and_the_next_start(project, direction, values, target):
    project.new("--direction", direction).start(setting(*values), "--hours", 1, "--target", target)
    assert (project.best(), project.stop()["rule"]) == (str(values[1]), "target")
    assert project.records("audit", project.files.events)
    project.start(setting(*values), "--target", target)
    assert (len(project.outcomes()), project.stop()["rule"]) == (3, "target")


@pytest.mark.slow
def test_new_saves_the_options_of_start(project):
    project.new("--repairs", "2", "--max-discards", "3", "--target", "95", "--plateau", "0").start(
        setting(90, 80)
    )
    settings = load_settings(project.files)
    assert (settings.repairs, settings.max_discards, settings.plateau) == (2, 3, 0)
    assert (project.best(), project.stop()["rule"]) == ("90", "target")
