"""What we hide from git, seal and leave registered is ours, and only ours."""

import shutil
from pathlib import Path

import pytest

from autoresearch_tui.files import SessionFiles
from tests.project import Project, setting

USERS = ["experiments/archive/2024/notes.md", "experiments/summary-final.md", "lab/experiments/archive/a.csv"]


def untracked(project):
    return project.git("ls-files", "--others", "--exclude-standard", "--full-name", ":/").splitlines()


def worktrees(project):
    listing = project.git("worktree", "list", "--porcelain").splitlines()
    return {Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")}


@pytest.mark.slow
@pytest.mark.parametrize("subfolder", [".", "apps/[a] #1"])
def test_only_our_summaries_and_archives_are_hidden(tmp_path, subfolder):
    project = Project(tmp_path / "project", subfolder)
    project.new().start(setting(90), 1)
    project.run("finalize", "--archive", "--no-measure")
    project.write(dict.fromkeys(USERS, ""))
    assert untracked(project) == [Path(subfolder, name).as_posix() for name in USERS]


def test_the_users_excludes_stay_and_ours_are_added_once(project):
    exclude = project.root / ".git/info/exclude"
    exclude.write_bytes(b"caf\xe9\nmine.log")
    project.new()
    once = exclude.read_bytes()
    project.new()
    assert exclude.read_bytes() == once
    assert once.startswith(b"caf\xe9\nmine.log\n")


def test_a_users_file_in_experiments_is_part_of_a_change(project):
    name = "experiments/archive/value.txt"
    project.commit({name: "100\n", "bench.sh": f'echo "METRIC cost=$(cat {name})"\n'})
    project.new(scope=name).start(f"echo 90 > {name}", 1)
    assert project.best(name) == "90"


def test_a_helper_named_like_the_summaries_reaches_the_worktrees(project):
    project.new(bench="sh .autoresearch/summaries.sh").write({".autoresearch/summaries.sh": "sh bench.sh\n"})
    project.start(setting(90), 1)
    assert project.best() == "90"


@pytest.mark.parametrize("subfolder", [".", "app"])
def test_a_renamed_project_leaves_no_worktrees_and_loses_no_unfinished_work(tmp_path, subfolder):
    project = Project(tmp_path / "project", subfolder)
    project.new().start("true", 0)
    old = worktrees(project) - {project.root}
    agent = next(tree for tree in old if tree.name == "agent")
    (agent / subfolder / "value.txt").write_text("42\n")
    (project.root / ".git/worktrees/agent/autoresearch-lent").touch()
    project.folder = project.folder.rename(project.folder.with_name("renamed"))
    project.files = SessionFiles(project.folder)
    project.git("add", "-A", ":/")
    project.git("commit", "--allow-empty", "-qm", "rename")
    project.start("true", 0, code=None)
    assert not worktrees(project) & old
    assert not agent.parent.exists()
    assert project.git("show", f"{project.unverified()[0]}:{Path(subfolder, 'value.txt')}") == "42"


def test_a_copied_project_forgets_the_worktrees_of_the_original_and_leaves_them_whole(project):
    project.new().start("true", 0)
    project.git("worktree", "add", "--lock", "--detach", str(project.root.parent / "mine"))
    ours = worktrees(project) - {project.root, project.root.parent / "mine"}
    project.folder = shutil.copytree(project.root, project.root.with_name("copy"))
    project.start("true", 0)
    assert not worktrees(project) & ours
    assert project.root.parent / "mine" in worktrees(project)
    assert all((tree / "value.txt").exists() for tree in ours)
