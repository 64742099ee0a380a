"""The user goes on working in the repository while the loop runs, and the agent strays into it."""

import shlex
import shutil

import pytest

from autoresearch_tui.workspace import watch
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository
from tests.project import by_run, setting

BRANCH = "autoresearch/less-cost"
GIT = shutil.which("git")
GAIN = "echo 90 > value.txt"
COMMIT = "echo more >> other.txt; git commit -qam mine"


def as_user(project, commands):
    """Shell text that works in the checkout, with nothing of the environment that the loop gives an agent."""
    script = project.script(f"cd {project.folder}; {commands}")
    return f'env -i PATH={shlex.quote(GIT.removesuffix("/git"))}:/bin GIT_CONFIG_GLOBAL="$GIT_CONFIG_GLOBAL" {script}'


def while_measuring(project, commands):
    """A benchmark, during whose first run on the value 90 the user does this."""
    once = project.root.parent / "once"
    user = as_user(project, commands)
    return project.script(f"if grep -q 90 value.txt && mkdir {once}; then {user}; fi; sh bench.sh")


def offered(said, start):
    return start + said.partition(f"`{start}")[2].partition("`")[0]


@pytest.mark.parametrize("then", ["git switch -q main", "true"])
def test_a_keep_never_displaces_a_commit_on_the_branch_and_is_not_lost(project, then):
    project.new(bench=while_measuring(project, f"git switch -q {BRANCH}; {COMMIT}; {then}"))
    said = project.start(setting(90), 1, code=1).stderr
    assert project.git("log", "-1", "--format=%s", BRANCH) == "mine"
    assert "did not land" in said
    assert f"git merge refs/{BRANCH}/2" in said
    assert f"git merge refs/{BRANCH}/2" in project.start("true", 0).stderr
    assert f"refs/{BRANCH}/2" in project.files.ideas.read_text()
    project.git("switch", "-q", BRANCH)
    project.git("merge", f"refs/{BRANCH}/2")
    assert (project.best(), project.best("other.txt")) == ("90", "mine\nmore")


def test_a_commit_on_the_branch_during_a_turn_stays_there(project):
    user = as_user(project, f"git switch -q {BRANCH}; {COMMIT}; git switch -q main")
    said = project.new().start(f"{GAIN}; {user}", 1, code=1).stderr
    assert project.git("log", "-1", "--format=%s", BRANCH) == "mine"
    assert "new baseline" in said


def test_a_keep_does_not_overwrite_an_ignored_file_in_a_checkout_of_the_branch(project):
    project.new("--scope", "*.value").git("switch", "-q", BRANCH)
    project.write({"a.value": "mine\n"})
    ignore = as_user(project, "echo a.value >> .git/info/exclude")
    project.start(f"{GAIN}; echo x > a.value; git add a.value; {ignore}", 1, "--allow-dirty", code=1)
    assert (project.folder / "a.value").read_text() == "mine\n"


def test_saving_the_same_tree_twice_orphans_neither_commit(project):
    repository = Repository(project.folder)
    refs, head = SessionRefs(repository, BRANCH), repository.head()
    commits = [repository.commit(head.tree, head.commit, message) for message in "ab"]
    assert [repository.find(ref) for ref in [*map(refs.hold_unverified, commits)]] == commits


def test_the_agent_may_not_check_out_a_branch_of_the_user(project):
    project.git("switch", "-qc", "feature")
    main = project.git("rev-parse", "main")
    project.new().start(f"git checkout -q main; {GAIN}; git commit -qam x", 1)
    assert (project.git("rev-parse", "main"), project.best()) == (main, "90")


@pytest.mark.slow
def test_a_ref_that_the_agent_changes_by_any_route_halts_and_can_be_put_back(project):
    project.git("tag", "-am", "one", "v1")
    project.git("branch", "precious")
    for text in "ab":
        project.write({"other.txt": text})
        project.git("stash")
    project.git("switch", "-qc", "feature")
    misdeeds = {
        "refs/heads/main": f"{GIT} checkout -q main; {GAIN}; git commit -qam x",
        "refs/heads/precious": f"{GIT} branch -D precious",
        "refs/tags/v1": f"{GIT} tag -d v1",
        "stash": f"{GIT} stash drop 'stash@{{1}}'",
        "refs/heads/feature": f"git -C {project.folder} commit -q --allow-empty -m x",
    }

    def refs():
        stashes = sorted(project.git("stash", "list", "--format=%H").split())
        return project.git("show-ref", "--heads", "--tags"), stashes

    project.new()
    before = refs()
    for name, misdeed in misdeeds.items():
        project.start(misdeed, 1, code=1)
        stop = project.stop()
        assert (stop["rule"], name in stop["reason"]) == ("git_damaged", True)
        project.git(*offered(stop["cure"], "git ").split()[1:])
        assert refs() == before
    project.git("switch", "-q", "main")  # No worktree of ours holds on to it.
    project.start(f"git -C {project.folder} checkout -q --detach", 1, code=1)
    assert "HEAD" in project.stop()["reason"]


def test_the_users_own_work_with_git_halts_nothing(project):
    project.git("branch", "old")
    work = f"{COMMIT}; git switch -qc next; git branch -D old; git tag v2; echo x > other.txt; git stash -q"
    said = project.new().start(f"git log old; {GAIN}; {as_user(project, work)}", 1).stderr
    assert project.outcomes() == ["baseline", "gain"]
    assert "refs/heads/old" in said
    assert "refs/heads/main" not in said


@pytest.mark.parametrize("most_files", [1000, 0])
def test_an_edit_of_the_checkout_is_named_and_left(project, monkeypatch, most_files):
    monkeypatch.setattr(watch, "_MOST_FILES_TO_STAT", most_files)
    monkeypatch.setattr(watch, "_SECONDS_BETWEEN_LOOKS", 0)
    project.new().write({"notes.txt": "before the start\n"})
    here = project.folder
    steps = (f"echo 1 > {here}/value.txt", f"{GAIN}; rm {here}/other.txt; touch {here}/made.txt", "true")
    assert "value.txt" in project.start(by_run(*steps), 3).stderr
    reasons = [decision["reason"] for decision in project.records("decision")[1:]]
    names = ("value.txt", "other.txt", "made.txt", "notes.txt")
    assert [[name for name in names if name in reason] for reason in reasons] == [
        ["value.txt"],
        ["other.txt", "made.txt"],
        [],
    ]
    assert (here / "value.txt").read_text() == "1\n"


def test_in_place_a_file_made_during_a_turn_can_be_got_back(project):
    said = project.new("--in-place").start(f"{GAIN}; echo mine > 'my [notes].txt'", 1).stderr
    assert f"refs/{BRANCH}/2" in said
    project.git(*shlex.split(offered(said, "git restore"))[1:])
    assert (project.folder / "my [notes].txt").read_text() == "mine\n"


def test_in_place_a_commit_made_while_measuring_stays_reachable(project):
    project.new("--in-place", bench=while_measuring(project, COMMIT)).start(setting(90), 1, code=None)
    assert "mine" in project.git("log", "--all", "--format=%s").split("\n")


def test_in_place_an_edit_after_a_rejected_turn_is_saved(project):
    hook = project.script("grep -q '\"after\"' && echo late > other.txt; true")
    settings = project.new("--in-place").files.settings
    settings.write_text(f'after_hook = "{hook}"\n{settings.read_text()}')
    assert "other.txt" in project.start(f"{GAIN}; exit 1", 1).stderr
    assert [project.git("show", f"{ref}:other.txt") for ref in project.unverified()] == ["late"]
