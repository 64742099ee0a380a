"""Nothing that the user had is overwritten, removed or committed, unless it is saved and they are told where."""

import errno
import json
import os
import re
import resource
from pathlib import Path

import pytest

from autoresearch_tui.system.git import git_is_at_least
from tests.loop.test_chat import experiment, held
from tests.project import Project, by_run, setting, wait_until

BOTH_WAYS = pytest.mark.parametrize("options", [(), ("--in-place",)])


def saved(project, said):
    """What the folders that were named hold."""
    folders = map(Path, re.findall(rf"{re.escape(str(project.root))}/.git/autoresearch-saved/[\w-]+", said))
    return {path.read_text() for folder in folders for path in folder.rglob("*") if path.is_file()}


def with_stripped_outputs(project):
    project.git("config", "filter.strip.clean", "sed /^output/d")
    project.commit({".gitattributes": "*.nb filter=strip\n", "a.nb": "cell\noutput 1\n"})


@pytest.mark.slow
@BOTH_WAYS
def test_what_was_untracked_or_ignored_before_is_no_part_of_a_change(project, options):
    project.commit({".gitignore": "private/\n*.key\n"})
    mine = {"prod.env": "x\n", "docs/thesis.md": "years\n", "private/diary": "dear\n"}
    project.write(mine)
    project.new(*options, scope="**")
    kept = experiment(project, 90)
    assert (kept["action"], "prod.env" in kept["reason"]) == ("keep", True)
    mine["later.key"] = "made since\n"
    project.write({**mine, ".gitignore": ""})
    assert experiment(project, 95)["action"] == "discard"
    project.write({".gitignore": "", "new.txt": "the agent's\n"})
    assert [experiment(project, value)["action"] for value in (80, 70)] == ["keep", "keep"]
    assert {name: (project.folder / name).read_text() for name in mine} == mine
    committed = project.git("log", "--all", "--name-only", "--format=").split()
    assert "new.txt" in committed
    assert not set(mine) & set(committed)


def test_a_session_that_noted_nothing_spares_files_older_than_its_contract(project):
    project.write({"thesis.md": "years\n"})
    project.new(scope="**")
    next(project.root.glob(".git/autoresearch/*/users-files.json")).unlink()
    assert experiment(project, 110)["left_alone"] == ["thesis.md"]
    assert (project.folder / "thesis.md").exists()


def test_a_loop_in_place_spares_an_ignored_folder_that_the_agent_uncovers(project):
    project.commit({".gitignore": "private/\n"})
    project.write({"private/diary": "dear\n"})
    project.new("--in-place", scope="**").start(": > .gitignore; echo 110 > value.txt", 1)
    assert (project.folder / "private/diary").read_text() == "dear\n"
    assert "private/diary" not in project.git("log", "--all", "--name-only", "--format=")


@BOTH_WAYS
def test_a_discard_saves_a_staged_version_and_what_a_filter_strips(project, options):
    with_stripped_outputs(project)
    project.new("--scope", "a.nb", *options).write({"value.txt": "77\n"})
    project.git("add", "value.txt")
    project.write({"a.nb": "other cell\noutput 2\n"})
    reason = experiment(project, 110)["reason"]
    assert saved(project, reason) == {"77\n", "other cell\noutput 2\n"}
    assert "refs/autoresearch/less-cost/2" in reason


def test_a_plain_discard_saves_no_copies_even_with_converted_line_ends(project):
    project.commit({".gitattributes": "*.md text eol=crlf\n", "a.md": "one\r\n"})
    project.new("--scope", "a.md").write({"a.md": "two\r\n"})
    assert experiment(project, 110)["action"] == "discard"
    assert not (project.root / ".git/autoresearch-saved").exists()


def test_a_loop_in_place_first_saves_what_git_cannot_see(project):
    with_stripped_outputs(project)
    project.git("update-index", "--assume-unchanged", "other.txt")
    project.new("--in-place", "--scope", "a.nb").write({"other.txt": "local\n"})
    said = project.start("echo new > a.nb; echo 110 > value.txt", 1).stderr
    assert saved(project, said) == {"cell\noutput 1\n", "local\n"}


