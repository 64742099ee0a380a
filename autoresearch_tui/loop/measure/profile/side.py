"""Profiles the code in one measuring tree, and leaves the tree as it was."""

from collections.abc import Iterator
from contextlib import contextmanager

from autoresearch_tui.analysis.hot_spots import Profile
from autoresearch_tui.loop.measure.benchmark import untracked_signatures
from autoresearch_tui.loop.measure.profile.folder import profile_folder
from autoresearch_tui.loop.sandbox.launcher import Role
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.damage import remove
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import Worktree


def profile_side(session: OpenSession, side: Side, revision: Revision) -> Profile:
    """That side must hold `revision`, built if it needs a build."""
    spec, job = session.spec, session.job
    tree = session.workspace.stage(side)
    try:
        with _left_as_found(tree, may_rebuild=bool(spec.settings.profile)):
            profile = profile_folder(
                spec,
                tree.project,
                list(spec.repository.modes(revision)),
                launch=session.benchmark.sandbox.launcher(Role.MEASURED),
                cancelled=lambda: job.cancelled() or job.budget.seconds_left == 0,
            )
    except OSError as error:
        profile = Profile(note=one_line(f"Not profiled: {error}."))
    job.raise_if_cancelled()
    return Profile(note="Not profiled: the time ran out.") if job.budget.seconds_left == 0 else profile


@contextmanager
def _left_as_found(tree: Tree, *, may_rebuild: bool) -> Iterator[None]:
    if not isinstance(tree, Worktree):  # In the user's checkout, a new file may be the user's.
        yield
        return
    before = tree.status(whole_folders=True)
    builds = untracked_signatures(tree) if may_rebuild else {}
    try:
        yield
    finally:
        after = tree.status(whole_folders=True)
        for path in {*after.untracked, *after.ignored} - {*before.untracked, *before.ignored}:
            remove(tree.root / path)
        tree.is_stale |= after.modified != before.modified
        if builds and not builds.items() <= untracked_signatures(tree).items():
            tree.outdate()  # A build made for profiling would slow one side of every pair.
            tree.is_stale = True
