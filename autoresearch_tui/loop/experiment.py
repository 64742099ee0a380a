"""One experiment: the agent proposes a change, and code commits, inspects, checks and measures it."""

import math
from collections.abc import Callable, Collection

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.run_record import read_run_record
from autoresearch_tui.loop.agent.notebook import add_ideas
from autoresearch_tui.loop.agent.try_channel import Want
from autoresearch_tui.loop.agent.turn import AgentTurns
from autoresearch_tui.loop.guards.diff import check_edit
from autoresearch_tui.loop.measurers import MeasurerPool
from autoresearch_tui.loop.profile import Profiler
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.gates.order import Occasion, examine
from autoresearch_tui.measuring.measurer import LocalMeasurer, Measurer
from autoresearch_tui.measuring.requests import Judge, Tried, Try
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import format_points
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.readings.names import is_in_points
from autoresearch_tui.referee.calibration import Calibration
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.suspicions import Suspicion, flag_text
from autoresearch_tui.text import listed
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
            self._tell_of_ignored(edit, result)
            check_edit(self._session.spec, edit)
            try:
                return self._judge(result)
            except Rejected as failure:
                if repair is None:
                    raise
                edit = repair(result, failure)

    def _tell_of_ignored(self, edit: Edit, result: Result) -> None:
        if paths := listed(map(self._session.spec.repository.in_project, edit.left_out)):
            notice = (
                f"Git ignores {paths}, so that is no part of the change: use a path that it does not ignore."
            )
            result.notices.insert(0, notice)
            self._session.job.warn(f"Run {result.run}: {notice}")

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
        metric, change = (
            self._metric,
            round(verdict.value - verdict.evidence.get("reference", verdict.value), 9),
        )
        if change and metric.direction and is_in_points(metric.name or "", metric.unit):
            result.reason = f"{format_points(metric.direction.sign * change)}: {verdict.reason}"

    def save_memory(self) -> None:
        if isinstance(self.measurers.first, LocalMeasurer):
            self.measurers.first.remember(self._recorder.best)

    def _try_change(self, best: Revision, change: Revision, want: Want) -> Tried:
        with self.measurers.turn() as measurer, self._session.lock.released():
            measures, compares = want in (Want.MEASURE, Want.COMPARE), want is Want.COMPARE
            others = want is Want.PROFILE, want is Want.ANSWERS
            return measurer.serve(Try(self._metric, best, change, measures, compares, *others))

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
            measurement = measurer.serve(Judge(self._metric, best, attempt, result.retest))
        result.verdict = measurement.verdict
        result.outputs |= measurement.outputs
        self._update_noise(measurement.noise, measurement.chose_again)
        if measurement.rejection:
            raise measurement.rejection
        assert result.verdict
        return result.verdict, measurement.suspicions

    def _update_noise(self, now: Calibration | None, chose_again: bool) -> None:
        """So that the screen and the agent are told of the noise as it is."""
        shown = self._session.history.segment.calibration
        before = (shown and shown.detectable_pct) or 0
        if (
            now
            and now.detectable_pct
            and (chose_again or not math.isclose(now.detectable_pct, before, rel_tol=_NOTABLE_CHANGE))
        ):
            self._recorder.calibration(now, "noise")

    def _suspicions(self, best: Revision, attempt: Revision, verdict: Verdict) -> list[Suspicion]:
        spec, segment = self._session.spec, self._session.history.segment
        keeps = (run for run in segment.runs if run.status is Status.KEEP) if spec.settings.guardrails else ()
        losses = [read_run_record(spec.files.log, run).guardrails for run in keeps]
        metric = MetricSpec(segment.metric, segment.direction, segment.unit)
        case = Case(
            spec,
            metric,
            best.tree,
            attempt.tree,
            verdict,
            check_is_blind=self._check_is_blind,
            earlier_losses=losses,
        )
        return examine(case, Occasion.RECORD)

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
