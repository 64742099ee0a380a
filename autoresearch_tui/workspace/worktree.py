"""A private worktree, which outlasts the loop and can be filled again, and the stage on which it is measured."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from autoresearch_tui.system.git import Git, GitBatch
from autoresearch_tui.workspace.leftovers import SetUp
from autoresearch_tui.workspace.repository import FileChange, Repository, Revision, linked_git_folder
from autoresearch_tui.workspace.scan import Scan, remove, signature, unlock
from autoresearch_tui.workspace.submodules import recorded_submodules
from autoresearch_tui.workspace.tree import Tree

MOST_EDITS = 100
"""For more files than this, naming each to git saves nothing."""
_READY = "autoresearch-ready"


class Worktree(Tree):
    def __init__(self, repository: Repository, root: Path, start: Revision, recipe: str) -> None:
        """Takes up the tree at `root`, or adds one. A set-up by another `recipe` does not count."""
        git_folder = unlocked_git_folder(root)
        if git_folder is None or not (git_folder / _READY).exists():
            vacate(root)
            # Locked, or `git worktree prune` would drop a tree while it stands on the stage.
            repository.git.run(
                "worktree", "add", "-f", "-f", "--lock", "--detach", "--no-checkout", str(root), start.commit
            )
            git_folder = linked_git_folder(root)
            (git_folder / _READY).touch()
        super().__init__(repository, root, git_folder)
        self.clear_stale_locks()
        self.home = root
        """Where it lies while it is not on the stage."""
        self._git_link = (root / ".git").read_bytes()
        found = SetUp.read(self)
        self.set_up = found if found and found.recipe == recipe else None
        self.is_stale = False
        """It must be reset before code runs in it again."""
        self.is_outdated = False
        self.is_used = False
        """Code may have run in it since it was last mended."""
        self.scan: Scan | None = None
        """As it was last mended, if no code has run in it since."""
        self._scan_before: Scan | None = None
        self._switched: list[str] = []
        self._git_as_left: object = None
        self._has_unscanned_files = False
        """A scan stays out of the folders that set-up made, where a later commit may have files."""
        own_refs = Git(repository.root, {"GIT_DIR": str(git_folder)})
        self._head = GitBatch(own_refs, "update-ref", "--no-deref", "--stdin")
        unlock(root, found.products if found else ())

    @property
    def is_gone(self) -> bool:
        return _is_gone(self.root)

    @property
    def is_whole(self) -> bool:
        """One that cannot be entered is, as far as can be told. An emptied one needs no project yet."""
        try:
            (self.root / ".git").stat()
            return not self.is_gone and (self.held is None or bool(self.project.stat()))
        except OSError as error:
            return isinstance(error, PermissionError) and not self.is_gone

    def missing_products(self) -> list[str]:
        return self.set_up.missing(self) if self.set_up else []

    def outdate(self) -> None:
        """It is made afresh when it next changes its code."""
        self.is_outdated = True
        SetUp.forget(self)

    def empty(self) -> None:
        SetUp.forget(self)
        self.set_up = self.held = self.scan = self._scan_before = None
        self.is_stale, self.is_used, self._has_unscanned_files = True, False, False
        vacate(self.root)
        self.root.mkdir(parents=True)
        (self.root / ".git").write_bytes(self._git_link)
        (self.git_folder / "index.lock").unlink(missing_ok=True)
        (self.git_folder / "index").unlink(missing_ok=True)

    def checkout(self, revision: Revision, differing: Iterable[str] | None = None) -> list[str]:
        is_first = self.held is None
        paths = super().checkout(revision, differing)
        if self.set_up and self.set_up.encloses_any(self.git.paths("ls-files", "-z") if is_first else paths):
            self._has_unscanned_files = True
        return paths

    def switch(self, revision: Revision) -> tuple[list[str], bool]:
        """Checks it out. Returns the paths that differed, and whether untracked files may be left."""
        held, is_known = self.held, self._only_git_wrote()
        self._scan_before, self.scan = self.scan, None
        if held and is_known:
            changes = self.repository.changes(held.tree, revision.tree)
            paths = [change.path for change in changes]
            differing = {*paths, *self._switched}  # Code may have written those as well.
            if not (all(map(_is_edit, changes)) and self._checkout_only(revision, differing)):
                self.checkout(revision, differing)
        else:
            paths = self.checkout(revision)
        self._git_as_left = self._git_now()
        self._switched = [path for path in paths if os.path.lexists(self.root / path)]
        return paths, not (held and is_known) or any(path.endswith(".gitignore") for path in paths)

    def moves_submodule(self, revision: Revision, differing: list[str]) -> bool:
        """Then set-up must run again, since it fetches the submodules and may build them."""
        known = self.set_up.submodules if self.set_up else {}
        if not any(path in known or (self.root / path).is_dir() for path in differing):
            return False
        return recorded_submodules(self, revision.commit) != known

    def _checkout_only(self, revision: Revision, paths: set[str]) -> bool:
        """Spares git a look at every other file. False if it takes a whole checkout."""
        if (
            not 0 < len(paths) <= MOST_EDITS
            or self._has_unscanned_files
            or self._git_now() != self._git_as_left
        ):
            return False
        self.note_times(paths)
        self.held = None
        if self.git.ask("checkout", "-q", revision.commit, "--", *paths) is None:
            return False
        self._head.run(f"start\nupdate HEAD {revision.commit}\ncommit\n", "commit: ok\n")
        self.renew_times(paths)
        self.held = revision
        return True

    def _git_now(self) -> object:
        """It includes the root, because a git process that stays would go on reading a replaced one."""
        own = (self.git_folder / name for name in ("index", "HEAD", "reftable/tables.list"))
        files = (*own, self.repository.common_folder / "info" / "exclude")
        return self.root.stat().st_ino, *map(signature, files)

    def _only_git_wrote(self) -> bool:
        """Whether all that has changed since just before the last switch is what that switch wrote."""
        if not (self.scan and self._scan_before and self.set_up) or self.set_up.submodules:
            return False
        return self.scan.is_like(self._scan_before, self._switched) and self.scan.still_holds(self.root)


def _is_edit(change: FileChange) -> bool:
    return not change.is_new and change.mode.startswith("100") and not change.path.endswith(".gitattributes")


def git_folder_of(root: Path) -> Path | None:
    """Where git keeps this worktree's state, if the two still know each other."""
    try:
        folder = linked_git_folder(root)
        return folder if (folder / "gitdir").is_file() else None
    except (OSError, ValueError):
        return None


