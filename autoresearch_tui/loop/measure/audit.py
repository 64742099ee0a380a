"""Measures baseline against best afresh, because the estimates that won a keep are biased upward."""

from dataclasses import asdict

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.measure.measurer import Measurer, MetricSpec
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.referee.audit import MIN_PAIRS, Audit, widened
from autoresearch_tui.referee.estimates import last_place
from autoresearch_tui.referee.units import ratio
from autoresearch_tui.workspace.repository import Revision

_FEWEST_RUNS = 2 * MIN_PAIRS
_COMFORTABLE_RUNS = 40
_SHARE_OF_BUDGET = 0.1


def is_audit_due(session: OpenSession) -> bool:
    segment = session.history.segment
    return session.spec.settings.audit and segment.best is not segment.baseline and segment.audit is None


def seconds_to_reserve(session: OpenSession) -> float:
    """Time held back from experiments, so that a session that runs out of it is still audited."""
    minutes = session.budget.limits.minutes
    if minutes is None or not is_audit_due(session):
        return 0
    run_seconds = _run_seconds(session.history.segment)
    reserve = min(_COMFORTABLE_RUNS * run_seconds, minutes * 60 * _SHARE_OF_BUDGET)
    return reserve if reserve >= _FEWEST_RUNS * run_seconds else 0


def audit_if_time_allows(session: OpenSession, measurer: Measurer) -> None:
    if not is_audit_due(session):
        return
    budget, left = session.spec.settings.measuring_budget, session.budget.seconds_left
    if left is not None:  # Ending the last turn may have eaten into the reserve.
        left = max(left, seconds_to_reserve(session))
    if left is not None and left < _FEWEST_RUNS * _run_seconds(session.history.segment):
        session.job.warn("No time is left to audit the gain. `autoresearch-tui audit` does it.")
        return
    try:
        measure_gain(session, measurer, budget if left is None else min(budget, left))
    except UserError as error:
        session.job.warn(str(error))


def measure_gain(session: OpenSession, measurer: Measurer, budget_seconds: float) -> Audit:
    segment = session.history.segment
    assert segment.baseline
    assert segment.best
    session.status.enter(Phase.AUDITING, "baseline against best, afresh")
    baseline, best = revision_of(session, segment.baseline), revision_of(session, segment.best)
    exact = segment.calibration is not None and segment.calibration.kind == "exact"
    metric = MetricSpec(segment.metric, segment.direction, segment.unit)
    if not session.spec.settings.in_place:
        try:
            measurer.try_out(best, metric)
        except Rejected as failure:
            raise UserError(
                f"The audit failed: the best does not work on a fresh checkout. {failure}\n{failure.error}\n",
                "A keep may lean on a file that an earlier build left. Mend that or `undo` it, "
                "then run `autoresearch-tui audit`.",
            ) from failure
    try:
        result = measurer.audit(baseline, best, metric, budget_seconds, exact)
    except Rejected as failure:
        raise UserError(
            f"The audit failed. {failure}\n{failure.error}\n", "Mend that, then run `autoresearch-tui audit`."
        ) from failure
    if result.low_pct == result.high_pct and segment.direction and ratio(segment.unit, "s"):
        # No time is exact: its timer is too coarse to show the noise.
        result = widened(result, last_place((result.baseline, result.best)), segment.direction)
    session.recorder.event("audit", **asdict(result), best_run=segment.best.number)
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
