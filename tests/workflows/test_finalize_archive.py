import json
import os
import shutil
from pathlib import Path

import pexpect
import pytest

from autoresearch_tui.workspace.base import LENT_MARKER
from autoresearch_tui.workspace.repository import Repository, linked_git_folder
from tests.project import PATIENCE, PROGRAM, setting, wait_until
from tests.workflows.finalizing import finalize, optimised, refs, review_branches, worktrees


@pytest.mark.slow
def test_archiving_moves_the_files_removes_our_worktrees_and_frees_the_goal(project, tmp_path, monkeypatch):
    project.commit({".gitignore": "data\n"})
    project.write({"data/big": "precious"})
    optimised(project, "echo 90 > src/a; echo lower a", options=("--link", "data"))
    home = Repository(project.folder).trees_folder
    project.git("worktree", "add", "--lock", "--detach", str(home / "lane-2" / "agent"))
    project.git("worktree", "add", "--detach", str(tmp_path / "the users own"))
    project.write({".autoresearch/security/findings.md": "stays"})
    project.run("pause")
    view, before, logged = project.users_view(), refs(project), project.files.log.read_bytes()
    # The derived table is written after the log, now and then in the next second.
    os.utime(project.files.results, (project.files.log.stat().st_mtime + 1,) * 2)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))

    archive = Path(finalize(project, "--archive")["archive"])

    assert archive.parent == project.folder / "experiments" / "archive"
    assert (archive / "autoresearch.jsonl").read_bytes() == logged
    assert (archive / "runs" / "2" / "prompt.md").is_file()
    assert [path.name for path in project.files.folder.iterdir()] == ["security"]
    assert (worktrees(project), home.exists(), list(tmp_path.glob("another cache/*/*"))) == (2, False, [])
    assert project.users_view() == view
    assert before < refs(project)
    assert "**Audited gain in the loop:** +2.5%" in project.run("export", str(archive)).stdout
    assert "There is no session" in project.run("finalize", "--archive", code=1).stderr

    project.commit({"bench.sh": 'echo "METRIC cost=$(cat value.txt)"\n'})
    before = refs(project, "refs/autoresearch")
    project.new().start(setting(50), 1)
    assert (project.status()["branch"], project.status()["runs"]) == ("autoresearch/less-cost-2", 2)
    assert before < refs(project, "refs/autoresearch")
    listed = json.loads(project.run("sessions", "--json").stdout)
    assert [(entry["kind"], entry["best"]) for entry in listed] == [("current", 50), ("archived", 390)]


def test_the_work_of_a_killed_loop_is_saved_before_its_worktree_goes(project, tmp_path):
    agent = project.script(f"echo 77 > value.txt; touch {tmp_path}/edited; sleep 100")
    loop = project.new().spawn("start", "--skip-proof", "--agent-cmd", agent)
    try:
        wait_until((tmp_path / "edited").exists)
    finally:
        loop.kill()
        loop.wait()
        loop.stderr.close()
        project.run("finalize", "--archive")
    assert [project.git("show", f"{ref}:value.txt") for ref in project.unverified()] == ["77"]
    assert (worktrees(project), project.files.folder.exists()) == (1, False)


def test_a_damaged_session_can_still_be_archived_and_loses_nothing(project):
    project.new().start(setting(90), 1, "--skip-proof")
    logged = project.files.log.read_text()
    project.write({".autoresearch/autoresearch.jsonl": f"junk\n{logged}", ".autoresearch/settings.toml": "["})
    assert "finalize --archive" in project.run("finalize", code=1).stderr
    result = finalize(project, "--archive")
    assert result["branches"] == []
    assert "The keeps stay on autoresearch/less-cost" in result["notices"][0]
    copies = {path.read_text() for path in Path(result["archive"]).glob("*.jsonl*")}
    assert {logged, f"junk\n{logged}"} <= copies


@pytest.mark.slow
def test_archiving_that_was_cut_short_is_finished_and_keeps_the_measured_branches(project, monkeypatch):
    project.new().start(setting(90), 1, "--skip-proof")
    moves, move = iter(range(3)), shutil.move

    def move_until_the_disk_is_full(*paths):
        if next(moves, None) is None:
            raise OSError(28, "No space left on device")
        move(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", move_until_the_disk_is_full)
        project.run("finalize", "--archive", code=1)
    made = refs(project)
    archive = Path(finalize(project, "--archive")["archive"])
    assert list(project.files.archive.iterdir()) == [archive]
    assert {"autoresearch.md", "autoresearch.jsonl", "events.jsonl"} <= {p.name for p in archive.iterdir()}
    assert refs(project) == made


@pytest.mark.slow
def test_on_a_terminal_nothing_happens_without_a_yes(project):
    project.new().start(setting(90), 1, "--skip-proof")
    for answer, code in (("", 1), ("y", 0)):
        assert (review_branches(project), project.files.log.exists()) == ([], True)
        arguments = [*PROGRAM[1:], "finalize", "--archive"]
        with pexpect.spawn(PROGRAM[0], arguments, cwd=str(project.folder), timeout=PATIENCE) as terminal:
            terminal.expect(r"(?s)set 90.*sh bench\.sh.*Go ahead\?")
            terminal.sendline(answer)
            terminal.expect(pexpect.EOF)
            assert terminal.wait() == code
    assert (len(review_branches(project)), project.files.log.exists()) == (1, False)


def test_trees_leave_a_folder_named_cache_and_their_unfinished_work_is_saved(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    project.new("--check", "! pwd -P | grep -F /.cache/ || { echo No test files found; exit 1; }")
    assert "Unset XDG_CACHE_HOME" in project.start("true", 0, "--skip-proof", code=1).stderr
    (tree,) = tmp_path.glob(".cache/autoresearch-tui/*/agent")
    (tree / "value.txt").write_text("unfinished\n")
    (linked_git_folder(tree) / LENT_MARKER).touch()

    monkeypatch.delenv("XDG_CACHE_HOME")
    said = project.start("true", 0, "--skip-proof").stderr
    saved = said.partition("`git show ")[2].partition("`")[0]
    assert project.git("show", f"{saved}:./value.txt") == "unfinished"
    assert not tree.parent.exists()
    assert "/.cache/" not in project.git("worktree", "list")
