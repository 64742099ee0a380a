"""Measures baseline against best afresh, because the estimates that won a keep are biased upward."""

from dataclasses import asdict

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import PHASES, Run, Status
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measurers import open_measurer
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.measuring.audit import AuditBest, Audited
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.gates.order import Occasion
from autoresearch_tui.measuring.measurer import Measurer
from autoresearch_tui.measuring.requests import TryOut
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.outcomes import Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.total_gain import MIN_PAIRS
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.workspace.repository import Revision

_FEWEST_RUNS = 2 * MIN_PAIRS
_COMFORTABLE_RUNS = 40
_SHARE_OF_BUDGET = 0.1  # For the samples.
_MOST_OF_BUDGET = 0.25
_FRESH_TREES = 4  # Two, and two more when they are exchanged.


class AuditJob(SessionJob[Audited]):
    def __init__(self, files: SessionFiles, overrides: dict[str, object]) -> None:
        self._spec = spec = spec_as_started(files, overrides)
        check_no_other_loop(files)
        preflight.check_commands(spec)
        preflight.check_clean(spec, strict=False)
        preflight.check_log(load_session(Source(files, files.log)))
        super().__init__(files, spec.limits, Mode.AUDIT)

    def work(self) -> Audited:
        if not self._spec.has_fresh_trees:
            self.say("Measuring in your checkout, which is put back afterwards.")
        with open_session(self._spec, self, agents=0) as session:
            best = session.history.segment.best
            if best is None:
                raise UserError(
                    "There is nothing to audit: the session has no runs.", "Run `autoresearch-tui start`."
                )
            try:
                measurer = open_measurer(session, revision_of(session, best))
                result = measure_gain(session, measurer, self._spec.settings.measuring_budget)
            except Stopped as stopped:
                raise UserError(f"The audit did not finish. {stopped}", "Run it again.") from stopped
            baseline = revision_of(session, session.history.segment.baseline or best)
            whole = Case(self._spec, result.metric, baseline.tree, revision_of(session, best).tree)
            result.examine(whole, Occasion.STORED)
            self.status.close()
            session.recorder.refresh_derived()
            return result


def is_audit_due(session: OpenSession) -> bool:
    segment = session.history.segment
    return session.spec.settings.audit and segment.best is not segment.baseline and segment.audit is None


def seconds_to_reserve(session: OpenSession) -> float:
    """Time held back from experiments, so that a session that runs out of it is still audited."""
    minutes = session.budget.limits.max_minutes
    if minutes is None or not is_audit_due(session):
        return 0
    run_seconds = _run_seconds(session.history.segment)
    reserve = min(_COMFORTABLE_RUNS * run_seconds, minutes * 60 * _SHARE_OF_BUDGET)
    if reserve < _FEWEST_RUNS * run_seconds:
        return 0
    return min(reserve + _seconds_beside_samples(session), minutes * 60 * _MOST_OF_BUDGET)


def _seconds_beside_samples(session: OpenSession) -> float:
    """The fresh set-ups, the check, and the checks on a keep, of which the comparison of answers is the longest."""
    keeps = (run for run in session.history.segment.runs if run.status is Status.KEEP and run.phases)
    spent = [dict(zip(PHASES, run.phases, strict=True)) for run in keeps]
    check, gates = (max((each[phase] for each in spent), default=0) for phase in ("check", "gates"))
    trees = _FRESH_TREES if session.workspace.has_fresh_trees else 0
    checks = max(1, trees * session.benchmark.check_builds)
    return trees * session.benchmark.setup_seconds + checks * check + gates


def audit_if_time_allows(session: OpenSession, measurer: Measurer) -> None:
    if not is_audit_due(session):
        return
    budget, left = session.spec.settings.measuring_budget, session.budget.seconds_left
    if left is not None:  # Ending the last turn may have eaten into the reserve.
        left = max(left, seconds_to_reserve(session))
    if left is not None and left < _FEWEST_RUNS * _run_seconds(session.history.segment):
        session.job.warn("No time is left to audit the gain. `autoresearch-tui audit` does it.")
        return
    if left is not None:
        budget = min(budget, max(left - _seconds_beside_samples(session), _SHARE_OF_BUDGET * left))
    try:
        result = measure_gain(session, measurer, budget)
        for finding in result.findings:
            session.job.warn(f"{'The audit failed.' if finding.confirmed else 'Review this:'} {finding}")
    except UserError as error:
        session.job.warn(str(error))


def measure_gain(session: OpenSession, measurer: Measurer, budget_seconds: float) -> Audited:
    segment = session.history.segment
    assert segment.baseline
    assert segment.best
    session.status.enter(Phase.AUDITING, "baseline against best, afresh")
    baseline, best = revision_of(session, segment.baseline), revision_of(session, segment.best)
    exact = segment.calibration is not None and segment.calibration.kind == "exact"
    metric = MetricSpec(segment.metric, segment.direction, segment.unit)
    if session.workspace.has_fresh_trees:
        try:
            measurer.serve(TryOut(metric, baseline, best))
        except Rejected as failure:
            raise UserError(
                f"The audit failed: the best does not work on a fresh checkout. {failure}\n{failure.error}\n",
                "A keep may lean on a file that an earlier build left. Mend that or `undo` it, "
                "then run `autoresearch-tui audit`.",
            ) from failure
    try:
        result = measurer.serve(AuditBest(metric, baseline, best, budget_seconds, exact))
    except Rejected as failure:
        raise UserError(
            f"The audit failed. {failure}\n{failure.error}\n", "Mend that, then run `autoresearch-tui audit`."
        ) from failure
    if not result.is_refuted:
        session.recorder.event("audit", **asdict(result.gain), best_run=segment.best.number)
    for finding in result.findings:
        if finding.confirmed and finding.kind == SuspicionKind.BEHAVIOUR:
            session.recorder.event("difference", message=finding.message, best_run=segment.best.number)
    return result


def revision_of(session: OpenSession, run: Run) -> Revision:
    revision = session.spec.repository.find(run.commit) if run.commit else None
    if revision is None:
        raise UserError(
            f"The commit of run {run.number} is not in this repository, so it cannot be measured.",
            "Fetch the session's branch, or start the loop to take a new baseline.",
        )
    return revision


def _run_seconds(segment: Segment) -> float:
    return (segment.calibration.run_seconds or 0) if segment.calibration else 0
