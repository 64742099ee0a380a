"""From the keeps to a pull request, and on from a main that has moved."""

import json
import shlex

import pytest

from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.loop.record.keeps import BranchMove, Chain, carried
from autoresearch_tui.workflows.finalize.groups import headline
from autoresearch_tui.workspace.repository import Repository
from tests.project import by_run
from tests.workflows.finalizing import finalize, optimised, refs

BRANCH = "autoresearch/less-cost"


def lower(name, value):
    return f"echo {value} > src/{name}; echo Lower {name} to {value}"


def runs(result):
    return [group["runs"] for group in result["groups"]]


def squash(project, branch):
    project.git("merge", "-q", "--squash", branch)
    project.git("commit", "-qm", "Squashed")


def test_a_squash_is_found_although_its_lines_were_rewritten_before_and_since(project):
    repository = Repository(project.folder)
    chain = Chain(repository.head())
    project.git("switch", "-qc", "night")
    changes = [{"value.txt": "90\n"}, {"value.txt": "80\n"}, {}, {"bench.sh": "mine\n"}, {"new": "1\n"}]
    for run, change in enumerate(changes, 2):
        if not change:
            (project.folder / "other.txt").unlink()
        project.commit(change)
        chain.extend(
            repository, BranchMove(run, frozenset(), Run(run, 1, Status.KEEP)), repository.head().tree
        )
    project.git("switch", "-q", "main")
    squash(project, "night~2")
    project.commit({"value.txt": "79\n", "bench.sh": "theirs\n"})
    result = carried(repository, chain, repository.head())
    assert [step.run for step in result.merged] == [2, 3, 4]
    assert [(step.run, step.paths) for step in result.conflicts] == [(5, {"bench.sh"})]
    assert project.git("diff", "--name-only", "main", result.tree) == "new"


@pytest.mark.parametrize(
    ("description", "title"),
    [
        ("Use @cache, fixes #1 [skip ci]", "Use cache, fixes no. 1 (skip ci)"),
        ("Closes GH-2 and a/b#3.", "Closes no. 2 and a/b no. 3"),
        ("Fixes https://example.invalid/a/b/issues/4", "Fixes https://example.invalid/a/b no. 4"),
        (
            "Scan each bare key with one compiled regex instead of a loop over its characters",
            "Scan each bare key with one compiled regex",
        ),
    ],
)
def test_a_title_is_whole_and_does_nothing_on_a_forge(description, title):
    assert headline(description) == title


@pytest.mark.slow
def test_a_second_night_goes_on_from_todays_main_and_offers_only_what_is_new(project):
    steps = lower("a", 90), lower("a", 80), lower("b", 90), lower("c", 90)
    optimised(project, *steps, options=("--check", "test ! -e broken"))
    assert runs(finalize(project, "--dry-run", "--without", "2", "--without", "5")) == [[4]]
    assert "runs 2, 3, 4, 5" in project.run("finalize", "--upto", "1", code=1).stderr
    (first,) = finalize(project, "--upto", "3", "--no-measure")["branches"]
    squash(project, first)
    project.commit({"src/b": "95\n"})
    project.git("switch", "-qc", "elsewhere")
    project.commit({"broken": ""})

    result = finalize(project)
    assert (runs(result), result["merged"]) == ([[5]], [2, 3])
    assert result["conflicts"] == [{"run": 4, "files": ["src/b"]}]
    assert (
        result["base"]
        == project.git("rev-parse", "main")
        == project.git("rev-parse", f"{result['branches'][0]}^")
    )
    assert "Fresh gain:** +2.7%\n- **Before and after:** 375 and 365" in project.run("export").stdout

    old = project.git("rev-parse", BRANCH)
    assert "start --onto main`" in project.start("true", 0, "--skip-proof").stderr
    assert "back where it was" in project.start("true", 0, "--onto", "elsewhere", code=1).stderr
    assert project.git("rev-parse", BRANCH) == old
    project.start(by_run(*["true"] * 5, lower("d", 50)), 1, "--skip-proof", "--onto", "main")
    assert [project.best(f"src/{name}") for name in "abcd"] == ["80", "95", "90", "50"]
    assert project.outcomes()[5:] == ["baseline", "gain"]
    assert project.files.ideas.read_text().count("Lower b to 90") == 1
    assert any("/former/" in ref and old in ref for ref in refs(project))
    project.run("validate")
    assert "Fresh gain" not in project.run("export").stdout
    result = finalize(project, "--no-measure")
    assert [group["subject"] for group in result["groups"]] == ["Lower c to 90", "Lower d to 50"]
    assert (result["merged"], result["conflicts"]) == ([], [])


