"""Writes the review branches, all or none, and moves only those that are still as it left them."""

from dataclasses import dataclass

from autoresearch_tui.redaction import redact
from autoresearch_tui.text import numbered
from autoresearch_tui.workspace.refs import BRANCH_PREFIX
from autoresearch_tui.workspace.repository import Repository, Revision

_ROOT = "autoresearch-review"


@dataclass(frozen=True, slots=True)
class BranchDraft:
    name: str
    """The last part of the branch's name."""
    commits: list[tuple[str, str]]
    """The tree and the message of each, oldest first."""


class ReviewBranches:
    """Beside the session's attempts, a ref for each branch remembers where this class put it."""

    def __init__(self, repository: Repository, session_branch: str, base: Revision) -> None:
        self._repository = repository
        self._git = repository.git
        self._base = base
        self._session = session_branch.removeprefix(BRANCH_PREFIX)
        self._receipts = f"refs/{session_branch}/review/"
        self._pushed = f"refs/{session_branch}/pushed/"
        self._heads = repository.refs_under("refs/heads/")
        self._made = repository.refs_under(self._receipts)
        self._updates: list[str] = []
        self.notices: list[str] = []

    def prepare(self, proposals: list[BranchDraft]) -> list[tuple[str, Revision]]:
        """Returns each proposal's branch. Nothing has moved until `commit`."""
        placed = [self._place(proposal) for proposal in proposals]
        wanted = {name for name, _ in placed}
        for name, revision in self._made.items():
            if name not in wanted and self._is_untouched(name) and not self._is_in_use(name):
                self._updates += [
                    f"delete refs/heads/{name} {revision.commit}",
                    f"delete {self._receipts}{name} {revision.commit}",
                ]
                self.notices.append(f"Removed {name}, which an earlier finalize made and is out of date.")
        return placed

    def commit(self) -> None:
        """Git refuses the lot if any branch has changed since it was read."""
        lines = "".join(f"{update}\n" for update in self._updates)
        self._git.run("update-ref", "-m", "autoresearch: finalize", "--stdin", stdin=lines)

    def _place(self, proposal: BranchDraft) -> tuple[str, Revision]:
        roots = numbered(_ROOT)
        while True:
            name = f"{next(roots)}/{self._session}/{proposal.name}"
            present = self._heads.get(name)
            if present is None:
                if not any(f"{name}/".startswith(f"{b}/") or b.startswith(f"{name}/") for b in self._heads):
                    return name, self._set(name, proposal, "create", "")
                continue
            if self._is_untouched(name):
                in_use = self._is_in_use(name)
                if present.tree == proposal.commits[-1][0] and (in_use or self._matches(present, proposal)):
                    return name, present
                if not in_use:
                    return name, self._set(name, proposal, "update", f" {present.commit}")
            self.notices.append(f"{name} is yours now, changed or in use, so it stays as it is.")

    def _set(self, name: str, proposal: BranchDraft, verb: str, old: str) -> Revision:
        revision = self._base
        for tree, message in proposal.commits:
            revision = self._repository.commit(tree, revision.commit, message)
        receipt, made = f"{self._receipts}{name} {revision.commit}", self._made.get(name)
        self._updates += [
            f"{verb} refs/heads/{name} {revision.commit}{old}",
            f"update {receipt} {made.commit}" if made else f"create {receipt}",
        ]
        return revision

    def _is_untouched(self, name: str) -> bool:
        return name in self._heads and self._heads[name] == self._made.get(name)

    def _is_in_use(self, name: str) -> bool:
        """Checked out, merged, tagged, built upon, or pushed other than by `finalize --pr`."""
        holders = self._git.run(
            "for-each-ref",
            "--format=%(refname)%(worktreepath)",
            f"--contains={self._heads[name].commit}",
            *("refs/heads", "refs/remotes", "refs/tags"),
        )
        pushed = self._repository.refs_under(self._pushed)
        ours = [f"/{each}" for each, revision in pushed.items() if revision == self._heads[name]]
        return any(
            holder != f"refs/heads/{name}"
            and not (holder.startswith("refs/remotes/") and holder.endswith((*ours,)))
            for holder in holders.split("\n")
        )

    def _matches(self, tip: Revision, proposal: BranchDraft) -> bool:
        commit = tip.commit
        for tree, message in reversed(proposal.commits):
            header, _, written = self._git.run("cat-file", "commit", commit).partition("\n\n")
            tree_line, parent_line, *_ = header.split("\n")
            if (tree_line, written) != (f"tree {tree}", redact(message)):
                return False
            commit = parent_line.removeprefix("parent ")
        return commit == self._base.commit
