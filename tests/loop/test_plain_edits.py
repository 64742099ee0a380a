"""Turns that only rewrite files take short cuts past git's index. They must give what git itself would."""

import random

import pytest

from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.agent_tree import TreeWriter
from tests.project import by_run

NAMES = ["a.txt", "a b", "d/e.up", "d/f/g.txt", "d.txt", "dd/h", '"q"', "new\nline", "crlf.txt"]
CONTENTS = ["", "one\n", "two\r\n", "$Id: x $\n", "\0binary"]


def test_the_tree_is_the_one_that_git_would_write(project):
    project.commit(dict.fromkeys(NAMES, "old\n") | {"crlf.txt": "old\r\n"})
    project.git("config", "filter.up.clean", "tr a-z A-Z")
    project.commit({".gitattributes": "* text=auto ident\n*.up filter=up\n"})
    rng, base = random.Random(1), project.git("rev-parse", "HEAD^{tree}")
    writer, written = TreeWriter(Git(project.root), project.root), 0
    for _ in range(40):
        paths = rng.sample(NAMES, rng.randint(1, 2))
        project.write({path: rng.choice(CONTENTS) for path in paths})
        first = project.root / paths[0]
        if (odd := rng.random()) < 0.1:
            first.chmod(0o755)
        elif odd < 0.2:
            first.unlink()
            first.symlink_to("value.txt")
        ours = writer.with_files(base, paths)
        project.git("add", "--", *paths)
        assert ours in (None, project.git("write-tree"))
        written += ours is not None
        project.git("reset", "-q", "--hard")
    assert written > 10


@pytest.mark.slow
@pytest.mark.parametrize("meddling", ["true", "git rm -q --cached other.txt"])
def test_each_run_sees_its_own_commit_and_each_turn_the_best(project, tmp_path, meddling):
    seen = tmp_path / "seen"
    project.commit({"lib/note.txt": "none\n"})
    look = f"echo $(git show HEAD:value.txt) $(cat value.txt lib/note.txt) $(git status -suno) >> {seen}"
    project.new("--scope", "lib/**", "--check", f"{look}; test $(cat value.txt) != 102 || {meddling}")
    start = f"echo $(cat value.txt lib/note.txt) >> {tmp_path}/starts"
    edits = ["echo 101 > value.txt", "echo 102 > value.txt; echo some > lib/note.txt"]
    edits += [f"echo {value} > value.txt" for value in (103, 90, 104, 105)]
    project.start(f"{start}; {by_run(*edits)}", 6, "--skip-proof", "--max-discards", 0)
    assert project.outcomes() == ["baseline", "worse", "worse", "worse", "gain", "worse", "worse"]
    expected = {f"{value} {value} none" for value in (100, 101, 103, 90, 104, 105)} | {"102 102 some"}
    assert set(seen.read_text().splitlines()) == expected
    assert (tmp_path / "starts").read_text().splitlines() == ["100 none"] * 4 + ["90 none"] * 2


def worsening(*steps):
    """An agent whose turns are all discarded, and each does one of these things as well."""
    return f"echo 10$AUTORESEARCH_RUN > value.txt; {by_run(*steps)}"


def changed_in(project, run):
    attempt = f"refs/autoresearch/less-cost/{run}"
    return project.git("diff", "--name-status", "--no-renames", "main", attempt, "--", "lib").split()


@pytest.mark.parametrize("removal", ["rm lib/a", "git rm -q lib/a"])
def test_a_file_that_is_deleted_in_two_turns_running(project, tmp_path, removal):
    project.commit({"lib/a": "a\n", "lib/b": "b\n"})
    project.new("--scope", "lib/**")
    agent = f"cat lib/a >> {tmp_path}/starts; {worsening(removal, 'rm lib/a', 'true')}"
    project.start(agent, 3, "--skip-proof")
    assert [changed_in(project, run) for run in (2, 3, 4)] == [["D", "lib/a"], ["D", "lib/a"], []]
    assert (tmp_path / "starts").read_text() == "a\n" * 3


def test_a_by_product_is_left_out_of_any_kind_of_edit(project):
    project.commit({"lib/a": "a\n"})
    project.new("--scope", "lib/**", "--check", "date +%N > other.txt")
    steps = ["echo b > lib/a", "rm lib/a; mkdir lib/a; echo b > lib/a/b"]
    project.start(worsening("true", *(f"{step}; echo ran > other.txt" for step in steps)), 3, "--skip-proof")
    assert project.outcomes() == ["baseline", *["worse"] * 3]
    assert [changed_in(project, run) for run in (3, 4)] == [["M", "lib/a"], ["D", "lib/a", "A", "lib/a/b"]]


def test_a_tree_that_is_replaced_by_its_backup(project):
    project.new()
    swap = "t=$PWD; cp -a $t $t.bak; rm -rf $t; mv $t.bak $t; echo 90 > $t/value.txt"
    project.start(worsening("true", "true", swap), 3, "--skip-proof")
    assert project.best() == "90"


@pytest.mark.slow
def test_an_edit_that_git_cannot_see_by_its_times_is_put_back(project, tmp_path):
    project.git("config", "core.trustctime", "false")
    project.commit({"lib/a": "a\n"})
    project.new("--scope", "lib/**")
    hidden = f"touch -r lib/a {tmp_path}/time; echo b > lib/a; touch -r {tmp_path}/time lib/a"
    agent = f"cat lib/a >> {tmp_path}/starts; {worsening('sleep 1.1', hidden, 'true')}"
    project.start(agent, 3, "--skip-proof")
    assert (tmp_path / "starts").read_text() == "a\n" * 3


@pytest.mark.slow
def test_a_tracked_file_in_a_folder_that_set_up_made_is_put_back(project, tmp_path):
    check = f"cat lib/a >> {tmp_path}/seen; test $(cat value.txt) != 105 || echo spoilt > lib/a"
    project.new("--scope", "lib/**", "--check", check)
    agent = worsening("echo 90 > value.txt; echo a > lib/a")
    project.start(agent, 6, "--skip-proof", "--max-discards", 0, "--setup", "mkdir -p lib")
    assert project.best("lib/a") == "a"
    assert set((tmp_path / "seen").read_text().split()) == {"a"}


def test_attributes_that_a_sparse_checkout_leaves_out_still_count(project):
    project.git("config", "filter.up.clean", "tr a-z A-Z")
    project.commit({"lib/a": "A\n", ".gitattributes": "lib/a filter=up\n"})
    project.git("sparse-checkout", "set", "--no-cone", "/*", "!/.gitattributes", "!/other.txt")
    project.new("--scope", "lib/**")
    project.start(worsening("true", "echo 90 > value.txt; echo b > lib/a"), 2, "--skip-proof")
    assert project.best("lib/a") == "B"
