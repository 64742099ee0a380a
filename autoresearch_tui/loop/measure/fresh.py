"""Checks and measures on fresh checkouts, where no build of another commit can stand in for a missing file."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.loop.measure.benchmark import Holdout
from autoresearch_tui.loop.measure.side_by_side import SideBySide
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.limits import broken_guardrail
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Sample, Side, Trial
from autoresearch_tui.referee.verdict import Rules
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.repository import Revision

"""The outcome of a comparison in which it is the base that gave no result."""


class FreshTrees:
    """A sampler whose trees have each held one commit only. In place there is just the user's checkout."""

    def __init__(self, session: OpenSession) -> None:
        self._session = session
        self._benchmark = session.benchmark
        self._held: dict[Side, Revision] = {}
        self._warm: set[Side] = set()

    def try_out(self, revision: Revision) -> None:
        self._held.pop(Side.CANDIDATE, None)
        self.hold(Side.CANDIDATE, revision)
        self._benchmark.check(Side.CANDIDATE)
        self.warm_up(Side.CANDIDATE)

    def check_limits(self, base: Revision, revision: Revision, rules: Rules) -> None:
        """Raises Rejected if it breaks a guardrail against the base, or does worse on the holdout."""
        self.hold(Side.CANDIDATE, revision)
        self.hold(Side.BEST, base)
        rng, progress = random.Random(), self._session.status.progress
        if breach := broken_guardrail(Trial(self, rules.direction, rng, progress), rules):
            raise Rejected(Outcome.GUARDRAIL, breach)
        if self._session.spec.settings.holdout:
            verdict = Referee(rules, rng).judge_holdout(
                _FreshHoldout(self, Holdout(self._benchmark)), progress
            )
            if not verdict.keep:
                raise Rejected(Outcome.HOLDOUT, verdict.reason)

    def hold(self, side: Side, revision: Revision) -> None:
        if self._held.get(side) == revision:
            return
        workspace = self._session.workspace
        self._held.pop(side, None)
        self._warm.discard(side)
        workspace.assign(side, revision)
        if isinstance(workspace, PrivateTrees):
            with _blaming(side):
                workspace.renew(side, self._set_up)
        self._held[side] = revision

    def take(self, side: Side, seed: int) -> Sample:
        with _blaming(side):
            self.warm_up(side)
            sample = self._benchmark.take(side, seed)
            if missing := sorted(self._session.spec.settings.guardrails.keys() - sample.secondary.keys()):
                raise Rejected(Outcome.GUARDRAIL, f"The benchmark prints no {missing[0]} for its guardrail.")
            return sample

    def exchange_trees(self) -> None:
        """New trees serve the same end as swapped ones, and pass nothing from one side to the other."""
        held, self._held = self._held, {}
        for side, revision in held.items():
            self.hold(side, revision)

    def warm_up(self, side: Side) -> None:
        """The first run in a tree may have to build, so it is not counted."""
        if side not in self._warm:
            self._benchmark.take(side, random.randrange(1 << 31))
            self._warm.add(side)

    def _set_up(self, folder: Path) -> None:
        try:
            self._benchmark.set_up(folder)
        except UserError as error:  # One mix of changes may fail it where another passes.
            raise Rejected(Outcome.SETUP_FAILED, " ".join(error.problem.split())) from error


class FreshSideBySide(SideBySide):
    def __init__(self, session: OpenSession, fresh: FreshTrees) -> None:
        super().__init__(session.spec, session.workspace, session.benchmark)
        self._fresh = fresh

    def exchange_trees(self) -> None:
        self._fresh.exchange_trees()
        for side in Side:
            with _blaming(side):
                self._fresh.warm_up(side)

    def take(self, side: Side, seed: int) -> Sample:
        with _blaming(side):
            self._fresh.warm_up(side)
            return super().take(side, seed)


class _FreshHoldout:
    def __init__(self, trees: FreshTrees, benchmark: Holdout) -> None:
        self._trees = trees
        self._benchmark = benchmark
        self.exchange_trees = trees.exchange_trees

    def take(self, side: Side, seed: int) -> Sample:
        with _blaming(side):
            self._trees.warm_up(side)  # In the loop too, the holdout finds what the benchmark has built.
            return self._benchmark.take(side, seed)


@contextmanager
def _blaming(side: Side) -> Iterator[None]:
    try:
        yield
    except Rejected as failure:
        if side is Side.BEST:
            raise Rejected(Outcome.BASE_FAILED, failure.reason, error=failure.error) from failure
        raise
