"""The two trees of a comparison: warm from earlier ones, or fresh."""

import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring.benchmark import Benchmark, Reading
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.workspace.linked import holding_linked_files
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.shared_venv import SharedVenv


class Trees:
    """They keep their build caches from one commit to the next."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark

    def hold(self, side: Side, revision: Revision) -> None:
        self.benchmark.workspace.assign(side, revision)

    def exchange(self) -> None:
        self.benchmark.workspace.exchange()

    def running(self, side: Side) -> AbstractContextManager[None]:
        """Around each run that counts."""
        return nullcontext()


class FreshTrees(Trees):
    """Each has held one commit only, so no other's build can stand in for a missing file. Not so in place."""

    def __init__(self, benchmark: Benchmark) -> None:
        super().__init__(benchmark)
        self.held: dict[Side, Revision] = {}
        self._warm: dict[Side, Reading] = {}

    def hold(self, side: Side, revision: Revision) -> None:
        if self.held.get(side) == revision:
            return
        self.held.pop(side, None)
        self._warm.pop(side, None)
        super().hold(side, revision)
        if isinstance(workspace := self.benchmark.workspace, PrivateTrees):
            with blaming(side):
                workspace.renew(side, self._set_up)
        self.held[side] = revision

    def exchange(self) -> None:
        """New trees serve the same end as swapped ones, and pass nothing from one side to the other."""
        held, self.held = self.held, {}
        for side, revision in held.items():
            self.hold(side, revision)

    @contextmanager
    def running(self, side: Side) -> Iterator[None]:
        with blaming(side):
            self.warm_up(side)
            yield

    def warm_up(self, side: Side) -> Reading:
        """The first run in a tree may have to build, so it is not counted."""
        if side not in self._warm:
            self._warm[side] = self.benchmark.take(side, random.randrange(1 << 31))
        return self._warm[side]

    def _set_up(self, folder: Path) -> None:
        try:
            self.benchmark.set_up(folder)
        except UserError as error:  # One mix of changes may fail it where another passes.
            raise Rejected(Outcome.SETUP_FAILED, " ".join(error.problem.split())) from error


@contextmanager
def blaming(side: Side) -> Iterator[None]:
    try:
        yield
    except Rejected as failure:
        if side is Side.BEST:
            raise Rejected(Outcome.BASE_FAILED, failure.reason, error=failure.error) from failure
        raise


def guarding_links(rig: Rig, say: Say) -> AbstractContextManager[None]:
    """In place there are no links. In the sandbox they are read-only, and a copy could show what is hidden."""
    can_be_written = rig.has_fresh_trees and not rig.settings.sandbox
    return holding_linked_files(rig.repository, rig.settings.link if can_be_written else (), say)


def private_trees(
    rig: Rig, refs: SessionRefs, say: Say, *, agents: int, measurer: int | None = 1
) -> PrivateTrees:
    commands = "\n".join(command for label, command in rig.commands() if label != "agent")
    return PrivateTrees(
        rig.repository,
        refs,
        say,
        sealed=rig.sealed.for_trees(rig.files),
        sealed_for_agent=rig.sealed_for_agent,
        setup=rig.settings.setup,
        links=rig.settings.link,
        venv=SharedVenv.find(rig.repository, rig.settings.setup or "", rig.settings.link, commands),
        commit_hooks=rig.settings.commit_hooks,
        agents=agents,
        measurer=measurer,
        sweeps=SuspicionKind.STORED_STATE not in rig.settings.allow,
    )
