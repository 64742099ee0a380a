"""A session's files that were deleted come back from the spare copy in .git."""

import json
import shutil

import pytest

from autoresearch_tui.files import SessionFiles
from tests.project import Project, by_run, setting

AGENT = setting(90, 80, 70)


@pytest.fixture
def kept(project):
    project.new("--check", "test $(cat value.txt) != 70")
    project.write(
        {".autoresearch/lib/helper.sh": "true\n", ".autoresearch/autoresearch.ideas.md": "- an idea\n"}
    )
    project.start(AGENT, 2)
    return project


def spare_log(project):
    return next((project.root / ".git/autoresearch").glob("*/autoresearch.jsonl"))


def stored(files):
    paths = (files.contract, files.settings, files.benchmark, files.log, files.events, files.ideas)
    return {
        path: (path.read_bytes(), path.stat().st_mode) for path in (*paths, files.folder / "lib/helper.sh")
    }


def test_each_loss_is_named_and_repaired(kept):
    files = kept.files
    before, lines = stored(files), files.log.read_text().splitlines(keepends=True)
    for lose in (
        files.log.unlink,
        lambda: files.log.write_text(""),
        lambda: files.log.write_text("\n"),
        lambda: files.log.write_text("".join(lines[:3])),
        lambda: files.log.write_text("".join(lines)[:-400]),
        files.events.unlink,
        files.settings.unlink,
        lambda: kept.git("clean", "-fdx"),
    ):
        lose()
        assert "validate --repair" in kept.run("status", code=None).stderr
        for command in (["validate"], ["new", "Other"], ["finalize", "--dry-run"], ["audit"]):
            assert "validate --repair" in kept.run(*command, code=1).stderr
        assert "Restored" in kept.run("validate", "--repair").stderr
        assert stored(files) == before
        assert files.results.exists()


def test_start_goes_on_after_git_clean_with_the_same_check(kept):
    kept.git("clean", "-fdx")
    assert "finalize --archive" in kept.start(AGENT, 1).stderr
    assert kept.outcomes() == ["baseline", "gain", "gain", "failed_check"]
    kept.files.log.unlink()
    kept.git("switch", "autoresearch/less-cost")
    kept.write({"value.txt": "60\n"})
    assert json.loads(kept.run("experiment", "-m", "less", "--json").stdout)["run"] == 5


def test_a_session_cleaned_away_under_the_loop_comes_back_from_a_folder_below(tmp_path):
    project = Project(tmp_path / "mono", "app")
    project.commit({"src/a.txt": ""})
    agent = by_run("echo 90 > value.txt", f"rm -r {project.files.folder}")
    assert "validate --repair" in project.new().start(agent, code=1).stderr
    project.run("validate", "--repair", "src")
    assert project.outcomes() == ["baseline", "gain"]
    assert project.records("start", project.files.events)


def test_archiving_is_the_way_to_start_afresh(kept):
    log = kept.files.log.read_text()
    shutil.rmtree(kept.files.folder)
    kept.run("finalize", "--archive", "--no-measure")
    assert [path.read_text() for path in kept.files.archive.glob("*/autoresearch.jsonl")] == [log]
    assert "no session" in kept.run("status", code=1).stderr
    kept.new().start("true", 0)
    assert kept.outcomes() == ["baseline"]


def test_a_helper_that_was_removed_stays_so_and_a_replaced_log_keeps_its_spare(kept):
    log = kept.files.log.read_text()
    shutil.rmtree(kept.files.folder / "lib")
    kept.files.log.write_text(log.replace("set 90", "ninety"))
    assert "Restored" not in kept.start("true", 0).stderr
    assert log in [path.read_text() for path in spare_log(kept).parent.glob("*.jsonl")]
    kept.git("clean", "-fdx")
    kept.run("validate", "--repair")
    assert not (kept.files.folder / "lib").exists()


def test_a_damaged_spare_is_not_put_back_and_an_oversized_log_is_replaced_by_a_sound_one(kept):
    log = kept.files.log.read_text()
    with kept.files.log.open("ab") as file:
        file.truncate(1 << 30)
    assert "begins a new one" not in kept.run("validate", "--repair").stderr
    next(kept.files.folder.glob("*.original-1")).unlink()
    for path in (kept.files.log, spare_log(kept)):
        assert path.read_text() == log
        path.write_text(log + "nonsense\n")
    kept.run("validate", "--repair")
    assert kept.files.log.read_text() == log


def test_a_session_made_by_hand_does_not_inherit_the_log_of_a_deleted_one(kept):
    kept.files.log.unlink()
    settings = kept.files.settings
    settings.write_text(settings.read_text().replace("autoresearch/less-cost", "autoresearch/other"))
    kept.start("true", 0)
    assert kept.outcomes() == ["baseline"]


@pytest.mark.slow
def test_the_security_session_comes_back_with_its_ledger(project):
    project.commit({"app.py": "import os\nos.system(input())\n"})
    command = ("security", "0", "--fix", "--fix-runs", "1", "--agent-cmd", "true")
    project.run(*command, code=None)
    session = SessionFiles(project.folder, project.files.security_session)
    paths = (session.log, project.files.security / "ledger.json")
    before = [path.read_text() for path in paths]
    project.git("clean", "-fdx")
    assert "validate --repair" in project.run("status", code=1).stderr
    project.run("validate", "--repair")
    assert [path.read_text() for path in paths] == before
    project.git("clean", "-fdx")
    project.run(*command, code=None)
    assert session.log.read_text().startswith(before[0])


def test_a_session_in_a_linked_worktree_comes_back(project):
    project.git("worktree", "add", "../linked")
    project.folder = project.root.with_name("linked")
    project.new().start("true", 0)
    project.git("clean", "-fdx")
    assert "Restored" in project.run("validate", "--repair").stderr