def unlocked_git_folder(root: Path) -> Path | None:
    if _is_gone(root):
        return None
    return git_folder_of(root) or (git_folder_of(root) if unlock(root) else None)


def vacate(root: Path) -> None:
    remove(root)
    if root.exists():  # It holds files of another user, such as a container's.
        root.rename(root.with_name(f"unremovable-{time.time_ns()}"))


def _is_gone(root: Path) -> bool:
    return root.is_symlink() or not root.is_dir()


class Stage:
    """The one path at which measuring trees take turns, because two paths can differ in speed by themselves."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._tree: Worktree | None = None
        self.was_deleted = False
        """By code that ran on it."""

    def put(self, tree: Worktree | None) -> None:
        self.replace_if_deleted()
        if self._tree is tree:
            return
        if self._tree is not None:
            self._tree.root = self._tree.root.rename(self._tree.home)
            self._tree = None
        if tree is not None:
            if tree.is_gone:
                tree.empty()
            tree.root = tree.root.rename(self.path)
            self._tree = tree

    def replace_if_deleted(self) -> None:
        if self._tree and not self._tree.is_whole:
            self.was_deleted = self._tree.is_used
            self._tree.empty()

    def clear_after_a_kill(self) -> None:
        if os.path.lexists(self.path):
            git_folder = unlocked_git_folder(self.path)
            name = Path((git_folder / "gitdir").read_text().rstrip("\n")).parent.name if git_folder else ""
            if name and not self.path.with_name(name).exists():
                self.path.rename(self.path.with_name(name))
            else:
                vacate(self.path)
