import re
import signal

import pytest

from tests.project import Project, by_run, wait_until
from tests.workflows.finalizing import (
    SUM,
    assert_merging_gives_the_final_tree,
    finalize,
    optimised,
    refs,
    review_branches,
)


def gains(result, key="alone"):
    return [group[key] and round(group[key]["improvement_pct"], 2) for group in result["groups"]]


@pytest.mark.slow
def test_keeps_become_measured_branches_that_share_no_files_and_add_up(tmp_path):
    project = optimised(
        Project(tmp_path / "monorepo", "packages/my app"),
        "echo 60 > src/a; echo '--shrink a'",
        "rm src/b; echo drop b",
        "mv src/a 'src/ä \"x\"'; echo 96 > src/c; echo rename a",
        "rm src/d; mkdir src/d; echo 80 > src/d/part; echo split d",
        "echo 1 > src/c; echo regretted",
        options=("--check", "test -f src/c"),
    )
    project.run("undo")
    project.write({"other.txt": "unsaved\n", "notes.txt": "mine\n"})
    view, before = project.users_view(), refs(project)

    assert "3 branches" in project.run("finalize", "--dry-run").stdout
    assert refs(project) == before
    result = finalize(project)

    assert [group["runs"] for group in result["groups"]] == [[2, 4], [3], [5]]
    assert gains(result) == [11, 25, 5]
    assert result["branches"] == review_branches(project)
    changes = [
        project.git("diff", "--relative", "--no-renames", "--name-only", "-z", "main", branch).split("\0")[
            :-1
        ]
        for branch in result["branches"]
    ]
    assert changes == [["src/a", "src/c", 'src/ä "x"'], ["src/b"], ["src/d", "src/d/part"]]
    first = result["branches"][0]
    assert [project.git("rev-list", "--count", f"main..{name}") for name in result["branches"]] == [
        "2",
        "1",
        "1",
    ]
    assert project.git("rev-parse", f"{first}~2") == result["base"]
    assert (
        project.git("show", "--relative", "--name-only", "--format=%s", f"{first}^") == "--shrink a\n\nsrc/a"
    )
    assert "A gain of +10.0% in cost when this change" in project.git("log", "-1", f"{first}^")
    message = project.git("log", "-1", "--format=%B", first)
    assert message.startswith("rename a\n\nA gain of +1.5% in cost")
    assert message.partition("\nAnswers were not compared, since the metric is no time")[0].endswith(
        "The whole branch (--shrink a; rename a):\n"
        "Gain alone: +11.0%.\nIn 2 fresh pairs, cost went from 400 to 356.\nThe check passes."
    )
    assert first == "autoresearch-review/less-cost/1-src"
    assert project.users_view() == view
    assert before < refs(project)
    assert "Proved" in (project.folder / result["summary"]).read_text()
    assert_merging_gives_the_final_tree(project, result["branches"])
    project.run("validate")


@pytest.mark.slow
def test_later_reports_name_the_branches_and_say_when_they_are_outdated(project):
    optimised(project, "echo 90 > src/a; echo 0 > src/x; echo one", "echo 80 > src/a; rm src/x; echo two")
    assert "Branches for review" not in project.run("export").stdout
    (name,) = finalize(project, "--no-measure")["branches"]
    made = refs(project)
    assert project.git("show", f"{name}^:src/x") == "0"
    assert finalize(project, "--no-measure")["branches"] == [name]
    assert refs(project) == made
    for kind in ("md", "html"):
        report = project.run("export", "--format", kind).stdout
        assert name in report
        assert "keeps have changed" not in report
    project.run("undo")
    assert "keeps have changed" in project.run("export").stdout
    result = finalize(project, "--no-measure", "--archive")
    assert result["branches"][0] in project.run("export", f"{result['archive']}/autoresearch.jsonl").stdout


@pytest.mark.slow
def test_a_group_that_fails_alone_joins_the_one_that_it_needs(project):
    optimised(
        project,
        "echo 90 > src/a; echo helper",
        "echo 90 > src/b; echo unrelated",
        "echo 90 > src/c; echo use the helper",
        options=("--check", "grep -q 100 src/c || grep -q 90 src/a"),
    )
    result = finalize(project)
    assert [group["runs"] for group in result["groups"]] == [[2, 4], [3]]
    assert '"use the helper" cannot stand without "helper"' in result["groups"][0]["remarks"][0]
    assert not re.search(r"(?i)\bruns?\s+\d", project.git("log", f"main..{result['branches'][0]}"))
    assert gains(result) == [5, 2.5]


