"""Removes a session's worktrees and private state. Its commits and refs all stay."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.files import write_atomically
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.workspace.checkout import tell_of_lifted_change
from autoresearch_tui.workspace.in_place import InPlace
from autoresearch_tui.workspace.linked import save_changed_linked_files
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, cache_folder, digest
from autoresearch_tui.workspace.scan import remove, unlock
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import git_folder_of

_PLACE = "project"


def remove_workspace(repository: Repository, refs: SessionRefs, say: Say) -> None:
    """The caller holds the session's lock. What a killed loop left unfinished is saved first."""
    end_orphans(digest(str(repository.private_folder)))
    save_changed_linked_files(repository, say)
    checkout = InPlace(repository, refs, say)
    checkout.close()
    tell_of_lifted_change(repository, say)
    remove_abandoned_trees(repository, checkout.save_unfinished_turn)
    home = repository.trees_folder
    listing = repository.git.run("worktree", "list", "--porcelain").split("\n")
    roots = [Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")]
    # By the folder's name alone, since a loop may have run with another cache folder than this one.
    homes = {home, *(above for root in roots for above in root.parents if above.name == home.name)}
    ours = [root for root in roots if homes.intersection(root.parents)]
    for root in ours:
        unlock(root)
        if git_folder := git_folder_of(root):
            checkout.save_unfinished_turn(Tree(repository, root, git_folder))
    for folder in homes:
        remove(folder)
        if folder.exists():
            say(f"Some files in {folder} could not be removed. Nothing needs them any more.")
    for root in ours:
        repository.git.ask("worktree", "remove", "--force", "--force", str(root))
    shutil.rmtree(repository.private_folder)


def note_place(repository: Repository) -> None:
    """Lets a later start see that this folder of a monorepo is no longer there."""
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    write_atomically(repository.private_folder / _PLACE, os.fsencode(repository.project))


def remove_abandoned_trees(repository: Repository, save_work: Callable[[Tree], None]) -> None:
    """Worktrees are found by the project's path, so a move of the project or the cache leaves old ones behind."""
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
    common, own = repository.common_folder, repository.trees_folder.resolve()
    links = {link.parent: _text(link) for link in common.glob("worktrees/*/gitdir")}
    # Listed second, since a session that is just starting makes its private folder before its trees.
    sessions = (*common.glob("autoresearch/*"), *common.glob("worktrees/*/autoresearch/*"))
    in_use = {digest(str(folder)) for folder in sessions if _is_still_there(folder, repository)}
    homes: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for git_folder, link in links.items():
        root = (git_folder / link.rstrip("\n")).resolve().parent
        named = re.search(r"-([0-9a-f]{12})\Z", root.parent.name)
        has_moved = root.parent.name == own.name and root.parent != own
        if named and (has_moved or named[1] not in in_use) and root.parent.parent.name == cache_folder().name:
            homes[root.parent][root] = git_folder
    return homes


def _is_still_there(private_folder: Path, repository: Repository) -> bool:
    place = _text(private_folder / _PLACE)
    return not place or private_folder == repository.private_folder or Path(place).is_dir()


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
