"""What a turn or a run does to the user's files through a link is saved, and they are told where."""

import os

import pytest

from autoresearch_tui.workspace import linked
from autoresearch_tui.workspace.repository import Repository
from tests.loop.test_users_files import saved
from tests.project import setting, wait_until

SPOIL = "echo new > data/rewritten; rm data/deleted; cp data/same x; mv x data/same"


@pytest.fixture
def with_data(project):
    project.commit({".gitignore": "data/\n"})
    project.write({f"data/{name}": f"{name}\n" for name in ("rewritten", "deleted", "same", "untouched")})
    return project


def test_what_a_turn_overwrites_or_deletes_is_saved(with_data):
    with_data.new("--link", "data")
    done = with_data.start(f"{SPOIL}; {setting(90)}", "1")
    assert saved(with_data, done.stdout + done.stderr) == {"rewritten\n", "deleted\n"}
    assert "behind a link" not in "".join(with_data.run("start", "0").stderr)
    assert not list(with_data.root.glob(".git/autoresearch/**/untouched"))


@pytest.mark.slow
def test_after_a_kill_the_next_start_saves_it(with_data, tmp_path):
    with_data.new("--link", "data")
    agent = with_data.script(f"{SPOIL}; touch {tmp_path}/spoilt; sleep 60")
    with with_data.spawn("start", "1", "--agent-cmd", agent) as loop:
        wait_until((tmp_path / "spoilt").exists)
        loop.kill()
    done = with_data.run("start", "0")
    assert saved(with_data, done.stdout + done.stderr) == {"rewritten\n", "deleted\n"}


def test_a_folder_behind_a_further_link_is_held_too(with_data, tmp_path):
    (store := tmp_path / "store").mkdir()
    (store / "raw").write_text("raw\n")
    (store / "again").symlink_to(store)
    (with_data.folder / "data/more").symlink_to(store)
    said = []
    with linked.holding_linked_files(Repository(with_data.folder), ["data"], said.append):
        (store / "raw").unlink()
    assert saved(with_data, said[0]) == {"raw\n"}


def test_a_large_file_outlasts_all_but_a_write_into_it(with_data):
    data, said = with_data.folder / "data", []
    for name in ("rewritten", "deleted"):
        os.truncate(data / name, linked.MOST_BYTES + 1)
    with linked.holding_linked_files(Repository(with_data.folder), ["data"], said.append):
        (data / "rewritten").write_text("new")
        (data / "deleted").unlink()
    assert (said[0].folder / "data/deleted").stat().st_size == linked.MOST_BYTES + 1
    assert "data/rewritten. That was too large to copy" in said[1]
