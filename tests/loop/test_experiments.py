import json
import sys

import pytest

from tests.project import by_run, setting


@pytest.mark.slow
def test_a_session_keeps_gains_and_leaves_the_user_alone(project):
    project.new("--check", "test $(cat value.txt) != 1")
    before = project.users_view()
    done = project.start(setting(90, 95, 1, "oops", 80))
    status = project.status()
    assert [(run["status"], run["value"]) for run in status["history"]] == [
        ("baseline", 100),
        ("keep", 90),
        ("discard", 95),
        ("discard", None),
        ("crash", None),
        ("keep", 80),
    ]
    assert (status["best"], status["state"], status["problems"]) == (80, "stopped", [])
    assert status["audit"]["improvement_pct"] == 20
    assert project.best() == "80"
    assert project.git("log", "--format=%s", "main..autoresearch/less-cost").split("\n") == [
        "experiment: set 80",
        "experiment: set 90",
    ]
    assert project.users_view() == before
    assert "[██████████] 5/5" in done.stderr
    assert project.run("validate").stdout.startswith("OK")
    _, kept, worse, broken, *_ = project.records("result")
    assert [[name for name in run["phases"] if name != "profile"] for run in (kept, worse, broken)] == [
        ["agent", "check", "measuring", "gates"],
        ["agent", "check", "measuring"],
        ["agent", "check"],
    ]
    assert 0 < sum(kept["phases"].values()) <= kept["seconds"] + 0.01


@pytest.mark.slow
def test_every_attempt_stays_reachable_with_its_verdict(project):
    project.new().start(setting(90, 95), 2)
    shown = project.git("log", "-1", "-p", "refs/autoresearch/less-cost/3")
    for part in ("+95", "Autoresearch-Metric: cost=95", "Autoresearch-Verdict: discard (worse)", "-Time: 20"):
        assert part in shown
    assert project.records("result")[2]["commit"] in shown


def test_every_file_of_a_session_is_written(project):
    project.new().start(setting(90), 1)
    files = project.files
    assert json.loads(files.snapshot.read_text())["best"] == 90
    for path in (files.dashboard, files.results, files.worklog, *files.summaries.glob("summary-*.md")):
        assert "set 90" in path.read_text()
    assert len(list(files.summaries.iterdir())) == 1
    assert "METRIC cost=90" in (files.runs / "2" / "benchmark-candidate.log").read_text()
    assert files.ideas.exists()
    assert not files.live.exists()


def test_an_unmeasured_run_holds_the_best_as_a_marked_placeholder(project):
    project.new().start(setting(90, "oops"), 2)
    crash = project.records("result")[-1]
    assert (crash["status"], crash["value"], crash["measured"]) == ("crash", 90, False)
    assert "bash .autoresearch/autoresearch.sh" in crash["error"]


@pytest.mark.slow
def test_a_second_start_goes_on_from_the_best_while_the_user_works(project):
    agent = setting(90, 80)
    project.new().start(agent, 1)
    project.write({"value.txt": "5\n"})
    project.start(agent, 1)
    assert project.outcomes() == ["baseline", "gain", "gain"]
    assert (project.best(), (project.folder / "value.txt").read_text()) == ("80", "5\n")


def test_higher_can_be_better_through_zero(project):
    project.commit({"value.txt": "-5\n"})
    project.new("--direction", "higher").start(setting(0, -1, 3), 3)
    assert project.outcomes() == ["baseline", "gain", "worse", "gain"]


def test_empty_diffs_and_trees_found_worse_are_not_measured(project):
    counter = project.root.parent / "runs"
    project.new(bench=f"cat value.txt >> {counter}; sh bench.sh").start(setting(120, 100, 120), 3)
    assert project.outcomes() == ["baseline", "worse", "empty", "repeat"]
    assert counter.read_text().count("120") == 1


@pytest.mark.slow
def test_a_quick_edit_of_the_same_length_is_not_served_from_bytecode(project):
    project.commit({"model.py": "COST = 50\n"})
    bench = f"env -u PYTHONDONTWRITEBYTECODE {sys.executable} -S -c 'import model; print(f\"METRIC c={{model.COST}}\")'"
    values = (51, 52, 53, 49, 54, 48)
    project.new(bench=bench, scope="model.py").start(
        by_run(*(f"echo COST = {v} > model.py" for v in values)), 6
    )
    assert [result["value"] for result in project.records("result")] == [50, *values]


@pytest.mark.slow
def test_both_sides_are_measured_at_one_path(project):
    paths = project.root.parent / "paths"
    project.new(bench=f"pwd -P >> {paths}; sh bench.sh").start(setting(90), 1)
    assert len(set(paths.read_text().split())) == 1


def test_what_the_agent_leaves_beside_its_commit_is_not_measured(project):
    project.commit({".gitignore": "bonus\n"})
    project.new(bench="if test -e bonus; then echo METRIC cost=1; else sh bench.sh; fi")
    project.start("touch bonus; echo 101 > value.txt", 1)
    assert project.records("result")[-1]["value"] == 101


def test_a_keep_needs_its_commit_to_be_what_was_measured(project):
    project.new(bench="if grep -q 99 value.txt; then echo 1 > value.txt; fi; sh bench.sh").start(
        setting(99, 98), 2
    )
    assert project.outcomes() == ["baseline", "altered", "gain"]
    assert project.best() == "98"


@pytest.mark.slow
def test_a_changed_benchmark_opens_a_new_segment(project):
    agent = setting(90, "-", 80)
    project.new().start(agent, 1)
    project.files.benchmark.write_text('echo "METRIC cost=$(($(cat value.txt) * 2))"\n')
    assert "benchmark has changed" in project.start(agent, 1).stderr
    status = project.status()
    assert (status["segments"], status["baseline"], status["best"]) == (2, 180, 160)


def test_descriptions_stay_text(project):
    project.new().start("echo 90 > value.txt; printf '%s\\033[31m\\n' '--amend $(touch x) `y` [/z]'", 1)
    assert project.git("log", "-1", "--format=%s", "autoresearch/less-cost") == (
        "experiment: --amend $(touch x) `y` [/z]"
    )


def test_the_agent_gets_history_errors_and_each_note_once(project):
    project.new()
    project.run("steer", "look at the parser")
    seen = project.root.parent / "seen"
    project.start(f"cat > {seen}; {setting(90, 'oops', 95)}", 3)
    assert "look at the parser" in project.prompt(2)
    assert seen.read_text() == project.prompt(4)
    assert "look at the parser" not in project.prompt(4)
    for part in ("best so far 90", "Run 3, crash: set oops", "$ bash", "1 experiment", "value.txt"):
        assert part in project.prompt(4)


def test_the_tuner_is_the_default_agent_and_stops_when_done(project):
    project.commit({"knobs.sh": "COST=100  # tune: 100, 50, 70\n"})
    project.new(bench=". ./knobs.sh && echo METRIC cost=$COST", scope="knobs.sh").run("start", "20")
    assert project.best("knobs.sh").startswith("COST=50 ")
    assert project.stop()["rule"] == "exhausted"