@pytest.mark.slow
def test_only_a_group_without_gain_alone_or_with_the_rest_is_flagged(project, tmp_path):
    # b pays only once a is changed, and c only while the lucky file is there.
    cost = f"a + (a < 100 ? b : 100) + $(test -e {tmp_path}/lucky && cat src/c || echo 100)"
    (tmp_path / "lucky").touch()
    bench = f'a=$(cat src/a) b=$(cat src/b); echo "METRIC cost=$(({cost}))"\n'
    optimised(project, *(f"echo 70 > src/{name}; echo lower {name}" for name in "abc"), bench=bench)
    (tmp_path / "lucky").unlink()
    result = finalize(project)
    assert gains(result) == [10, 0, 0]
    assert gains(result, "with_the_rest") == [None, 11.11, 0]
    assert [group["drop"] for group in result["groups"]] == [False, False, True]
    assert "Flagged for dropping" in project.git("log", "-1", result["branches"][2])
    assert re.findall(r"git merge (.*)", project.run("finalize").stdout) == result["branches"][:2]


@pytest.mark.slow
def test_running_again_moves_only_branches_that_the_user_has_left_alone(project):
    optimised(project, *(f"echo 90 > src/{name}; echo lower {name}" for name in "abc"))
    first, second, third = finalize(project, "--no-measure")["branches"]
    made = refs(project)
    assert finalize(project, "--no-measure")["branches"] == [first, second, third]
    assert refs(project) == made

    project.git("switch", "-q", first)
    project.commit({"src/a": "89\n"})
    mine = project.git("rev-parse", "HEAD")
    project.git("switch", "-q", "main")
    project.run("undo")
    result = finalize(project, "--no-measure")
    assert result["branches"] == [first.replace("review/", "review-2/"), second]
    assert set(review_branches(project)) == {first, *result["branches"]}
    assert project.git("rev-parse", first) == mine
    assert project.git("show", "refs/autoresearch/less-cost/4:src/c") == "90"


def test_a_checkout_on_the_sessions_branch_stays_as_it_is(project):
    project.new()
    project.write({"value.txt": "90\n"})
    project.run("experiment", "-m", "lower it")
    project.write({"value.txt": "85\n"})
    view = project.users_view()
    assert "switch from the session's branch" in project.run("finalize", "--archive").stdout
    assert project.users_view() == view
    assert project.git("branch", "--show-current") == "autoresearch/less-cost"
    assert project.git("show", f"{review_branches(project)[0]}:value.txt") == "90"


@pytest.mark.slow
def test_commits_from_outside_the_loop_get_a_branch_that_is_never_flagged(project):
    optimised(project, "echo 90 > src/a; echo lower a")
    project.git("switch", "-q", "autoresearch/less-cost")
    project.commit({"other.txt": "by hand\n"})
    project.git("switch", "-q", "main")
    assert "commits that the log does not know" in project.run("finalize", "--dry-run").stdout
    project.start("true", 0, "--skip-proof")
    result = finalize(project)
    assert [(group["files"], group["drop"]) for group in result["groups"]] == [
        (["src/a"], False),
        (["other.txt"], False),
    ]
    assert_merging_gives_the_final_tree(project, result["branches"])


@pytest.mark.slow
def test_a_gain_from_commits_outside_the_loop_is_not_vouched_for(project):
    optimised(project, "echo 90 > src/a; echo lower a")
    project.git("switch", "-q", "autoresearch/less-cost")
    project.commit({"src/b": "50\n"})
    project.git("switch", "-q", "main")
    project.start("true", 0, "--skip-proof")
    kept, outside = (" ".join(group["remarks"]) for group in finalize(project)["groups"])
    assert ("change the benchmark" in kept, "change the benchmark" in outside) == (False, True)


@pytest.mark.slow
def test_a_failing_check_an_interruption_or_a_live_loop_leaves_no_branch(project, tmp_path):
    fail, hang, hanging = (tmp_path / name for name in ("fail", "hang", "hanging"))
    bench = f"if test -e {hang}; then touch {hanging}; sleep 100; fi\n{SUM}"
    optimised(project, "echo 90 > src/a; echo lower a", bench=bench, options=("--check", f"test ! -e {fail}"))
    view, before = project.users_view(), refs(project)

    fail.touch()
    assert "--no-measure" in project.run("finalize", "--archive", code=1).stderr
    fail.unlink()

    hang.touch()
    for command, said in (("finalize --archive", "Interrupted"), ("start 1 --agent-cmd true", "Stopped")):
        hanging.unlink(missing_ok=True)
        process = project.spawn(*command.split())
        try:
            wait_until(hanging.exists)
            assert "already running" in project.run("finalize", "--archive", code=1).stderr
        finally:
            process.send_signal(signal.SIGINT)
            assert said in process.communicate()[1]
    hang.unlink()

    assert (project.users_view(), refs(project)) == (view, before)
    assert len(finalize(project)["branches"]) == 1


@pytest.mark.slow
def test_an_in_place_session_is_measured_in_the_checkout_and_put_back(project):
    project.new(bench=f"cd {project.folder} && sh bench.sh")
    project.start(by_run("echo 90 > value.txt; echo lower it"), 1, "--in-place")
    view = project.users_view()
    assert "`finalize --in-place`" in finalize(project, "--no-in-place")["notices"][0]
    assert gains(finalize(project)) == [10]
    assert project.users_view() == view


def test_without_a_session_or_a_keep_there_are_no_branches(project):
    assert "There is no session" in project.run("finalize", code=1).stderr
    assert finalize(project.new())["branches"] == []
