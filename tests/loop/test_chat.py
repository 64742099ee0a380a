"""`experiment`: an agent edits the user's checkout and asks for a verdict."""

import json

import pytest

from autoresearch_tui.hosts.tool_calls import judge
from tests.project import setting, wait_until


def experiment(project, value, code=0):
    project.write({"value.txt": f"{value}\n"})
    return json.loads(project.run("experiment", "-m", f"set {value}", "--json", code=code).stdout)


def held(project):
    return (project.folder / "value.txt").read_text().strip()


def add_setting(project, line):
    with project.files.settings.open("a") as settings:
        settings.write(f"{line}\n")


@pytest.mark.parametrize("options", [(), ("--in-place",)])
def test_a_keep_lands_on_the_branch_and_a_discard_goes_back(project, options):
    project.new("--scope", "*.value", *options).write({"notes.txt": "mine\n"})
    kept = experiment(project, 90)
    assert (kept["run"], kept["action"], kept["left_alone"]) == (2, "keep", ["notes.txt"])
    project.write({"extra.value": "new\n"})
    assert (experiment(project, 95)["action"], held(project), project.best()) == ("discard", "90", "90")
    assert project.git("branch", "--show-current") == "autoresearch/less-cost"
    assert project.git("status", "--porcelain") == "?? notes.txt"
    assert project.git("show", "refs/autoresearch/less-cost/3:extra.value") == "new"
    assert (project.status()["state"], project.git("show", "main:value.txt")) == ("idle", "100")


def test_a_conflict_from_switching_to_the_branch_is_not_kept(project):
    project.new(scope="*.txt").start("echo 90 > value.txt; echo theirs > other.txt", 1)
    project.write({"other.txt": "edited\n"})
    project.git("switch", "--merge", "autoresearch/less-cost")
    project.write({"value.txt": "80\n"})
    assert "unresolved in other.txt." in project.run("experiment", "-m", "set 80", code=1).stderr
    project.write({"other.txt": "both\n"})
    project.git("add", "other.txt")
    assert (experiment(project, 80)["action"], project.best("other.txt")) == ("keep", "both")


def test_changes_outside_the_scope_are_never_measured_staged_or_reverted(project):
    project.new().write({"bench.sh": "echo METRIC cost=1\n", "other.txt": "staged\n"})
    project.git("add", "other.txt")
    before = project.git("status", "--porcelain")
    assert [experiment(project, value)["value"] for value in (90, 95)] == [90, 95]
    assert project.git("status", "--porcelain") == before
    assert project.git("diff", "--name-only", "main", "HEAD") == "value.txt"


def test_a_call_without_a_change_takes_the_baseline_and_later_calls_reuse_its_calibration(project, tmp_path):
    counter = tmp_path / "runs"
    project.new(bench=f"echo >> {counter}; sh bench.sh")
    assert experiment(project, 100)["action"] == "baseline"
    counter.unlink()
    assert experiment(project, 110)["outcome"] == "worse"
    assert counter.read_text() == "\n"


@pytest.mark.slow
def test_a_noisy_referee_is_remembered_too(project):
    project.new(bench='echo "METRIC cost=$(($(cat value.txt) * 10 + RANDOM % 20))"')
    assert [experiment(project, value)["action"] for value in (80, 90, 60)] == ["keep", "discard", "keep"]
    assert len(project.records("calibration", project.files.events)) == 1


def test_a_change_that_the_agent_committed_is_judged_all_the_same(project):
    experiment(project.new(), 90)
    project.commit({"value.txt": "95\n"})
    assert (experiment(project, 95)["action"], project.best(), project.status()["segments"]) == (
        "discard",
        "90",
        1,
    )