@pytest.mark.slow
def test_drafts_are_opened_and_updated_but_never_overwrite_anothers_commit(project, github):
    hostile = "echo 90 > src/a; echo '--web @octocat $(id) fixes #1'"
    optimised(project, hostile, lower("b", 80), lower("a", 85))
    project.git("remote", "add", "origin", str(github.bare))
    project.git("push", "-q", "origin", "main")
    project.commit({"private.txt": "not yet\n"})
    assert "would publish" in project.run("finalize", "--pr", code=1).stderr
    project.git("push", "-q", "origin", "main")

    finalize(project, "--pr", "--upto", "3")
    first, second = github.pulls
    assert (first["title"], first["isDraft"]) == ("--web octocat $(id) fixes no. 1", True)
    assert "`@octocat` \\$(id) fixes `#1`" in first["body"]
    assert "#1" not in github.git("log", first["headRefName"])
    assert "| cost (lower is better) | 400 | 380 |" in second["body"]
    command = shlex.split(second["body"].split("```")[1].replace("\\\n", ""))[2:]
    assert json.loads(project.run(*command, "--json").stdout)["improvement_pct"] == 5

    first["body"] += "\nA reviewer's note."
    theirs = github.git("commit-tree", "-m", "Theirs", "-p", second["headRefName"], "main^{tree}")
    github.git("update-ref", f"refs/heads/{second['headRefName']}", theirs)
    for ref in refs(project, f"refs/{BRANCH}/pushed"):  # As in a fresh clone.
        project.git("update-ref", "-d", ref.split()[0])
    updated, refused = finalize(project, "--pr", "--no-measure")["pull_requests"]
    assert (len(github.pulls), updated["pushed"], refused["pushed"]) == (2, True, False)
    assert github.git("show", f"{first['headRefName']}:src/a") == "85"
    assert first["title"].endswith("; lower a to 85")
    assert first["body"].endswith("A reviewer's note.")
    assert github.git("rev-parse", second["headRefName"]) == theirs

    first["title"], first["body"] = "My title", "My words. " + first["body"]
    for _ in range(2):
        finalize(project, "--pr", "--no-measure")
        assert (first["title"], first["body"][:9]) == ("My title", "My words.")

    first["state"] = "CLOSED"
    assert "and was closed" in project.run("finalize", "--pr", "--no-measure").stdout
    assert "is not offered again" in project.run("finalize", "--pr", "--dry-run").stdout
    assert len(github.pulls) == 2

    first["state"] = "MERGED"  # With only its first commit.
    project.git("fetch", "-q", "origin", first["headRefName"])
    squash(project, "FETCH_HEAD^")
    project.git("push", "-q", "origin", "main")
    finalize(project, "--pr", "--no-measure")
    assert [pull["title"] for pull in github.pulls[2:]] == ["Lower a to 85"]


@pytest.mark.slow
def test_a_keep_that_needs_a_conflicting_one_is_left_out_and_named(project, github, tmp_path):
    check = f"touch {tmp_path}/ran; grep -q 100 src/c || grep -q 90 src/a"
    optimised(project, lower("a", 90), lower("c", 90), lower("b", 90), options=("--check", check))
    project.commit({"src/a": "95\n"})
    measured = finalize(project)
    assert runs(measured) == [[4]]
    notice = "Run 3 does not work on main without run 2, and is left out: Lower c to 90"
    assert notice in measured["notices"]

    (tmp_path / "ran").unlink()
    project.git("remote", "add", "origin", str(github.bare))
    project.git("push", "-q", "origin", "main")
    assert finalize(project, "--pr", "--no-measure")["groups"] == measured["groups"]
    assert [pull["body"].partition("\n\n<!--")[0] for pull in github.pulls] == [
        measured["pull_requests"][0]["body"]
    ]
    assert not (tmp_path / "ran").exists()

    assert notice in project.start("true", 0, "--skip-proof", "--onto", "main").stderr
    assert [project.best(f"src/{name}") for name in "abc"] == ["95", "90", "100"]
    assert "Lower c to 90" in project.files.ideas.read_text()


@pytest.mark.slow
def test_without_gh_the_branch_is_pushed_and_the_command_printed(project, tmp_path, monkeypatch):
    monkeypatch.setattr("autoresearch_tui.workflows.finalize.pull_requests.which", lambda _: None)
    optimised(project, lower("a", 90))
    assert "no remote" in project.run("finalize", "--pr", code=1).stderr
    project.git("clone", "-q", "--bare", "--single-branch", ".", str(tmp_path / "origin.git"))
    project.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    for _ in range(2):
        project.commit({"other.txt": project.git("rev-parse", "HEAD")})
        project.git("push", "-q", "origin", "main")
        (request,) = finalize(project, "--pr", "--no-measure")["pull_requests"]
        assert request["branch"] == "autoresearch-review/less-cost/1-lower-a-to-90"
        assert project.git("rev-parse", f"origin/{request['branch']}^") == project.git("rev-parse", "main")
    assert shlex.split(request["command"])[:6] == [
        "gh",
        "pr",
        "create",
        "--draft",
        "--head",
        request["branch"],
    ]
