"""The user's checkout, while an agent that they chat with edits it. Only paths in scope are ever touched."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from autoresearch_tui.callbacks import Say
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.capture import Edit, ignored_in_scope
from autoresearch_tui.workspace.leftovers import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.tree import Tree, TreeStatus, is_among, staging
from autoresearch_tui.workspace.users_tree import UsersTree

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_USERS_FILES = "users-files.json"


@dataclass(frozen=True, slots=True)
class PresentChange:
    edit: Edit
    left_alone: list[str]
    """Changed paths outside the scope, as seen from the project, and the user's own."""
    users_own: list[str]
    """Files in scope that were untracked or ignored before, and so are no part of a change."""
    tracked_left_alone: bool
    untracked: list[str]

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.edit.changes]


class Checkout:
    def __init__(self, repository: Repository, refs: SessionRefs, guard: PathGuard, say: Say) -> None:
        self._repository = repository
        self._refs = refs
        self._guard = guard
        self._tree = UsersTree(repository, say)

    def join_branch(self, best: Revision | None) -> list[str]:
        """Puts the checkout on the session's branch without changing a file. Returns notices."""
        repository, refs = self._repository, self._refs
        head, tip, elsewhere = repository.head(), refs.tip(), refs.checked_out_in()
        if any((repository.git_folder / name).exists() for name in _UNFINISHED):
            raise UserError("A merge, rebase or cherry-pick is under way.", "Finish or abort it first.")
        if unmerged := repository.git.paths("diff-files", "--name-only", "--diff-filter=U", "-z"):
            raise UserError(
                f"A conflict is unresolved in {listed(map(repository.in_project, unmerged))}.",
                "Resolve it, mark that with `git add`, and try again.",
            )
        if elsewhere and elsewhere.resolve() != repository.root:
            raise UserError(
                f"{refs.branch} is checked out in {elsewhere}.", "Switch that checkout to another branch."
            )
        if not all(repository.is_ancestor(needed, head) for needed in (best, tip) if best and needed):
            raise UserError(
                "This checkout lacks the present best, so its change cannot be judged against it.",
                f"Run `git switch --merge {refs.branch}`, which carries your edits over, and try again.",
            )
        notices = []
        if not elsewhere:
            if tip and not repository.is_ancestor(tip, head):
                notices.append(
                    f"Not in this checkout, so taken off {refs.branch}: {self._commits(head, tip)}. "
                    f"It is saved in {refs.hold_unverified(tip)}."
                )
            refs.move(head, expected=tip)
            repository.git.run("symbolic-ref", "HEAD", f"refs/heads/{refs.branch}")
        elif (
            best
            and head != best
            and all(self._in_scope(c.path) for c in repository.changes(best.tree, head.tree))
        ):
            # The agent has committed its change. It is judged like any other, and does not become a baseline.
            notices.append(
                f"Committed since the best, so taken off {refs.branch} and judged with this change: "
                f"{self._commits(best, head)}. It is saved in {refs.hold_unverified(head)}. "
                "To have a commit stay unjudged, as a new baseline, run `start 0` after it."
            )
            refs.move(best, expected=head)
        return notices

    def _commits(self, since: Revision, until: Revision) -> str:
        subjects = self._repository.git.run("log", "--format=%h %s", f"{since.commit}..{until.commit}")
        return listed(subjects.splitlines())

    def present_change(self, best: Revision, by_products: ByProducts) -> PresentChange:
        repository, status = self._repository, self._tree.status()
        new = [path for path in status.untracked if not by_products.covers(path)]
        changed = [p for p in (*status.modified, *new) if not is_our_file(repository.in_project(p))]
        in_best = set(self._tree.listing("ls-tree", "-r", "-z", "--name-only", best.tree, near=changed))
        known = _users_paths(repository, status)
        unignored = self._unignored([path for path in changed if path not in in_best], changed, best)
        _note_users_paths(repository, [*known, *unignored, *status.ignored])
        users = [p for p in changed if p not in in_best and (is_among(p, known) or p in unignored)]
        inside = [p for p in changed if self._in_scope(p) and not p.endswith("/") and p not in users]
        outside = [path for path in (*changed, *status.submodules) if path not in inside]
        with staging(repository, best.tree) as apart:
            content = apart.snapshot(inside)
        ignored = (p for p in status.ignored if not (is_among(p, known) or by_products.covers(p)))
        left_out = ignored_in_scope(self._tree, self._guard, ignored)
        return PresentChange(
            Edit(content, repository.changes(best.tree, content), [], [], [], left_out),
            [repository.in_project(path) for path in outside],
            [repository.in_project(path) for path in users if self._in_scope(path)],
            any(path not in new for path in outside),
            new,
        )

    def _unignored(self, new: list[str], changed: list[str], best: Revision) -> set[str]:
        """Those of the new files that git would ignore, but for an edit of its rules."""
        if not (new and any(Path(path).name == ".gitignore" for path in changed)):
            return set()
        with TemporaryDirectory() as empty, staging(self._repository, best.tree, Path(empty)) as rules:
            files = [path for path in rules.git.paths("ls-files", "-z") if Path(path).name == ".gitignore"]
            rules.git.run("checkout-index", "--", *files)
            options = ("--no-literal-pathspecs", "check-ignore", "--no-index", "--stdin", "-z")
            found = rules.git.ask(*options, stdin="".join(f"./{path}\0" for path in new)) or ""
        return {path.removeprefix("./") for path in found.split("\0")[:-1]}

    def without(self, by_products: ByProducts, change: PresentChange, best: Revision) -> PresentChange:
        """Reads no file again, so that what was edited since stays out of the change."""
        repository = self._repository
        if not (dropped := [path for path in change.untracked if by_products.covers(path)]):
            return change
        with staging(repository, change.edit.tree) as apart:
            apart.set_index(dropped, best)
            content = apart.snapshot([])
        names = set(map(repository.in_project, dropped))
        return replace(
            change,
            edit=replace(change.edit, tree=content, changes=repository.changes(best.tree, content)),
            left_alone=[name for name in change.left_alone if name not in names],
        )

    def stage(self, change: PresentChange, attempt: Revision) -> None:
        """Lets the branch fast-forward over these files, should the change be kept."""
        self._tree.save_staged(change.paths, "HEAD", attempt.tree)
        self._tree.set_index(change.paths, attempt)

    def make_way(self, change: PresentChange, best: Revision, description: str) -> None:
        """Before measuring. Private worktrees need nothing of the checkout."""

    def settle(self, change: PresentChange, best: Revision, *, is_kept: bool) -> list[str]:
        """After the verdict, takes a discarded change out. Returns the files that were edited since, and stay."""
        return [] if is_kept else self._restore(change.paths, best)

    def give_back(self) -> None:
        """Once the workspace is closed, undoes `make_way` for a change that was never settled."""

    def _restore(self, paths: list[str], revision: Revision) -> list[str]:
        """Makes these files those of `revision`, except any edited since they were staged, which it returns."""
        edited = set(self._tree.unstaged()) & set(paths)
        folders = {f"{path}/" for path in paths}
        staged = self._tree.listing("ls-files", "-z", near=paths)
        staged_within = [p for p in staged if is_among(p, folders) and f"{p}/" not in folders]
        self._tree.save_staged(staged_within, "HEAD")
        # Where a file and a folder trade places, putting back either would take the other with it.
        staying = {
            f"{path}/" for path in (*edited, *staged_within, *self._tree.untracked_in_the_way(revision))
        }
        staying |= {f"{above}/" for path in staying for above in Path(path).parents} & folders
        edited = {path for path in paths if is_among(f"{path}/", staying)}
        if settled := [path for path in paths if path not in edited]:
            self._tree.restore(settled, revision)
        if edited:
            self._tree.set_index(sorted(edited), revision)
        return [self._repository.in_project(path) for path in sorted(edited)]

    def _in_scope(self, path: str) -> bool:
        return self._guard.judge(self._repository.in_project(path)) is Access.ALLOWED


