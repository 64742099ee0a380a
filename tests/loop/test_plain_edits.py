"""Turns that only rewrite files take short cuts past git's index. They must give what git itself would."""

import random

import pytest

from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.tree_writer import TreeWriter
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
