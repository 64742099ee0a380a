"""Halts when the agent has moved or deleted a ref. The user's own work with git goes on undisturbed."""

import shlex
from itertools import takewhile
from pathlib import Path

from autoresearch_tui.jobs.stop_rules import Stopped, StopRule, Violation, halt
from autoresearch_tui.loop.guards.git_commands import writes_stash
from autoresearch_tui.loop.guards.git_trail import GitTrail, writes_ref
from autoresearch_tui.loop.record.recovery import logged_best
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.scan import Signature
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.watch import RefWatch, SharedRefs

_NEW_BASELINE = "It stays as it is. Start again: any new commits on it become the new baseline."
Damage = tuple[str, str]
"""What happened, and the way back."""


class RefGuard:
    def __init__(self, session: OpenSession, folder: Path) -> None:
        self._session = session
        self._refs = session.spec.refs
        self._watch = RefWatch(session.spec.repository)
        self.trail = GitTrail(folder)
        self._before = SharedRefs({}, [])
        self._head: list[Signature] = []
        self._commands: list[list[str]] = []

    def before_turn(self, best: Revision) -> None:
        """Spares the agent a turn whose keep could not land."""
        self._before, self._head = self._watch.read(), self._watch.head_signature()
        if self._displaced_best(self._before, best):
            reason = f"{self._refs.branch} is no longer at the best commit."
            raise Stopped(halt(StopRule.GIT_DAMAGED, reason, _NEW_BASELINE))
        self.trail.begin()

    def after_turn(self, tree: Tree, best: Revision, notices: list[str]) -> Rejected | None:
        """A change that may as well be the user's is only added to `notices`."""
        held, now = _leave_branch(tree), self._watch.read()
        self._commands = self.trail.commands() if now != self._before else []
        self.trail.clear()
        damage = [
            *self._session_branch(now, best, held),
            *self._other_refs(now, held, notices),
            *self._stash(now),
            *self._users_head(tree),
        ]
        if not damage:
            return None
        reason = f"Git damaged: {listed(what for what, _ in damage)}."
        cure = " ".join(way_back for _, way_back in damage)
        return Violation(Outcome.PROTECTED, StopRule.GIT_DAMAGED, reason, cure)

    def _displaced_best(self, refs: SharedRefs, best: Revision) -> Revision | None:
        """The commit that the session's branch should be at, if it is not."""
        tip = refs.values.get(self._refs.ref)
        if tip != best.commit:  # An undo, or another worker's keep, may have come between.
            best = logged_best(self._session.spec, self._session.history) or best
        return None if tip == best.commit else best

    def _session_branch(self, now: SharedRefs, best: Revision, held: str | None) -> list[Damage]:
        refs, wanted = self._refs, self._displaced_best(now, best)
        if wanted is None:
            return []
        tip, back = refs.tip(), "It is back on the best commit. Start again."
        if tip is None:
            refs.move(wanted, expected=None)
            return [(f"{refs.branch} was deleted during the turn", back)]
        entries = takewhile(lambda entry: entry.commit != wanted.commit, self._watch.reflog(refs.ref))
        movers = {entry.email for entry in entries}
        by_agent = movers == {self.trail.email} if movers else self._left_a_trace(refs.ref, held)
        if not by_agent:
            return [(f"{refs.branch} was moved during the turn", _NEW_BASELINE)]
        what = f"the agent moved {refs.branch}"
        if folder := refs.checked_out_in():
            return [(what, f"It is checked out in {folder}, and was at {wanted.commit}. {_NEW_BASELINE}")]
        saved = refs.hold_unverified(tip)
        refs.move(wanted, expected=tip)
        return [(what, f"{back} The other commit is in {saved}.")]

    def _other_refs(self, now: SharedRefs, held: str | None, notices: list[str]) -> list[Damage]:
        damage, unexplained = [], []
        for ref, old in self._before.values.items():
            new = now.values.get(ref)
            if new == old or ref == self._refs.ref:
                continue
            entries = self._watch.reflog(ref) if new else []
            is_logged = bool(entries) and entries[0].commit == new
            if (
                self._left_a_trace(ref, held)
                if not is_logged
                else self.trail.email in {e.email for e in entries}
            ):
                self._refs.hold_displaced(old)
                way_back = (
                    f"`git update-ref {shlex.quote(ref)} {old}` puts it back where it was before the turn."
                )
                damage.append((f"the agent {'moved' if new else 'deleted'} {ref}", way_back))
            elif not is_logged:
                unexplained.append(f"{ref} (was {old[:12]})")
        if unexplained:
            notices.append(f"Moved or deleted during the turn, perhaps by you: {listed(unexplained)}.")
        return damage

    def _left_a_trace(self, ref: str, held: str | None) -> bool:
        return ref == held or any(writes_ref(command, ref) for command in self._commands)

    def _stash(self, now: SharedRefs) -> list[Damage]:
        if now.stashes == self._before.stashes or not any(map(writes_stash, self._commands)):
            return []
        lost = [commit for commit in self._before.stashes if commit not in now.stashes]
        for commit in lost:
            self._refs.hold_displaced(commit)
        ways = " ".join(f"`git stash store {commit}` puts an entry back." for commit in reversed(lost))
        return [("the agent ran `git stash`, and your stash has changed", ways or "See `git stash list`.")]

    def _users_head(self, tree: Tree) -> list[Damage]:
        if tree.root == tree.repository.root or self._watch.head_signature() == self._head:
            return []
        if all(entry.email != self.trail.email for entry in self._watch.reflog("HEAD")):
            return []
        way_back = "In your checkout, `git reflog` shows what it did, and `git status` how things stand."
        return [("the agent set the HEAD of your checkout", way_back)]


def _leave_branch(tree: Tree) -> str | None:
    """Detaches the agent's tree, since nobody else could check out a branch that it holds. Names that branch."""
    head = tree.git_folder / "HEAD"
    if not (head.is_file() and head.read_bytes().startswith(b"ref:")):  # With reftable, it always does.
        return None
    ref = tree.git.ask("symbolic-ref", "-q", "HEAD")
    if ref and (commit := tree.git.ask("rev-parse", "--verify", "-q", "HEAD")):
        tree.git.ask("update-ref", "--no-deref", "HEAD", commit, commit)
    return ref