class BorrowedCheckout(Checkout):
    """Measuring in place needs the checkout to itself, so the change waits in a ref."""

    _lifted: tuple[list[str], Revision] | None = None

    def make_way(self, change: PresentChange, best: Revision, description: str) -> None:
        if change.tracked_left_alone:
            raise UserError(
                f"Measuring in place would overwrite changes outside the scope: {listed(change.left_alone)}.",
                "Commit or stash them, and try again.",
            )
        if change.paths:
            saved = self._repository.commit(change.edit.tree, best.commit, f"unverified: {description}")
            write_atomically(_lifted_note(self._repository), self._refs.hold_unverified(saved).encode())
            super().stage(change, saved)
            self._restore(change.paths, best)
            self._lifted = change.paths, saved

    def without(self, by_products: ByProducts, change: PresentChange, best: Revision) -> PresentChange:
        return change

    def stage(self, change: PresentChange, attempt: Revision) -> None:
        """The workspace writes a kept change back."""

    def settle(self, change: PresentChange, best: Revision, *, is_kept: bool) -> list[str]:
        self._lifted = None
        _lifted_note(self._repository).unlink(missing_ok=True)
        return []

    def give_back(self) -> None:
        if self._lifted:
            self._restore(*self._lifted)
            _lifted_note(self._repository).unlink()


def tell_of_lifted_change(repository: Repository, say: Say) -> None:
    if (note := _lifted_note(repository)).exists():
        ref = note.read_text()
        say(
            f"An `experiment` that was cut short left your change in {ref}. `git cherry-pick -n {ref}` brings it back."
        )
        note.unlink()


def _lifted_note(repository: Repository) -> Path:
    return repository.private_folder / "lifted-change"


def note_users_files(repository: Repository) -> None:
    """When a session begins: what git does not track now is the user's own."""
    tree = Tree(repository, repository.root, repository.git_folder)
    status = tree.status()
    _note_users_paths(repository, [*status.untracked, *status.ignored, *tree.staged("HEAD", "A")])


def _note_users_paths(repository: Repository, paths: list[str]) -> None:
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    write_atomically(repository.private_folder / _USERS_FILES, json.dumps(sorted(set(paths))).encode())


def _users_paths(repository: Repository, status: TreeStatus) -> set[str]:
    try:
        noted = json.loads((repository.private_folder / _USERS_FILES).read_bytes())
    except (OSError, ValueError):  # A session that was written by hand, or copied here.
        began = SessionFiles(repository.project).contract.stat().st_mtime_ns
        older = (path for path in status.untracked if (repository.root / path).lstat().st_mtime_ns <= began)
        noted = [*older, *status.ignored]
    return {path for path in noted if os.path.lexists(repository.root / path)}
