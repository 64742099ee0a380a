import json
import shlex
import threading
from contextlib import contextmanager

import psutil
import pytest

from autoresearch_tui.agents.base import CutShort, Proposal, RateLimited, Usage
from autoresearch_tui.agents.trouble import OUT_OF_MONEY
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control, optimise
from autoresearch_tui.loop.record.undo import request_undo
from tests.project import PROGRAM, by_run, setting, wait_until

BETTER = "echo $((100 - AUTORESEARCH_RUN)) > value.txt"


@contextmanager
def running(project, agent, runs=5, **settings):
    overrides = {"agent_cmd": project.script(agent), **settings}
    loop, stops = (
        optimise.Optimise.prepare(project.files, optimise.Options(runs=runs, overrides=overrides)),
        [],
    )
    thread = threading.Thread(target=lambda: stops.append(loop.run()))
    thread.start()
    try:
        yield loop, stops
        wait_until(lambda: not thread.is_alive(), "the loop to end")
    finally:
        loop.interrupt()
        thread.join()


def reach(project, run, phase):
    return wait_until(
        lambda: (live := read_live(project.files.live)) and (live.run, live.phase) == (run, phase) and live
    )


def gate(path):
    return f"until test -e {path}; do sleep 0.02; done"


def test_skipping_and_a_new_budget(project):
    agent = by_run("echo 1 > value.txt; echo thinking; sleep 300", "echo 90 > value.txt")
    with running(project.new(), agent):
        wait_until(
            lambda: (
                project.files.live_output.exists()
                and "agent\tthinking" in project.files.live_output.read_text()
            )
        )
        reach(project, 2, "proposing")
        control.set_budget(project.files, max_runs=2)
        control.skip(project.files)
    assert (project.outcomes(), project.stop()["rule"]) == (["baseline", "skipped", "gain"], "run_budget")
    assert project.git("show", "refs/autoresearch/less-cost/2:value.txt") == "1"


def test_asking_before_each_keep(project):
    with running(project.new(), setting(80, 90), runs=2, ask_before_keep=True):
        assert "set 80" in reach(project, 2, "asking").detail
        control.answer(project.files, keep=False)
        reach(project, 3, "asking")
        control.answer(project.files, keep=True)
    assert (project.outcomes(), project.best()) == (["baseline", "declined", "gain"], "90")


@pytest.mark.slow
def test_undo_is_logged_and_the_loop_goes_on_from_the_earlier_best(project, tmp_path):
    agent = by_run(
        "echo 90 > value.txt",
        "echo 50 > value.txt",
        f"{gate(tmp_path / 'go')}; echo 60 > value.txt",
        "echo 80 > value.txt",
    )
    with running(project.new(), agent, runs=4):
        reach(project, 4, "proposing")
        assert "run 2 is the best again" in request_undo(project.files, None)
        (tmp_path / "go").touch()
    assert project.outcomes() == ["baseline", "gain", "gain", "undone", "conflict", "gain"]
    assert project.git(
        "log", "--format=%(trailers:key=Autoresearch-Run,valueonly)", "autoresearch/less-cost"
    ).split() == ["5", "2"]


def test_undo_without_a_loop_moves_a_checked_out_branch_back(project):
    project.new().start(setting(90, 80), 2)
    project.git("switch", "-q", "autoresearch/less-cost")
    assert "run 3" in project.run("undo", "2", code=1).stderr
    project.run("undo")
    kept, undone = project.records("decision")[-2:]
    assert undone["improvement_pct"] == kept["improvement_pct"]
    assert (project.status()["best"], (project.folder / "value.txt").read_text()) == (90, "90\n")
    assert project.git("status", "--porcelain") == ""
    project.run("undo")
    assert "no keep" in project.run("undo", code=1).stderr
    assert project.git("show", "refs/autoresearch/less-cost/3:value.txt") == "80"


@pytest.mark.slow
def test_a_handover_loses_no_experiment_and_keeps_the_budget(project, tmp_path):
    with running(project.new(), f"{gate(tmp_path / 'go')}; {BETTER}", runs=3) as (loop, stops):
        reach(project, 2, "proposing")
        loop.is_handing_over = True
        (tmp_path / "go").touch()
    live = read_live(project.files.live)
    assert (stops[0].rule, live.pid != psutil.Process().pid) == ("handed_over", True)
    wait_until(lambda: not psutil.pid_exists(live.pid), "the detached loop")
    assert (project.outcomes(), project.stop()["rule"]) == (
        ["baseline", "gain", "gain", "gain"],
        "run_budget",
    )
    assert len(project.records("calibration", project.files.events)) == 1


def test_hooks_get_json_and_their_failure_stops_nothing(project, tmp_path):
    seen = tmp_path / "seen"
    with running(
        project.new(), setting(90), runs=1, before_hook=f"cat >> {seen}; false", after_hook=f"cat >> {seen}"
    ):
        pass
    messages = [json.loads(line) for line in seen.read_text().splitlines()]
    assert [(m["event"], m.get("notice"), m["best"]) for m in messages] == [
        ("before", None, 100),
        ("after", "new_best", 90),
        ("stop", None, 90),
    ]