def test_a_keep_that_lands_in_the_checkout_and_its_undo_save_what_a_filter_strips(project):
    with_stripped_outputs(project)
    project.new("--scope", "a.nb").git("switch", "-q", "autoresearch/less-cost")
    said = project.start("echo new > a.nb; echo 90 > value.txt", 1).stderr
    assert saved(project, said) == {"cell\noutput 1\n"}
    project.write({"a.nb": "new\noutput 3\n"})
    project.git("add", "a.nb")
    done = project.run("undo")
    assert saved(project, done.stdout + done.stderr) == {"new\noutput 3\n"}


def test_an_undo_that_fails_halfway_still_says_what_it_saved(project, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with_stripped_outputs(project)
    project.new("--scope", "a.nb").git("switch", "-q", "autoresearch/less-cost")
    project.start("echo new > a.nb; echo 90 > value.txt", 1)
    project.write({"a.nb": "new\noutput 3\n"})
    project.git("add", "a.nb")
    monkeypatch.setattr("autoresearch_tui.loop.record.recorder.Recorder.undo", full_disk)
    assert saved(project, project.run("undo", code=1).stderr) == {"new\noutput 3\n"}


@BOTH_WAYS
def test_a_discard_puts_back_a_file_and_a_folder_that_traded_places(project, options):
    project.commit({"file": "one\n", "folder/inner": "two\n"})
    project.new(*options, scope="**").git("rm", "-rq", "file", "folder")
    project.write({"file/inner": "three\n", "folder": "four\n"})
    assert experiment(project, 110)["action"] == "discard"
    assert project.git("status", "--porcelain") == ""
    assert [(project.folder / name).read_text() for name in ("file", "folder/inner")] == ["one\n", "two\n"]


def test_a_discard_spares_a_later_edit_in_a_folder_that_was_a_file(project):
    project.commit({"file": "one\n"})
    later = project.folder / "file/inner"
    edit = project.script(f"if test -d file; then echo later > '{later}'; fi")
    project.new("--check", edit, scope="**").git("rm", "-q", "file")
    project.write({"file/inner": "two\n"})
    assert experiment(project, 110)["left_alone"] == ["file", "file/inner"]
    assert later.read_text() == "later\n"


def test_a_change_that_a_killed_experiment_had_lifted_is_named(project, tmp_path):
    began = tmp_path / "began"
    slow_once = project.script(f"test -e '{began}' || {{ touch '{began}'; sleep 60; }}")
    project.new("--in-place", "--check", slow_once).write({"value.txt": "90\n"})
    with project.spawn("experiment", "-m", "set 90") as killed:
        wait_until(began.exists)
        killed.kill()
    said = project.run("experiment", "-m", "again").stderr
    project.git(*re.findall(r"`git (cherry-pick .*?)`", said)[0].split())
    assert held(project) == "90"


def test_what_the_user_wrote_to_a_file_that_the_benchmark_also_writes_is_saved(project):
    with_stripped_outputs(project)
    project.new("--in-place", bench="echo run >> a.nb; sh bench.sh").start(setting(110), 1)
    project.write({"a.nb": "cell\noutput 2\n"})
    project.git("add", "a.nb")
    assert saved(project, project.start(setting(110, 120), 1).stderr) == {"cell\noutput 2\n"}


def test_a_commit_that_leaves_the_branch_is_named_with_its_ref(project):
    experiment(project.new(), 90)
    project.commit({"value.txt": "95\n"})
    commit = project.git("rev-parse", "HEAD")
    reason = experiment(project, 95)["reason"]
    (ref,) = project.unverified()
    assert (ref in reason, commit[:7] in reason, project.git("rev-parse", ref)) == (True, True, commit)


def test_a_commit_that_a_first_experiment_from_main_leaves_behind_is_named(project):
    project.new().git("switch", "-C", "autoresearch/less-cost")
    project.commit({"value.txt": "95\n"})
    commit = project.git("rev-parse", "HEAD")
    project.git("switch", "main")
    reason = experiment(project, 90)["reason"]
    (ref,) = project.unverified()
    assert (ref in reason, commit[:7] in reason, project.git("rev-parse", ref)) == (True, True, commit)


@pytest.mark.slow
def test_an_undo_on_a_full_disk_leaves_every_file_whole(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would store its bytecode cut short.
    project.commit({"large.txt": "a" * 200_000})
    project.new("--scope", "large.txt").write({"large.txt": "b" * 200_000})
    experiment(project, 90)
    before = project.users_view()
    project.run("undo", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert project.users_view() == before
    project.run("undo")
    assert (held(project), (project.folder / "large.txt").read_text()) == ("100", "a" * 200_000)


@pytest.mark.slow
def test_a_results_file_that_a_killed_loop_set_aside_comes_back(project):
    project.commit({".gitignore": "out\n"})
    project.write({"out/.r.txt.earlier": "the user's\n", "out/r.txt": "later\n"})
    project.new("--link", "out", "--results", "out/r.txt", bench="sh bench.sh > out/r.txt")
    said = project.start(setting(90), 1).stderr
    assert {path.name: path.read_text() for path in project.folder.glob("out/*")} == {"r.txt": "the user's\n"}
    assert saved(project, said) == {"later\n"}


@pytest.mark.slow
@BOTH_WAYS
def test_edits_are_seen_where_git_is_set_to_ignore_file_times(project, options):
    project.git("config", "core.ignoreStat", "true")
    project.commit({"value.txt": "1000\n"})
    project.new(*options).start(
        by_run("echo 90 > value.txt", "echo 85 > value.txt; git add -A; echo 8 > value.txt"), 2
    )
    project.git("switch", "-q", "autoresearch/less-cost")
    assert [experiment(project, value)["action"] for value in (70, 5)] == ["discard", "keep"]
    assert [result["value"] for result in project.records("result")] == [1000, 90, 8, 70, 5]


def test_a_new_file_that_git_ignores_is_named_to_the_agent_and_the_user(project):
    project.commit({".gitignore": "lib/\n"})
    project.new("--scope", "lib/**", "--check", "test $(cat value.txt) = 100 || test -e lib/fast.py")
    said = project.start("mkdir -p lib; touch lib/fast.py; echo 90 > value.txt", 1, "--repairs", 1).stderr
    repair = (project.files.runs / "2/repair-1-prompt.md").read_text()
    project.write({"lib/fast.py": ""})
    for text in (said, repair, project.records("decision")[1]["reason"], experiment(project, 90)["reason"]):
        assert "Git ignores lib/fast.py" in text


@pytest.mark.slow
@BOTH_WAYS
def test_the_whole_loop_runs_in_a_reftable_repository(tmp_path, monkeypatch, options):
    newer = Path(__file__).parents[2] / ".newer-git/bin"
    monkeypatch.setenv("PATH", f"{newer}{os.pathsep}{os.environ['PATH']}")
    if not git_is_at_least((2, 45)):
        pytest.skip("needs git 2.45 or later, on PATH or in .newer-git/")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    project = Project(tmp_path / "project").new(*options)
    assert project.git("rev-parse", "--show-ref-format") == "reftable"
    project.start(
        by_run("echo 90 > value.txt", "echo 95 > value.txt; git commit -qam x", "echo 80 > value.txt"), 3
    )
    project.run("undo")
    project.git("switch", "-q", "autoresearch/less-cost")
    assert (project.outcomes()[:4], experiment(project, 70)["action"]) == (
        ["baseline", "gain", "worse", "gain"],
        "keep",
    )
    assert json.loads(project.run("finalize", "--json").stdout)
    assert project.best() == "70"
