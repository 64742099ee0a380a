"""Git commands that stay must act as those that are started each time."""

import gc

import psutil
import pytest

from autoresearch_tui.system import git
from autoresearch_tui.system.git import GitError
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository


@pytest.fixture(params=["stays", "old git"])
def repository(request, project, monkeypatch):
    if request.param == "old git":
        monkeypatch.setattr(git, "_FLUSHES_ITS_ANSWERS", (99, 0))
    return Repository(project.root)


@pytest.mark.parametrize("message", ["one line", "naïve 速い\n\nbody\n", "-m\n\nparent 0\n\n"])
def test_a_commit_is_the_one_that_git_would_make(project, repository, monkeypatch, message):
    head = repository.head()
    ours = repository.commit(head.tree, head.commit, message).commit
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", project.git("log", "-1", "--format=%aI", ours))
    assert project.git("commit-tree", "-p", head.commit, "-m", message, head.tree) == ours


def test_changes_are_read_whole_and_a_missing_tree_is_an_error(project, repository):
    before = repository.head()
    names = [f"end {n}\n{'x' * 200}" for n in range(300)]
    project.commit(dict.fromkeys(names, "new\n"))
    with pytest.raises(GitError):
        repository.changes(before.tree, "1" * len(before.tree))
    assert [change.path for change in repository.changes(before.tree, repository.head().tree)] == sorted(
        names
    )
    assert repository.changes(before.tree, before.tree) == []


def test_a_refused_write_loses_nothing_and_the_next_one_works(repository):
    refs, first = SessionRefs(repository, "autoresearch/x"), repository.head()
    second = repository.commit(first.tree, first.commit, "second")
    refs.hold(1, first)
    refs.hold(1, second)
    assert refs.attempts() == {1: second}
    assert list(repository.refs_under("refs/autoresearch/x/unverified/").values()) == [first]


def test_it_starts_again_when_killed_and_ends_with_its_owner(project):
    others = set(psutil.Process().children())
    repository = Repository(project.root)
    tree = repository.head().tree
    repository.changes(tree, tree)
    (child,) = set(psutil.Process().children()) - others
    child.kill()
    child.wait()
    assert repository.changes(tree, tree) == []
    del repository
    gc.collect()
    assert set(psutil.Process().children()) <= others
