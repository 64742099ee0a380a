"""Git overwrites an ignored file without asking. Nothing that we run in the user's checkout may."""

import pytest

from tests.loop.test_submodules import BRANCH, library  # noqa: F401


def ignore(git_folder, name):
    with (git_folder / "info/exclude").open("a") as exclude:
        exclude.write(f"/{name}\n")


@pytest.mark.parametrize(("tracked", "mine"), [("cfg", "cfg"), ("cfg/a", "cfg"), ("cfg", "cfg/a")])
def test_undo_in_a_checkout_of_the_branch(project, tracked, mine):
    project.commit({tracked: "old\n"})
    project.new(scope=".").start("echo 90 > value.txt; rm -r cfg", 1)
    project.git("switch", "-q", BRANCH)
    ignore(project.root / ".git", "cfg")
    project.write({mine: "precious\n"})
    assert "would overwrite cfg" in project.run("undo", code=1).stderr
    assert ((project.folder / mine).read_text(), project.best()) == ("precious\n", "90")


def test_undo_still_turns_a_tracked_folder_back_into_a_file(project):
    project.commit({"cfg": "old\n"})
    project.new(scope=".").start("echo 90 > value.txt; rm cfg; mkdir cfg; echo new > cfg/a", 1)
    project.git("switch", "-q", BRANCH)
    project.run("undo")
    assert (project.folder / "cfg").read_text() == "old\n"


@pytest.mark.slow
def test_a_submodule_bump_in_place(project, library):  # noqa: F811
    project.new("--in-place", scope="/value.txt").start("echo 90 > value.txt", 1)
    library.commit({"notes": "theirs\n"})
    project.git("switch", "-q", BRANCH)
    project.git("update-index", "--cacheinfo", f"160000,{library.git('rev-parse', 'HEAD')},library")
    project.git("commit", "-qm", "bump")
    project.git("switch", "-q", "main")
    ignore(project.root / ".git/modules/library", "notes")
    project.write({"library/notes": "precious\n"})
    before = project.users_view()
    done = project.run("start", "1", "--agent-cmd", "true", code=1)
    assert "would overwrite notes" in done.stdout + done.stderr
    assert ((project.folder / "library/notes").read_text(), project.users_view()) == ("precious\n", before)


def test_a_discard_in_a_chat_spares_a_file_made_where_the_change_deleted_one(project):
    mine = project.folder / "other.txt"
    project.new(scope=".", bench=f"test -e other.txt || echo precious > {mine}; sh bench.sh")
    project.run("experiment", "-m", "baseline")
    mine.unlink()
    project.write({"value.txt": "110\n"})
    project.run("experiment", "-m", "worse", code=None)
    assert mine.read_text() == "precious\n"