def test_a_checkout_without_the_best_is_refused_with_a_cure(project):
    project.new().start(setting(90), 1)
    project.write({"value.txt": "80\n"})
    assert "git switch" in project.run("experiment", "-m", "x", code=1).stderr
    assert (held(project), project.git("branch", "--show-current")) == ("80", "main")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("benchmark", "sh bench.sh", "echo METRIC cost=1"), ("contract", "`value.txt`", "`.`")],
)
def test_the_agent_cannot_move_its_goalposts(project, name, old, new):
    experiment(project.new(), 90)
    path = getattr(project.files, name)
    path.write_text(path.read_text().replace(old, new))
    assert "sealed" in project.run("experiment", "-m", "x", code=1).stderr


def test_while_paused_the_change_is_left_alone_and_the_agent_waits(project):
    project.new().run("steer", "try less")
    assert "try less" in project.run("context").stdout
    project.run("pause")
    assert (experiment(project, 90, code=1)["action"], held(project)) == ("wait", "90")
    assert "wait" in project.run("context").stdout
    project.run("resume")
    assert experiment(project, 90)["notes"] == ["try less"]


@pytest.mark.slow
def test_only_limits_that_are_set_apply(project):
    project.new()
    assert [experiment(project, value)["action"] for value in range(101, 107)] == ["discard"] * 6
    add_setting(project, "max_discards = 6")
    stopped = experiment(project, 90, code=1)
    assert (stopped["action"], "6 discards in a row" in stopped["reason"], held(project)) == (
        "stop",
        True,
        "90",
    )
    project.start("true", 0)
    assert experiment(project, 90)["action"] == "keep"


@pytest.mark.parametrize(("value", "action", "best"), [(120, "discard", "100"), (90, "keep", "90")])
@pytest.mark.parametrize(("during", "then"), [("baseline", "true"), ("run", "git add value.txt")])
def test_an_edit_made_meanwhile_is_neither_judged_nor_lost(project, value, action, best, during, then):
    moment = 100 if during == "baseline" else value
    edit = project.script(f"cd {project.folder}; echo 70 > value.txt; {then}")
    project.new(bench=f"grep -q {moment} value.txt && {edit}; sh bench.sh")
    answer = experiment(project, value)
    assert (answer["action"], answer["value"], held(project), project.best()) == (action, value, "70", best)
    assert ("not put back: value.txt" in answer["reason"]) == (action == "discard")


def test_what_the_benchmark_also_writes_is_no_part_of_the_first_change(project):
    project.new("--scope", "*.out", bench="echo 1 > last.out; sh bench.sh").write({"last.out": "mine\n"})
    assert experiment(project, 90)["action"] == "keep"
    assert project.git("diff", "--name-only", "main", "HEAD") == "value.txt"


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--in-place",)])
def test_the_guard_holds_edits_in_scope_back_until_the_verdict(project, tmp_path, options):
    started, go = tmp_path / "started", tmp_path / "go"
    project.new(*options, bench=f"touch {started}; until [ -e {go} ]; do sleep 0.05; done; sh bench.sh")
    project.write({"value.txt": "90\n"})

    def why(name):
        call = {"cwd": str(project.folder), "tool_name": "Edit", "tool_input": {"file_path": name}}
        return judge(json.dumps(call).encode())

    with project.spawn("experiment", "-m", "less") as running:
        wait_until(started.exists)
        meanwhile = [why(name) for name in ("value.txt", "notes.txt", ".autoresearch/worklog.md")]
        go.touch()
        running.communicate()
    assert "still measuring" in meanwhile[0]
    assert (meanwhile[1:], why("value.txt"), project.best()) == ([None, None], None, "90")


def test_a_change_survives_a_failed_baseline_in_place(project):
    project.new("--in-place", "--check", "false").write({"value.txt": "90\n"})
    project.run("experiment", "-m", "x", code=1)
    assert held(project) == "90"


def test_an_edit_outside_the_scope_is_no_change_and_its_commit_is_announced_once(project):
    experiment(project.new(), 90)
    project.write({"notes.txt": "mine\n"})
    assert "nothing in scope changed" in project.run("experiment", "-m", "notes").stdout
    project.commit({"notes.txt": "mine\n"})
    assert project.run("experiment", "-m", "notes").stderr.count("becomes a new baseline") == 1
