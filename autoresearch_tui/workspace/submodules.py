"""Git's checkout leaves submodules as they are. This moves those of the user's checkout, and loses nothing."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from autoresearch_tui.callbacks import Say, ignore
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository, Revision, digest
from autoresearch_tui.workspace.tree import Tree, TreeStatus
from autoresearch_tui.workspace.users_tree import UsersTree


def recorded_submodules(tree: Tree, commit: str) -> dict[str, str]:
    """The commit of each, by its path."""
    entries = (entry.split("\t", 1) for entry in tree.git.paths("ls-tree", "-r", "-z", commit))
    return {path: about.split()[2] for about, path in entries if about.startswith(SUBMODULE_MODE)}


def submodule_trees(tree: Tree) -> Iterator[Tree]:
    """Those that are checked out, at any depth."""
    for path in recorded_submodules(tree, "HEAD") if (tree.root / ".gitmodules").exists() else ():
        if inner := _tree_at(tree.root / path):
            yield inner
            yield from submodule_trees(inner)


def changes_in_submodules(tree: Tree, status: TreeStatus) -> tuple[list[str], list[str]]:
    """The tracked paths that changed, and the untracked ones, at any depth."""
    changed, untracked = [*status.moved], []
    for path in status.submodules:
        if path not in status.moved and (inner := _tree_at(tree.root / path)):
            within = inner.status()
            deeper = changes_in_submodules(inner, within)
            changed += [f"{path}/{name}" for name in (*within.modified, *deeper[0])]
            untracked += [f"{path}/{name}" for name in (*within.untracked, *deeper[1])]
    return changed, untracked


def checkout_with_submodules(tree: Tree, revision: Revision, say: Say) -> None:
    if in_the_way := tree.untracked_in_the_way(revision):
        raise UserError(
            f"Working in place would overwrite {listed(in_the_way)}, which git does not track in {tree.root}.",
            "Move it away, or leave out `--in-place`.",
        )
    differing = tree.differences(revision)
    new = [path for path in differing if not os.path.lexists(tree.root / path)]
    if any((tree.root / path).is_dir() for path in differing):
        _set_leaving_aside(tree, revision, say)
    tree.checkout(revision, differing)
    if tree.has_changed_submodules or any((tree.root / path).is_dir() for path in differing):
        _follow(tree, new, say)
        tree.has_changed_submodules, tree.strays = False, []


def _set_leaving_aside(tree: Tree, revision: Revision, say: Say) -> None:
    """Git would leave a submodule that the commit lacks standing, to be measured."""
    staying = recorded_submodules(tree, revision.commit)
    declared = tree.git.ask("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
    for path in recorded_submodules(tree, "HEAD"):
        if path not in staying and f"\n{path}\0" in declared and (tree.root / path / ".git").exists():
            aside = _aside(tree, path)
            aside.parent.mkdir(exist_ok=True)
            if aside.exists():
                aside.rename(f"{aside}-{time.time_ns()}")
            shutil.move(tree.root / path, aside)
            say(f"The submodule {path} is not in this commit, so it waits in {aside}.")


def _follow(tree: Tree, new: list[str], say: Say) -> None:
    """Brings each to the commit that HEAD records. One that the user never fetched stays empty."""
    for path, commit in recorded_submodules(tree, "HEAD").items():
        place = tree.root / path
        if place.is_dir() and not any(place.iterdir()):
            if _aside(tree, path).exists():
                place.rmdir()
                shutil.move(_aside(tree, path), place)
            elif path in new:
                tree.repository.git.run("submodule", "update", "--init", "--recursive", "--", path)
        if inner := _tree_at(place, say):
            inner.strays = [
                name.removeprefix(f"{path}/") for name in tree.strays if name.startswith(f"{path}/")
            ]
            inner.has_changed_submodules = bool(inner.strays)
            _move(inner, commit, say)


def _move(tree: UsersTree, commit: str, say: Say) -> None:
    repository, was_on = tree.repository, tree.git_folder / "autoresearch-was-on"
    if not repository.find(commit):
        repository.git.ask("fetch", "-q", "--no-recurse-submodules")
    if not repository.find(commit):
        repository.git.ask("fetch", "-q", "--no-recurse-submodules", "origin", commit)
    target = repository.find(commit)
    if target is None:
        raise UserError(
            f"The submodule {tree.root} lacks the commit {commit[:12]}.", "Fetch it there, then start again."
        )
    if _save_work(tree, say) or repository.head() != target or tree.has_changed_submodules:
        if branch := repository.current_branch():
            was_on.write_text(branch)
        checkout_with_submodules(tree, target, say)
        if was_on.exists() and repository.find(f"refs/heads/{was_on.read_text()}") == target:
            tree.git.run("symbolic-ref", "HEAD", f"refs/heads/{was_on.read_text()}")
            was_on.unlink()


def _save_work(tree: UsersTree, say: Say) -> bool:
    status, head = tree.status(), tree.repository.head()
    new = [path for path in status.untracked if path in tree.strays and not path.endswith("/")]
    tree.save_staged(tree.unstaged(), "HEAD")
    content = tree.snapshot([*status.modified, *new])
    if content != head.tree:
        saved = tree.repository.commit(content, head.commit, "unverified: work in progress").commit
        ref = f"refs/autoresearch/unverified/{saved[:12]}"
        tree.git.run("update-ref", ref, saved, "")
        say(f"Changes in the submodule {tree.root} are saved. See them there with `git show {ref}`.")
    return content != head.tree


def _tree_at(place: Path, say: Say = ignore) -> UsersTree | None:
    if not (place / ".git").exists():
        return None
    repository = Repository(place)
    return UsersTree(repository, say) if repository.root == place.resolve() else None


def _aside(tree: Tree, path: str) -> Path:
    return tree.git_folder / "autoresearch-submodules" / f"{Path(path).name}-{digest(path)}"
