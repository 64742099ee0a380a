"""The session's branch, which moves only on a keep, and the refs that hold every attempt.

Each write names the value that it expects, so that git refuses it if someone else was there first.
"""

from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import GitBatch, GitError
from autoresearch_tui.text import listed, numbered, one_line
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.users_tree import UsersTree

BRANCH_PREFIX = "autoresearch/"


class BranchMoved(UserError):
    def __init__(self, branch: str) -> None:
        super().__init__(f"{branch} was moved or deleted meanwhile, and is left as it is.", "Try again.")


class SessionRefs:
    def __init__(self, repository: Repository, branch: str) -> None:
        self._repository = repository
        self._git = repository.git
        self._updates = GitBatch(repository.git, "update-ref", "--stdin", "-z")
        self.branch = branch
        self.ref = f"refs/heads/{branch}"
        self._attempts = f"refs/{branch}"

    def check_isolated(self) -> None:
        cure = "Set `branch` in .autoresearch/settings.toml to a name such as autoresearch/faster."
        if not self.branch.startswith(BRANCH_PREFIX) or self._git.ask("check-ref-format", self.ref) is None:
            raise UserError(f"No isolated branch: keeps may not land on {one_line(self.branch)!r}.", cure)
        if self._repository.find("refs/heads/autoresearch"):
            raise UserError(
                f"No isolated branch: a branch named 'autoresearch' stands in the way of {self.branch}.",
                "Rename it: `git branch -m autoresearch autoresearch-old`.",
            )

    def tip(self) -> Revision | None:
        return self._repository.find(self.ref)

    def checked_out_in(self) -> Path | None:
        folder = self._git.run("for-each-ref", "--format=%(worktreepath)", self.ref)
        return Path(folder) if folder else None

    def advance(self, revision: Revision, *, expected: Revision | None, say: Say) -> None:
        """Where someone has the branch checked out, their files follow it, or else git refuses."""
        listing = self._git.run("for-each-ref", "--format=%(objectname) %(worktreepath)", self.ref)
        tip, _, folder = listing.partition(" ")
        if tip != _id(expected):
            raise BranchMoved(self.branch)
        if not (folder and Path(folder).is_dir()):
            self.move(revision, expected=expected)
            return
        options = ("--ff-only", "--no-autostash", "--no-verify-signatures", "--no-overwrite-ignore")
        try:
            tree = UsersTree(Repository(Path(folder)), say)
            with tree.moving_to(revision):
                tree.git.run("merge", *options, revision.commit)
        except GitError as error:
            self._check_tip(expected)
            raise UserError(
                f"{self.branch} is checked out in {folder} and cannot move there: {one_line(error.said, 200)}",
                "Stash or move those files, or switch to another branch. Then start again, and it catches up.",
            ) from error

    def retreat(self, tip: Revision, earlier: Revision, say: Say) -> None:
        """Moves the branch back, or aside. As with `advance`, a checkout of it follows, or else git refuses."""
        folder = self.checked_out_in()
        if folder is None or not folder.is_dir():
            self.move(earlier, expected=tip)
            return
        tree = UsersTree(Repository(folder), say)
        if in_the_way := tree.untracked_in_the_way(earlier):
            raise UserError(
                f"Moving {self.branch} back would overwrite {listed(in_the_way)}, "
                f"which git does not track in {folder}.",
                "Move it away, or switch to another branch, and try again.",
            )
        with tree.moving_to(earlier):
            tree.git.run("read-tree", "-m", "-u", tip.commit, earlier.commit)
            self.move(earlier, expected=tip)

    def move(self, revision: Revision, *, expected: Revision | None) -> None:
        """Touches no file. With None, the branch must not exist yet."""
        try:
            self._git.run("update-ref", "-m", "autoresearch", self.ref, revision.commit, _id(expected))
        except GitError:
            self._check_tip(expected)
            raise

    def delete(self, *, expected: Revision) -> None:
        """A branch that has moved holds someone's work, and stays."""
        self._git.ask("update-ref", "-d", self.ref, expected.commit)

    def _check_tip(self, expected: Revision | None) -> None:
        if self.tip() != expected:
            raise BranchMoved(self.branch)

    def attempt_ref(self, run: int) -> str:
        return f"{self._attempts}/{run}"

    def hold(self, run: int, revision: Revision, *, expected: Revision | None = None) -> None:
        """Whatever else is found under this run's number is saved first."""
        ref = self.attempt_ref(run)
        try:
            self._update(ref, revision.commit, _id(expected))
        except GitError:
            found = self._repository.find(ref)
            if found and found not in (revision, expected):
                self.hold_unverified(found)
            self._update(ref, revision.commit, _id(found))

    def hold_unverified(self, revision: Revision) -> str:
        """Saves work that was never judged, and names its ref."""
        ref = f"{self._attempts}/unverified/{revision.tree[:12]}"
        if self._repository.find(ref) not in (None, revision):  # The same files, with another history.
            ref += f"-{revision.commit[:12]}"
        return self._create(ref, revision.commit)

    def hold_former(self, tip: Revision) -> str:
        """Saves the branch as it was before it moved to another base, and names the ref."""
        return self._create(f"{self._attempts}/former/{tip.commit[:12]}", tip.commit)

    def hold_displaced(self, target: str) -> None:
        """Keeps git from collecting what a ref of the user's named before the agent changed it."""
        self._create(f"{self._attempts}/displaced/{target}", target)

    def _create(self, ref: str, target: str) -> str:
        try:
            self._update(ref, target, "")
        except GitError:
            if self._git.ask("rev-parse", "--verify", "-q", ref) != target:
                raise
        return ref

    def _update(self, ref: str, new: str, old: str) -> None:
        self._updates.run(f"start\0update {ref}\0{new}\0{old or '0' * len(new)}\0commit\0", "commit: ok\n")

    def attempts(self) -> dict[int, Revision]:
        found = self._repository.refs_under(f"{self._attempts}/")
        return {int(name): revision for name, revision in found.items() if name.isdecimal()}

    def withdraw(self, run: int, revision: Revision) -> str:
        """Frees the number of a run that never reached the log, keeping its work."""
        ref = self.hold_unverified(revision)
        self._git.run("update-ref", "-d", self.attempt_ref(run), revision.commit)
        return ref

    def clear_stale_locks(self) -> None:
        """Only the holder of the session's lock writes these refs, so any lock on them is a dead one's."""
        folder = self._repository.common_folder
        for lock in (folder / f"{self.ref}.lock", *(folder / self._attempts).rglob("*.lock")):
            if lock.is_file():  # A reftable repository has no such folders.
                lock.unlink()


def _id(revision: Revision | None) -> str:
    """To git, an empty old value means that the ref must not exist."""
    return revision.commit if revision else ""


def free_branch(repository: Repository, slug: str) -> str:
    """A branch name that no earlier session has used."""
    listing = repository.git.run(
        "for-each-ref", "--format=%(refname)", "refs/heads/autoresearch", "refs/autoresearch"
    )
    names = (ref.removeprefix("refs/").removeprefix("heads/").split("/") for ref in listing.splitlines())
    taken = {parts[1] for parts in names if len(parts) > 1}
    return BRANCH_PREFIX + next(name for name in numbered(slug) if name not in taken)
