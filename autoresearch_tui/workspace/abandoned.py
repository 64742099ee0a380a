"""Worktrees are found by the project's path, so a project that is renamed or copied leaves its old ones behind."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from autoresearch_tui.files import write_atomically
from autoresearch_tui.workspace.damage import remove, unlock
from autoresearch_tui.workspace.repository import Repository, cache_folder, digest
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import git_folder_of

_PLACE = "project"


def note_place(repository: Repository) -> None:
    """Lets a later start see that this folder of a monorepo is no longer there."""
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    write_atomically(repository.private_folder / _PLACE, os.fsencode(repository.project))


def remove_abandoned_trees(repository: Repository, save_work: Callable[[Tree], None]) -> None:
    common = repository.common_folder.resolve()
    for home, trees in _abandoned(repository).items():
        owners = filter(None, map(git_folder_of, home.glob("*")))
        # In a copy of a repository, they are still the original's.
        if all(owner.is_relative_to(common) for owner in owners):
            for root, git_folder in trees.items():
                if root.is_dir():
                    unlock(root)
                    save_work(Tree(repository, root, git_folder))
            remove(home)
        for git_folder in trees.values():  # `git worktree remove` refuses a tree whose link back is broken.
            remove(git_folder)


def _abandoned(repository: Repository) -> dict[Path, dict[Path, Path]]:
    """For each folder in the cache that no session would now use: its trees, and git's record of each."""
    common = repository.common_folder
    links = {link.parent: _text(link) for link in common.glob("worktrees/*/gitdir")}
    # Listed second, since a session that is just starting makes its private folder before its trees.
    sessions = (*common.glob("autoresearch/*"), *common.glob("worktrees/*/autoresearch/*"))
    in_use = {digest(str(folder)) for folder in sessions if _is_in_place(folder, repository)}
    homes: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for git_folder, link in links.items():
        root = (git_folder / link.rstrip("\n")).resolve().parent
        named = re.search(r"-([0-9a-f]{12})\Z", root.parent.name)
        if named and named[1] not in in_use and root.parent.parent.name == cache_folder().name:
            homes[root.parent][root] = git_folder
    return homes


def _is_in_place(private_folder: Path, repository: Repository) -> bool:
    place = _text(private_folder / _PLACE)
    return not place or private_folder == repository.private_folder or Path(place).is_dir()


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
