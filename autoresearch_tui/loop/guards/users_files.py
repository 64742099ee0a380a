"""Tells the user what became of the files in their checkout during an agent's turn."""

import shlex

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.checkout_watch import CheckoutWatch

_MOST_IN_A_COMMAND = 4


class CheckoutNotices:
    def __init__(self, session: OpenSession) -> None:
        self._spec = session.spec
        self._watch = CheckoutWatch(session.spec.repository, session.workspace.by_products)
        self._since = 0
        self._named: set[str] = set()

    def before_turn(self, run: int) -> None:
        if not self._spec.settings.in_place and self._watch.begin():
            self._since = run

    def after_turn(self, edit: Edit, run: int) -> list[str]:
        return self._taken(edit, run) if self._spec.settings.in_place else self._changed(edit, run)

    def _changed(self, edit: Edit, run: int) -> list[str]:
        since, paths = self._since, self._watch.changed(for_certain=not edit.changes)
        if paths is None:
            return []
        self._since = run
        if edit.changes:  # A user who is at work on a file hears of it once.
            paths = [path for path in paths if path not in self._named]
        self._named.update(paths)
        when = "during the turn" if since == run else f"since the turn of run {since}"
        notice = (
            f"Changed in your checkout {when}, by you or by the agent: {listed(paths)}. "
            "That is left as it is, and not measured: only the agent's own worktree counts."
        )
        return [notice] if paths else []

    def _taken(self, edit: Edit, run: int) -> list[str]:
        """In place, all that changes counts as the attempt. These files are the likeliest to be the user's."""
        spec = self._spec
        changes = {spec.repository.in_project(change.path): change for change in edit.changes}
        paths = [
            path
            for path, change in changes.items()
            if change.blob.strip("0") and (change.is_new or spec.guard.judge(path) is not Access.ALLOWED)
        ]
        if not paths:
            return []
        fits = len(paths) <= _MOST_IN_A_COMMAND and all(path.isprintable() for path in paths)
        # The tree, because an interrupted attempt moves to another ref.
        command = f"git restore --source={edit.tree[:12]} -- {shlex.join(paths) if fits else 'FILE'}"
        return [
            f"Written during the turn, so taken out of your checkout with the attempt: {listed(paths)}. "
            f"It is saved in {spec.refs.attempt_ref(run)}. "
            f"If it is yours, `{command}` brings it back once the loop has ended."
        ]
