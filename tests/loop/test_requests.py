"""A request is carried out, or refused to its sender."""

import signal
from contextlib import contextmanager

import pytest

from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import read_live
from tests.project import by_run, setting, wait_until

SUM = 'echo "METRIC cost=$(($(cat a.txt) + $(cat b.txt)))"\n'


@contextmanager
def spawned(project, *args):
    with project.spawn(*args) as job:
        try:
            yield job
            job.communicate(timeout=90)
        finally:
            job.kill()


def reach(project, run, phase):
    wait_until(lambda: (live := read_live(project.files.live)) and (live.run, live.phase) == (run, phase))


def held_by(path):
    return f"touch {path}.reached; until test -e {path}; do sleep 0.02; done"


@pytest.mark.slow
def test_an_undo_during_a_turn_outlasts_a_quit(project):
    agent = project.script(by_run("echo 90 > value.txt", "sleep 300"))
    with spawned(project.new(), "start", "--agent-cmd", agent):
        reach(project, 3, "proposing")
        assert "Run 2 is undone" in project.run("undo").stderr
        project.run("quit")
    assert (project.outcomes(), project.best()) == (["baseline", "gain", "undone"], "100")
    assert project.stop()["rule"] == "quit"


@pytest.mark.slow
@pytest.mark.parametrize("during", ["turn", "measurement"])
def test_a_gain_made_on_an_undone_keep_is_kept_without_it(project, tmp_path, during):
    gate = tmp_path / "gate"
    hold = held_by(gate)
    bench = f"if grep -q 20 b.txt; then {hold}; fi; {SUM}" if during == "measurement" else SUM
    project.commit({"a.txt": "50\n", "b.txt": "50\n", "bench.sh": bench})
    agent = by_run("echo 40 > a.txt", f"{hold if during == 'turn' else 'true'}; echo 20 > b.txt")
    with spawned(project.new(scope="?.txt"), "start", "2", "--agent-cmd", project.script(agent)):
        wait_until(gate.with_suffix(".reached").exists)
        project.run("undo")
        gate.touch()
    assert project.outcomes() == ["baseline", "gain", "undone", "gain"]
    assert (project.best("a.txt"), project.best("b.txt"), project.status()["best"]) == ("50", "20", 70)


@pytest.mark.slow
def test_an_answer_outlasts_a_quit_that_comes_with_it(project):
    agent = project.script(setting(90))
    with spawned(project.new(), "start", "--ask-before-keep", "--agent-cmd", agent) as loop:
        reach(project, 2, "asking")
        loop.send_signal(signal.SIGSTOP)
        inbox.send(project.files.inbox, "answer", run=2, keep=True)
        inbox.send(project.files.inbox, "quit")
        loop.send_signal(signal.SIGCONT)
    assert (project.outcomes(), project.stop()["rule"]) == (["baseline", "gain"], "quit")


@pytest.mark.slow
def test_a_job_refuses_what_it_cannot_do(project, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    project.new(bench=f"{held_by(gate)}; sh bench.sh").start(setting(90), 1)
    for path in (gate, gate.with_suffix(".reached")):
        path.unlink()
    with spawned(project, "audit"):
        wait_until(gate.with_suffix(".reached").exists)
        for request in (["undo"], ["budget", "--runs", "3"]):
            assert "nothing has changed" in project.run(*request, code=1).stderr
        assert "goes on to its end" in project.run("pause").stderr
        gate.touch()
    assert (project.outcomes(), list(project.files.inbox.iterdir())) == (["baseline", "gain"], [])


@pytest.mark.slow
def test_a_request_that_no_loop_takes_is_withdrawn(project, monkeypatch):
    monkeypatch.setattr(inbox, "PATIENCE_SECONDS", 0.1)
    with spawned(project.new(), "start", "--agent-cmd", "sleep 300") as loop:
        reach(project, 2, "proposing")
        loop.send_signal(signal.SIGSTOP)
        assert "nothing has changed" in project.run("skip", code=1).stderr
        loop.send_signal(signal.SIGCONT)
        project.run("quit")
    assert project.outcomes() == ["baseline"]


def test_every_note_reaches_a_prompt_whole(project):
    project.new()
    for number in range(12):
        project.run("steer", f"note {number}.")
    assert "1,000" in project.run("steer", "word " * 300, code=1).stderr
    assert "300" in project.run("idea", "word " * 100, code=1).stderr
    project.start("true", 2)
    assert all(f"note {number}." in project.prompt(2) + project.prompt(3) for number in range(12))
