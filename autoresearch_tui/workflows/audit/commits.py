"""Finds the two commits of a range, and gives both the same benchmark."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from autoresearch_tui.contract.measuring_files import looks_like_measuring
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.tree import staging

_OUTPUT = re.compile(r"(?:>|\s-o\s|--out\w*[= ])\s*\S+")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|bench(?:es|marks?)?|conftest)[/._-]|[._](?:test|spec|bench)\.\w+$"
)


def commits_of(repository: Repository, typed: str) -> tuple[Revision, Revision]:
    """As `git diff` reads a range. One name alone is the base."""
    base, dots, head = (*re.split(r"(\.\.\.?)", typed.strip(), maxsplit=1), "", "")[:3]
    old, new = (_commit(repository, name or "HEAD") for name in (base, head))
    if dots == "...":
        if not (fork := repository.git.ask("merge-base", old.commit, new.commit)):
            raise _missing(repository, f"The two sides of {one_line(typed, 80)} have no commit in common.")
        old = _commit(repository, fork)
    if old.tree == new.tree:
        raise UserError(
            f"Both sides of {one_line(typed, 80)} hold the same files, so there is nothing to compare.",
            "Commit the change first, and name the commit before it, as in `audit HEAD~1..HEAD`.",
        )
    return old, new


def _commit(repository: Repository, name: str) -> Revision:
    commit = repository.git.ask("rev-parse", "--verify", "-q", "--end-of-options", name)
    if found := commit and repository.find(commit):
        return found
    problem = f"There is no commit `{one_line(name, 80)}` in this repository."
    if repository.find(f"origin/{name}"):
        raise UserError(problem, f"Write `origin/{name}`.")
    raise _missing(repository, problem)


def _missing(repository: Repository, problem: str) -> UserError:
    if repository.git.ask("rev-parse", "--is-shallow-repository") == "true":
        return UserError(
            f"{problem} It is a shallow clone.",
            "Run `git fetch --unshallow`, and fetch the base's branch. In GitHub Actions, set `fetch-depth: 0`.",
        )
    return UserError(problem, "Name two branches, tags or commits, as in `main..HEAD`, or fetch them first.")


def differing(repository: Repository, old: Revision, new: Revision) -> list[str]:
    """By their paths in the project."""
    paths = (repository.in_project(change.path) for change in repository.changes(old.tree, new.tree))
    return [path for path in paths if not path.startswith("../")]


def without_tests(paths: list[str]) -> list[str]:
    return [path for path in paths if not _TEST.search(path)] or paths


def with_one_benchmark(
    repository: Repository,
    old: Revision,
    new: Revision,
    measuring: str,
    check: str,
    under_test: Collection[str],
) -> tuple[Revision, Revision, list[str]]:
    """Commits that agree in the files that the commands name, and a note on each way in which they were made to.

    `measuring` holds every command but the check. The files `under_test` stay as they are.
    """
    before, after, changed = repository.modes(old), repository.modes(new), differing(repository, old, new)
    others = repository.git.paths("ls-files", "-z", "--others", "--exclude-standard", "--", repository.prefix)
    untracked = [
        path
        for path in _named(f"{measuring}\n{check}", map(repository.in_project, others))
        if path not in before and path not in after and _is_source(repository.project / path)
    ]
    own = [path for path in _named(measuring, changed) if path not in under_test]
    own = [path for path in own if looks_like_measuring(Path(path)) or path not in before]
    own += [path for path in _named(check, changed, folders=False) if path not in before and path not in own]
    if set(own) == set(changed):  # Then the benchmark is itself the code that was changed.
        own = [path for path in own if path not in before]
    added, altered = ([path for path in own if (path in before) is was] for was in (False, True))
    notes = [
        f"Both sides were measured with {whose} {listed(paths)}, which {why}."
        for paths, whose, why in (
            (untracked, "your", "git does not track"),
            (added, "the change's", "the base lacks"),
            (altered, "the base's", "the change alters"),
        )
        if paths
    ]
    return (
        _with(repository, old, new, added, untracked),
        _with(repository, new, old, altered, untracked),
        notes,
    )


def _named(commands: str, paths: Iterable[str], *, folders: bool = True) -> list[str]:
    """Those that the commands name, or that lie in a folder of benchmarks or tests that they name."""
    words = {posixpath.normpath(word) for word in re.findall(r"[\w./+@-]+", _OUTPUT.sub(" ", commands))}
    for module in re.findall(r"-m +([\w.]+)", commands):
        words |= {module.replace(".", "/"), module.replace(".", "/") + ".py"}
    places = {word for word in words | set(map(posixpath.dirname, words)) if _TEST.search(f"{word}/")}
    inside = tuple(f"{place}/" for place in places if folders)
    return [path for path in paths if path in words or path.startswith(inside)]


def _is_source(path: Path) -> bool:
    """A program that was built in the user's checkout holds neither side's code."""
    if path.is_symlink() or not path.is_file() or "__pycache__" in path.parts:
        return False
    with path.open("rb") as file:
        return not (os.access(path, os.X_OK) and b"\0" in file.read(1024))


def _with(
    repository: Repository, revision: Revision, other: Revision, taken: list[str], untracked: list[str]
) -> Revision:
    """No ref leads to it, so git drops it in time."""
    if not (taken or untracked):
        return revision
    with staging(repository, revision.tree) as tree:
        git = tree.git
        if taken:
            entries = git.run("ls-tree", "-z", other.tree, "--", *map(repository.from_root, taken))
            git.run("update-index", "-z", "--index-info", stdin=entries)
        git.run("update-index", "--add", "--", *map(repository.from_root, untracked))
        return repository.commit(git.run("write-tree"), revision.commit, "Add the benchmark")
