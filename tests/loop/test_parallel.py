import pytest

from autoresearch_tui.loop import control
from tests.loop.test_steering import gate, running
from tests.project import by_run, wait_until

SUM = "echo \"METRIC cost=$(cat parts/* | awk '{ total += $1 } END { print total }')\""


@pytest.fixture
def parts(project):
    """Its metric is the sum of several files, so that changes to different ones combine."""
    project.commit({f"parts/{number}": "100\n" for number in range(2, 10)})
    return project


def all_at_once(folder, agents):
    """Shell text that returns only when this many agents are running it."""
    arrived = f"test $(ls {folder}/at-* | wc -l) -ge {agents}"
    return f"touch {folder}/at-$AUTORESEARCH_RUN; until {arrived}; do sleep 0.02; done"


def decided(project):
    return {
        decision["run"]: decision["outcome"]
        for decision in project.records("decision")
        if "outcome" in decision
    }


@pytest.mark.slow
@pytest.mark.parametrize("overlap", [False, True])
def test_gains_from_an_older_best_are_replayed_into_one_line(parts, tmp_path, overlap):
    busy = tmp_path / "busy"
    bench = SUM if overlap else f"mkdir {busy} && sleep 0.01 && rmdir {busy} && {SUM}"
    agent = f"{all_at_once(tmp_path, 4)}; echo 90 > parts/$AUTORESEARCH_RUN; echo part $AUTORESEARCH_RUN"
    before = parts.users_view()
    with running(
        parts.new(bench=bench, scope="parts/"), agent, runs=6, parallel=4, measure_in_parallel=overlap
    ):
        pass
    assert sorted(decided(parts).items()) == [(1, "baseline"), *((run, "gain") for run in range(2, 8))]
    assert [result["value"] for result in parts.records("result")] == list(range(800, 730, -10))
    assert parts.git("rev-list", "--reverse", "main..autoresearch/less-cost").split() == [
        result["commit"] for result in parts.records("result")[1:]
    ]
    assert "- part " in parts.prompt(6).partition("# Other workers")[2]
    assert (parts.status()["problems"], parts.users_view()) == ([], before)


@pytest.mark.slow
@pytest.mark.parametrize("overlap", [False, True])
def test_two_gains_that_cancel_out_are_never_both_kept(parts, tmp_path, overlap):
    bench = 'echo "METRIC cost=$((100 - 10 * ($(cat parts/* | grep -cx 1) % 2) + $(cat parts/* | wc -l)))"'
    agent = f"{all_at_once(tmp_path, 2)}; echo 1 > parts/$AUTORESEARCH_RUN"
    parts.new(bench=bench, scope="parts/")
    with running(parts, agent, runs=2, parallel=2, measure_in_parallel=overlap):
        pass
    assert parts.outcomes() == ["baseline", "gain", "worse"]


def test_a_conflict_goes_back_to_the_backlog(project, tmp_path):
    agent = f"{all_at_once(tmp_path, 2)}; echo $((90 - AUTORESEARCH_RUN)) > value.txt; echo lower it"
    project.new().start(agent, 2, "--parallel", 2)
    assert project.outcomes() == ["baseline", "gain", "conflict"]
    assert "lower it" in project.files.ideas.read_text()


def test_a_halt_in_one_worker_ends_the_others_and_saves_their_work(project, tmp_path):
    agent = by_run(
        f"echo 90 > value.txt; {all_at_once(tmp_path, 2)}; sleep 300",
        f"{all_at_once(tmp_path, 2)}; touch .env",
    )
    project.new().start(agent, 5, "--parallel", 2, code=1)
    assert (decided(project), project.stop()["rule"]) == ({1: "baseline", 3: "protected"}, "protected")
    assert [project.git("show", f"{ref}:value.txt") for ref in project.unverified()] == ["90"]


def test_a_pause_lets_every_worker_finish_and_starts_no_other(parts, tmp_path):
    agent = f"{gate(tmp_path / 'go')}; echo 90 > parts/$AUTORESEARCH_RUN"
    with running(parts.new(bench=SUM, scope="parts/"), agent, runs=4, parallel=3) as (loop, _):
        wait_until(lambda: [worker.phase for worker in loop.status.live.workers] == ["proposing"] * 3)
        control.pause(parts.files)
        (tmp_path / "go").touch()
        wait_until(lambda: loop.status.live.phase == "paused")
        assert sorted(decided(parts)) == [1, 2, 3, 4]
        control.resume(parts.files)
    assert parts.status()["best"] == 760


@pytest.mark.slow
def test_a_kill_loses_no_workers_work(parts, tmp_path):
    agent = parts.script(
        f"echo 90 > parts/$AUTORESEARCH_RUN; touch {tmp_path}/at-$AUTORESEARCH_RUN; sleep 300"
    )
    with parts.new(bench=SUM, scope="parts/").spawn("start", "--parallel", "3", "--agent-cmd", agent) as loop:
        wait_until(lambda: len(list(tmp_path.glob("at-*"))) == 3)
        loop.kill()
    assert "left by an earlier loop" in parts.start("true", 0).stderr
    assert len(parts.unverified()) == 3


def test_workers_of_the_tuner_try_different_things(project):
    knobs = "".join(f"{name}=10  # tune: 10, 5\n" for name in "ABC")
    project.commit({"knobs.sh": knobs})
    project.new(bench=". ./knobs.sh && echo METRIC cost=$((A + B + C))", scope="knobs.sh")
    project.run("start", "20", "--parallel", "3")
    assert (project.status()["best"], project.stop()["rule"]) == (15, "exhausted")
    assert "repeat" not in project.outcomes()


def test_in_place_has_no_room_for_workers(project):
    assert "--parallel" in project.new().start("true", "--parallel", 2, "--in-place", code=1).stderr