def test_ideas_and_lessons_reach_later_turns(project):
    reply = "echo 'IDEA: cache the index'; echo '- **LESSON**: zero is slow'"
    reply += "; echo '- sort first' >> .autoresearch/autoresearch.ideas.md"
    project.new().run("idea", "batch the writes")
    project.start(f"{BETTER}; {reply}; echo changed", 2)
    for part in ("batch the writes", "cache the index", "sort first", "zero is slow"):
        assert project.prompt(3).count(part) == 1


def test_keys_never_reach_a_file(project, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "dummy-value-123")
    leak = "echo using $SOME_API_KEY"
    project.new(bench=f"{leak}; sh bench.sh")
    project.start(by_run(f"{BETTER}; {leak}", f"{leak}; exit 1", "echo oops > value.txt"), 3)
    written = [
        path
        for folder in (project.files.folder, project.files.summaries)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    texts = [project.git("log", "--all"), *(path.read_text() for path in written)]
    assert not any("dummy-value-123" in text for text in texts)
    assert "using [redacted]" in project.files.log.read_text()


def test_the_context_stays_bounded(project):
    project.new().start("true", 0)
    records = [
        {"type": kind, "run": run, "timestamp": "t", **fields}
        for run in range(2, 3000)
        for kind, fields in (
            (
                "result",
                {"metric": "cost", "value": 200, "description": f"{run} " * 200, "error": "boom\n" * 400},
            ),
            ("decision", {"action": "discard", "reason": "why " * 200}),
        )
    ]
    with project.files.log.open("a") as log:
        log.writelines(json.dumps(record) + "\n" for record in records)
    project.files.ideas.write_text("- an idea\n" * 50_000)
    assert 5_000 < len(project.run("context").stdout) < 25_000


class ScriptedModel:
    """Stands in for a model that is rate limited once, and costs 40 cents a turn."""

    name, reports_cost, turns = "scripted", True, 0

    def propose(self, task):
        self.turns += 1
        (task.folder / "value.txt").write_text(f"{100 - self.turns}\n")
        if self.turns == 1:
            raise RateLimited("Rate limited.", seconds=0.1)
        return Proposal("less", usage=Usage(0.4, 1000, 50))


@pytest.mark.slow
def test_a_rate_limit_is_no_experiment_and_the_cost_cap_stops_cleanly(project, monkeypatch):
    monkeypatch.setattr(optimise, "choose_agent", lambda settings: ScriptedModel())
    assert "Waiting" in project.new().run("start", "--max-cost", "0.7").stderr
    assert (project.outcomes(), project.stop()["rule"]) == (["baseline", "gain", "gain"], "cost_budget")
    assert project.records("result")[-1]["tokens"] == {"input": 1000, "output": 50}


def test_a_turn_that_the_cost_cap_cuts_short_is_no_crash(project, monkeypatch):
    class Spendthrift(ScriptedModel):
        def propose(self, task):
            raise OUT_OF_MONEY.error("The model", "", "", Usage(10.2))

    monkeypatch.setattr(optimise, "choose_agent", lambda settings: Spendthrift())
    assert "$9.97," in project.new().run("start", "--max-cost", "9.97456").stderr
    result = project.records("result")[-1]
    assert (project.outcomes()[-1], result["cost_usd"]) == ("out_of_money", 10.2)
    assert result["status"] != "crash"
    assert project.stop()["reason"] == "Cost budget: $10.20 spent of $9.97."


@pytest.mark.parametrize("command", [["start"], ["security", "1"], ["autoreason", "other.txt", "--yes"]])
def test_a_cost_cap_that_cannot_hold_is_refused_before_any_call(project, tmp_path, command):
    agent = ("--agent-cmd", f"touch {tmp_path}/called")
    said = project.new().run(*command, *agent, "--max-cost", "1", code=1).stderr
    assert "reports no cost" in said
    assert not (tmp_path / "called").exists()


def test_a_cost_cap_is_refused_to_a_running_loop_too(project):
    ask = f"cd {project.folder}; {shlex.join(PROGRAM)} budget --max-cost 5 2> {project.root.parent}/said"
    project.new().start(f"unset AUTORESEARCH_RUN; ({ask}); true", 1)
    assert "reports no cost" in (project.root.parent / "said").read_text()


@pytest.mark.parametrize(
    ("turns", "taken"),
    [
        ([Usage(None, 9, 9)], 1),
        ([Usage(0, 9, 9)], 1),  # A model that is in no price list.
        pytest.param(
            [Usage(0.1), CutShort("Late."), Usage(0.1), CutShort("Late.")], 5, marks=pytest.mark.slow
        ),
    ],
)
def test_a_night_halts_once_its_cost_turns_out_unknown(project, monkeypatch, turns, taken):
    class Silent(ScriptedModel):
        def propose(self, task):
            (task.folder / "value.txt").write_text(f"{100 - task.run}\n")
            if isinstance(turn := turns[min(task.run - 2, len(turns) - 1)], CutShort):
                raise turn
            return Proposal("less", usage=turn)

    monkeypatch.setattr(optimise, "choose_agent", lambda settings: Silent())
    project.new().run("start", "6", "--hours", "1", "--max-cost", "5", code=1)
    assert (len(project.outcomes()) - 1, project.stop()["rule"]) == (taken, "cost_budget")


@pytest.mark.parametrize("request_", [control.skip, lambda files: control.answer(files, True)])
def test_requests_need_a_running_loop(project, request_):
    with pytest.raises(UserError, match="No loop"):
        request_(project.new().files)
