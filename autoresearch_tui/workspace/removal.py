"""Removes a session's worktrees and private state. Its commits and refs all stay."""

import shutil
from pathlib import Path

from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.workspace.abandoned import remove_abandoned_trees
from autoresearch_tui.workspace.base import Say
from autoresearch_tui.workspace.damage import remove, unlock
from autoresearch_tui.workspace.in_place import InPlace
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, digest
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import git_folder_of


def remove_workspace(repository: Repository, refs: SessionRefs, say: Say) -> None:
    """The caller holds the session's lock. What a killed loop left unfinished is saved first."""
    end_orphans(digest(str(repository.private_folder)))
    checkout = InPlace(repository, refs, say)
    checkout.close()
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
