"""The session's branch, which moves only on a keep, and the refs that hold every attempt."""

from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import Git, GitError
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.repository import Repository, Revision

BRANCH_PREFIX = "autoresearch/"


class SessionRefs:
    def __init__(self, repository: Repository, branch: str) -> None:
        self._repository = repository
        self._git = repository.git
        self.branch = branch
        self._head = f"refs/heads/{branch}"
        self._attempts = f"refs/{branch}"

    def check_isolated(self) -> None:
        cure = "Set `branch` in .autoresearch/settings.toml to a name such as autoresearch/faster."
        if not self.branch.startswith(BRANCH_PREFIX) or self._git.ask("check-ref-format", self._head) is None:
            raise UserError(f"No isolated branch: keeps may not land on {one_line(self.branch)!r}.", cure)
        if self._repository.find("refs/heads/autoresearch"):
            raise UserError(
                f"No isolated branch: a branch named 'autoresearch' stands in the way of {self.branch}.",
                "Rename it: `git branch -m autoresearch autoresearch-old`.",
            )

    def tip(self) -> Revision | None:
        return self._repository.find(self._head)

    def checked_out_in(self) -> Path | None:
        folder = self._git.run("for-each-ref", "--format=%(worktreepath)", self._head)
        return Path(folder) if folder else None

    def advance(self, revision: Revision) -> None:
        """Where someone has the branch checked out, their files follow it, or else git refuses."""
        folder = self.checked_out_in()
        if folder is None or not folder.is_dir():
            self.force(revision)
            return
        try:
            Git(folder).run("merge", "--ff-only", "--no-autostash", "--no-verify-signatures", revision.commit)
        except GitError as error:
            raise UserError(
                f"{self.branch} is checked out in {folder} and cannot move there: {one_line(error.said, 200)}",
                "Stash those changes or switch to another branch, then start again. The keep is safe.",
            ) from error

    def retreat(self, tip: Revision, earlier: Revision) -> None:
        """Moves the branch back. As with `advance`, a checkout of it follows, or else git refuses."""
        folder = self.checked_out_in()
        if folder is not None and folder.is_dir():
            Git(folder).run("update-index", "-q", "--refresh")
            Git(folder).run("read-tree", "-m", "-u", tip.commit, earlier.commit)
        self.force(earlier)

    def force(self, revision: Revision) -> None:
        self._git.run("update-ref", "-m", "autoresearch", self._head, revision.commit)

    def hold(self, run: int, revision: Revision) -> None:
        self._git.run("update-ref", f"{self._attempts}/{run}", revision.commit)

    def hold_unverified(self, revision: Revision) -> str:
        """Saves work that was never judged, and names its ref."""
        ref = f"{self._attempts}/unverified/{revision.tree[:12]}"
        self._git.run("update-ref", ref, revision.commit)
        return ref

    def attempts(self) -> dict[int, Revision]:
        listing = self._git.run("for-each-ref", "--format=%(refname) %(objectname) %(tree)", self._attempts)
        rows = (line.removeprefix(f"{self._attempts}/").split(" ") for line in listing.splitlines())
        return {int(name): Revision(commit, tree) for name, commit, tree in rows if name.isdecimal()}

    def withdraw(self, run: int, revision: Revision) -> str:
        """Frees the number of a run that never reached the log, keeping its work."""
        ref = self.hold_unverified(revision)
        self._git.run("update-ref", "-d", f"{self._attempts}/{run}")
        return ref

    def clear_stale_locks(self) -> None:
        """Only the holder of the session's lock writes these refs, so any lock on them is a dead one's."""
        folder = self._repository.common_folder
        for lock in (folder / f"{self._head}.lock", *(folder / self._attempts).rglob("*.lock")):
            lock.unlink(missing_ok=True)


def free_branch(repository: Repository, slug: str) -> str:
    """A branch name that no earlier session has used."""
    listing = repository.git.run(
        "for-each-ref", "--format=%(refname)", "refs/heads/autoresearch", "refs/autoresearch"
    )
    names = (ref.removeprefix("refs/").removeprefix("heads/").split("/") for ref in listing.splitlines())
    taken = {parts[1] for parts in names if len(parts) > 1}
    candidates = (slug if number == 1 else f"{slug}-{number}" for number in range(1, len(taken) + 2))
    return BRANCH_PREFIX + next(name for name in candidates if name not in taken)
