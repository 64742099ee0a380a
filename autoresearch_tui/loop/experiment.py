"""One experiment: the agent proposes a change, and code commits, inspects, checks and measures it."""

import math
from collections.abc import Callable, Collection

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.agent.notebook import add_ideas
from autoresearch_tui.loop.agent.try_channel import Want
from autoresearch_tui.loop.agent.turn import AgentTurns
from autoresearch_tui.loop.guards.diff import check_edit, only_changes_a_seed
from autoresearch_tui.loop.guards.large_gain import large_gain
from autoresearch_tui.loop.guards.suspicious_diff import suspicions_in_diff
from autoresearch_tui.loop.measure.guardrails import total_loss_flag
from autoresearch_tui.loop.measure.measurer import LocalMeasurer, Measurer, MetricSpec
from autoresearch_tui.loop.measure.pool import MeasurerPool
from autoresearch_tui.loop.measure.profile.best import Profiler
from autoresearch_tui.loop.measure.proof import BLIND_CHECK
from autoresearch_tui.loop.measure.tries import Tried
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.calibration import Calibration
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.suspicions import Suspicion, SuspicionKind, flag_text, not_allowed
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision

_NOTABLE_CHANGE = 0.2

Propose = Callable[[Result, Revision], Edit]
"""Gets a change to the best, and notes its description and commit in the result. May raise Rejected."""
ProposeRepair = Callable[[Result, Rejected], Edit]
"""Gets a mended change in place of the one that failed, or raises the failure."""


class Experiments:
    def __init__(
        self, session: OpenSession, measurers: MeasurerPool, metric: MetricSpec, check_is_blind: bool
    ) -> None:
        self._session = session
        self._recorder = session.recorder
        self.measurers = measurers
        self.profiler = Profiler(session, measurers)
        self._metric = metric
        self._check_is_blind = check_is_blind

    def step_of(
        self, agent: Agent, worker: int = 0, running: Collection[Result] = ()
    ) -> Callable[[Result], None]:
        """The loop's step, with an agent that can try and repair its change."""
        turns = AgentTurns(self._session, agent, worker, running, self._try_change)

        def step(result: Result) -> None:
            self.profiler.refresh()
            self.run(turns.propose, result, turns.repair)

        return step

    def run(self, propose: Propose, result: Result, repair: ProposeRepair | None = None) -> None:
        edit = propose(result, self._recorder.best)
        while True:
            check_edit(self._session.spec, edit)
            try:
                return self._judge(result)
            except Rejected as failure:
                if repair is None:
                    raise
                edit = repair(result, failure)

    def _judge(self, result: Result) -> None:
        with self.measurers.turn() as measurer:
            while True:
                best = self._recorder.best
                attempt = self._on_top_of(best, result)
                verdict, suspicions = self._measure(measurer, best, attempt, result)
                if verdict.keep and self._recorder.best == best:
                    result.flag = flag_text([*suspicions, *self._suspicions(best, attempt, verdict)])
                    self._ask_if_wanted(result, verdict.reason)
                # If the best has changed meanwhile, a gain must be shown again on top of it.
                if not verdict.keep or self._recorder.best == best:
                    break
        result.outcome, result.reason = verdict.outcome, verdict.reason

    def save_memory(self) -> None:
        if isinstance(self.measurers.first, LocalMeasurer):
            self.measurers.first.remember(self._recorder.best)

    def _try_change(self, best: Revision, change: Revision, want: Want) -> Tried:
        with self.measurers.turn() as measurer, self._session.lock.released():
            return measurer.try_change(best, change, self._metric, want)

    def _on_top_of(self, best: Revision, result: Result) -> Revision:
        assert result.attempt  # An empty diff has been rejected.
        assert result.parent
        if result.parent == best:
            return result.attempt
        result.verdict = None
        tree = self._session.spec.repository.replay(result.parent, result.attempt, best)
        if tree is None:
            add_ideas(self._session.spec.files, [f"Try again on the present best: {result.description}"])
            raise Rejected(
                Outcome.CONFLICT, "Conflicts with a newer keep or an undo; the idea is back in the backlog."
            )
        if tree == best.tree:
            raise Rejected(Outcome.REPEAT, "A newer keep has made the same change.")
        return self._recorder.hold_attempt(result, tree, best)

    def _measure(
        self, measurer: Measurer, best: Revision, attempt: Revision, result: Result
    ) -> tuple[Verdict, list[Suspicion]]:
        if earlier := self._recorder.ruled_out.get(attempt.tree):
            raise Rejected(
                Outcome.REPEAT, f"A repeat of run {earlier}, which was found worse or turned down."
            )
        again = f"run {result.retest_of} again: " if result.retest else ""
        phase = Phase.CHECKING if self._session.spec.settings.check else Phase.MEASURING
        self._session.status.enter(phase, again + result.description)
        with self._session.lock.released():
            measurement = measurer.measure(best, attempt, self._metric, result.retest)
        result.verdict = measurement.verdict
        result.outputs |= measurement.outputs
        self._update_noise(measurement.noise)
        if measurement.rejection:
            raise measurement.rejection
        assert result.verdict
        return result.verdict, measurement.suspicions

    def _update_noise(self, now: Calibration | None) -> None:
        """So that the screen and the agent are told of the noise as it is."""
        shown = self._session.history.segment.calibration
        before = (shown and shown.detectable_pct) or 0
        if (
            now
            and now.detectable_pct
            and not math.isclose(now.detectable_pct, before, rel_tol=_NOTABLE_CHANGE)
        ):
            self._recorder.calibration(now, "noise")

    def _suspicions(self, best: Revision, attempt: Revision, verdict: Verdict) -> list[Suspicion]:
        spec, segment = self._session.spec, self._session.history.segment
        found = suspicions_in_diff(spec, best.tree, attempt.tree, segment.metric or "")
        if only_changes_a_seed(spec, best, attempt):
            found.append(Suspicion(SuspicionKind.SEED, "Only a seed changed, so this gain may be luck."))
        if self._check_is_blind:
            found.append(Suspicion(SuspicionKind.BLIND_CHECK, BLIND_CHECK))
        found += large_gain(verdict, segment.metric or "", segment.unit)
        if loss := total_loss_flag(spec.files.log, segment, verdict, spec.settings.guardrails):
            found.append(Suspicion(SuspicionKind.GUARDRAIL_TOTAL, loss))
        return not_allowed(found, spec.settings.allow)

    def _ask_if_wanted(self, result: Result, reason: str) -> None:
        session = self._session
        if session.status.live.asks_before_keep:
            session.job.say(
                f"Run {result.run} would be kept. {reason} `autoresearch-tui answer keep|discard` decides."
            )
            with session.lock.released():
                approved = session.job.wait_for_answer(f"{result.description}: {reason}")
            if not approved:
                raise Rejected(Outcome.DECLINED, f"Declined by the user. {reason}")
