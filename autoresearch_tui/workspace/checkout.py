"""The user's checkout, while an agent that they chat with edits it. Only paths in scope are ever touched."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.errors import UserError
from autoresearch_tui.workspace.by_products import ByProducts
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.tree import Tree

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True, slots=True)
class PresentChange:
    edit: Edit
    left_alone: list[str]
    """Changed paths outside the scope, as seen from the project."""
    tracked_left_alone: bool
    untracked: list[str]

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.edit.changes]


class Checkout:
    def __init__(self, repository: Repository, refs: SessionRefs, guard: PathGuard) -> None:
        self._repository = repository
        self._refs = refs
        self._guard = guard
        self._tree = Tree(repository, repository.root, repository.git_folder)

    def join_branch(self, best: Revision | None) -> None:
        """Puts the checkout on the session's branch without changing a file."""
        repository, refs = self._repository, self._refs
        head, tip, elsewhere = repository.head(), refs.tip(), refs.checked_out_in()
        if any((repository.git_folder / name).exists() for name in _UNFINISHED):
            raise UserError("A merge, rebase or cherry-pick is under way.", "Finish or abort it first.")
        if elsewhere and elsewhere.resolve() != repository.root:
            raise UserError(
                f"{refs.branch} is checked out in {elsewhere}.", "Switch that checkout to another branch."
            )
        if not all(repository.is_ancestor(needed, head) for needed in (best, tip) if best and needed):
            raise UserError(
                "This checkout lacks the present best, so its change cannot be judged against it.",
                f"Run `git switch --merge {refs.branch}`, which carries your edits over, and try again.",
            )
        if not elsewhere:
            if tip and not repository.is_ancestor(tip, head):
                refs.hold_unverified(tip)
            refs.move(head, expected=tip)
            repository.git.run("symbolic-ref", "HEAD", f"refs/heads/{refs.branch}")
        elif (
            best
            and head != best
            and all(self._in_scope(c.path) for c in repository.changes(best.tree, head.tree))
        ):
            # The agent has committed its change. It is judged like any other, and does not become a baseline.
            refs.hold_unverified(head)
            refs.move(best, expected=head)

    def present_change(self, best: Revision, by_products: ByProducts) -> PresentChange:
        repository, status = self._repository, self._tree.status()
        new = [path for path in status.untracked if not by_products.covers(path)]
        changed = [p for p in (*status.modified, *new) if not is_our_file(repository.in_project(p))]
        inside = [path for path in changed if self._in_scope(path) and not path.endswith("/")]
        outside = [path for path in (*changed, *status.submodules) if path not in inside]
        with tempfile.TemporaryDirectory() as scratch:
            apart = Tree(repository, repository.root, repository.git_folder, index=Path(scratch, "index"))
            apart.git.run("read-tree", best.tree)
            content = apart.snapshot(inside)
        edit = Edit(content, repository.changes(best.tree, content), [], [], [])
        tracked = any(path not in new for path in outside)
        return PresentChange(edit, [repository.in_project(path) for path in outside], tracked, new)

    def without(self, by_products: ByProducts, change: PresentChange, best: Revision) -> PresentChange:
        """Reads no file again, so that what was edited since stays out of the change."""
        repository = self._repository
        if not (dropped := [path for path in change.untracked if by_products.covers(path)]):
            return change
        with tempfile.TemporaryDirectory() as scratch:
            apart = Tree(repository, repository.root, repository.git_folder, index=Path(scratch, "index"))
            apart.git.run("read-tree", change.edit.tree)
            apart.set_index(dropped, best)
            content = apart.snapshot([])
        names = set(map(repository.in_project, dropped))
        return replace(
            change,
            edit=Edit(content, repository.changes(best.tree, content), [], [], []),
            left_alone=[name for name in change.left_alone if name not in names],
        )

    def stage(self, change: PresentChange, attempt: Revision) -> None:
        """Lets the branch fast-forward over these files, should the change be kept."""
        self._tree.set_index(change.paths, attempt)

    def restore(self, paths: list[str], revision: Revision) -> list[str]:
        """Makes these files those of `revision`, except any edited since they were staged, which it returns."""
        git = self._tree.git
        edited = set(git.paths("diff", "--name-only", "-z")) & set(paths)
        in_the_way = tuple(f"{path}/" for path in self._tree.untracked_in_the_way(revision))
        edited |= {path for path in paths if f"{path}/".startswith(in_the_way)}
        if settled := [path for path in paths if path not in edited]:
            self._tree.note_times(settled)
            source = (f"--source={revision.commit}", "--staged", "--worktree")
            git.run(
                "restore", *source, "--pathspec-from-file=-", "--pathspec-file-nul", stdin="\0".join(settled)
            )
            self._tree.renew_times(settled)
        if edited:
            self._tree.set_index(sorted(edited), revision)
        return [self._repository.in_project(path) for path in sorted(edited)]

    def _in_scope(self, path: str) -> bool:
        return self._guard.judge(self._repository.in_project(path)) is Access.ALLOWED
