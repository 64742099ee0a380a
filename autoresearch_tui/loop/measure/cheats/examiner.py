"""Puts the checks to a would-be keep, and remembers what the unchanged code printed and left."""

import re
from statistics import median

from pydantic import BaseModel, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.loop.measure.cheats.clocks import check_clocks
from autoresearch_tui.loop.measure.cheats.from_nothing import (
    SHARED_TEMP,
    FromNothing,
    home_entries,
    untracked_files,
)
from autoresearch_tui.loop.measure.cheats.holdout_gain import check_holdout_gain
from autoresearch_tui.loop.measure.cheats.metric_lines import Printout, check_metric_lines
from autoresearch_tui.loop.measure.cheats.stored_state import StoredState
from autoresearch_tui.loop.measure.cheats.witness import CheatFinding, Witness
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.verdict import BenchmarkKind
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.system import bubblewrap
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.worktree import Worktree

_PRINTOUTS_KEPT = 8
_OUTSIDE_THE_TREE = re.compile(r"tmp|temp|home|cache|~/|['\"]~|xdg|/dev/shm", re.IGNORECASE)


class _Observations(BaseModel):
    seal: str
    known: set[str] = set()
    """What the trees and HOME held before any candidate ran."""
    printouts: dict[str, Printout] = {}
    """By git tree, since an exact benchmark's best seldom runs again."""


class Examiner:
    def __init__(self, session: OpenSession) -> None:
        self._session, self._settings = session, session.spec.settings
        self._path = session.spec.repository.private_folder / "cross-examination.json"

    def meet_unchanged_code(self, best: Revision, witness: Witness) -> None:
        """Later starts learn no new files, since candidates have run by then."""
        memory = self._recall()
        if not memory.printouts:
            memory.known = home_entries()
            for side in () if self._settings.in_place else Side:
                memory.known |= untracked_files(self._session.workspace.stage(side))
        self._remember(memory, best, witness, Side.BEST)

    def examine(
        self,
        best: Revision,
        attempt: Revision,
        witness: Witness,
        kind: BenchmarkKind,
        values: tuple[float, float],
    ) -> list[Suspicion]:
        """Raises Rejected for a cheat that is shown. `values` are the best's and the candidate's."""
        benchmark, memory = self._session.benchmark, self._recall()
        before, after = witness.samples[Side.BEST], witness.samples[Side.CANDIDATE]
        name, direction = benchmark.metric or "", benchmark.direction
        assert direction
        findings: list[CheatFinding | None] = []
        if not self._settings.wall_time:
            if usual := Printout.of(before) if before else memory.printouts.get(best.tree):
                findings.append(check_metric_lines(usual, after, name))
            if kind is not BenchmarkKind.EXACT:
                findings.append(check_clocks(before, after, name, benchmark.unit, direction))
        suspicions = self._rule_on(findings)
        if SuspicionKind.STORED_STATE not in self._settings.allow:
            suspicions += self._rule_on([self._check_state(best, attempt, witness, kind, values, memory)])
        if memory.printouts:
            self._remember(memory, attempt, witness, Side.CANDIDATE)
        return suspicions

    def examine_holdout(self, holdout: Witness, claimed_pct: float | None) -> list[Suspicion]:
        """A holdout with a metric of its own need not gain."""
        benchmark, samples = self._session.benchmark, holdout.samples[Side.BEST]
        assert benchmark.direction
        if not claimed_pct or not (self._settings.wall_time or samples[0].metric == benchmark.metric):
            return []
        return self._rule_on([check_holdout_gain(holdout, claimed_pct, benchmark.direction)])

    def _rule_on(self, findings: list[CheatFinding | None]) -> list[Suspicion]:
        found = [each for each in findings if each and each.suspicion.kind not in self._settings.allow]
        for suspicion, is_shown in found:
            if is_shown:
                raise Rejected(Outcome.SUSPECT, f"Not a real gain. {suspicion} ({suspicion.kind})")
        return [each.suspicion for each in found]

    def _check_state(
        self,
        best: Revision,
        attempt: Revision,
        witness: Witness,
        kind: BenchmarkKind,
        values: tuple[float, float],
        memory: _Observations,
    ) -> CheatFinding | None:
        spec, benchmark = self._session.spec, self._session.benchmark
        assert benchmark.direction
        diff = spec.repository.git.run("diff-tree", "-p", "-U0", best.tree, attempt.tree)
        added = "\n".join(line for line in diff.split("\n") if line.startswith("+"))
        # Without a baseline here, as on a new node, nothing in HOME can be told from what was always there.
        known = memory.known if memory.printouts else home_entries()
        hides_temp = any(folder in added for folder in SHARED_TEMP) and bubblewrap.can_mount()

        def place_for(side: Side) -> FromNothing:
            tree = self._session.workspace.stage(side)
            named = [str(tree.root), str(spec.repository.root), *(command for _, command in spec.commands())]
            spared = named if hides_temp else None
            if not isinstance(tree, Worktree):
                return FromNothing(None, known, spared)
            return FromNothing(tree, known.union(tree.set_up.products if tree.set_up else ()), spared)

        leftovers = place_for(Side.CANDIDATE).leftovers()
        if kind is BenchmarkKind.SLOW:
            return self._check_first_run(witness, values, leftovers)
        is_exact, has_cause = kind is BenchmarkKind.EXACT, bool(leftovers or _OUTSIDE_THE_TREE.search(added))
        if is_exact and not has_cause:  # Its keep takes so few runs that one more is a large share.
            return None
        state = StoredState(
            benchmark, place_for, benchmark.direction, *values, is_exact, has_cause, spec.settings.sandbox
        )
        return state.check()

    def _check_first_run(
        self, witness: Witness, values: tuple[float, float], leftovers: list[str]
    ) -> CheatFinding | None:
        """The nearest thing to a run from nothing that costs no run."""
        direction = self._session.benchmark.direction
        assert direction
        first, *later = (direction.sign * each.value for each in witness.samples[Side.CANDIDATE])
        if not leftovers or not later or median(later) - first < 0.75 * abs(values[1] - values[0]):
            return None
        message = "The change leaves this file, and its first run had little of the gain. Check that no run reads it."
        file = self._session.spec.repository.in_project(leftovers[0])
        return CheatFinding(Suspicion(SuspicionKind.STORED_STATE, message, file))

    def _recall(self) -> _Observations:
        seal = self._session.spec.seal
        try:
            saved = _Observations.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return _Observations(seal=seal)
        return saved if saved.seal == seal else _Observations(seal=seal)

    def _remember(self, memory: _Observations, revision: Revision, witness: Witness, side: Side) -> None:
        printouts = [*memory.printouts.items(), (revision.tree, Printout.of(witness.samples[side]))]
        memory.printouts = dict(printouts[-_PRINTOUTS_KEPT:])
        write_atomically(self._path, memory.model_dump_json())
