"""Measures baseline against best afresh, because the estimates that won a keep are biased upward."""

from dataclasses import asdict

from autoresearch_tui.analysis.session import Segment
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.station import Gauge, Station
from autoresearch_tui.referee.audit import MIN_PAIRS, Audit
from autoresearch_tui.workspace.repository import Revision

_FEWEST_RUNS = 2 * MIN_PAIRS
_COMFORTABLE_RUNS = 40
_SHARE_OF_BUDGET = 0.1


def is_audit_due(lab: Lab) -> bool:
    segment = lab.recorder.session.segment
    return lab.brief.settings.audit and segment.best is not segment.baseline and segment.audit is None


def seconds_to_reserve(lab: Lab) -> float:
    """Time held back from experiments, so that a session that runs out of it is still audited."""
    minutes = lab.pulse.limits.minutes
    if minutes is None or not is_audit_due(lab):
        return 0
    run_seconds = _run_seconds(lab.recorder.session.segment)
    reserve = min(_COMFORTABLE_RUNS * run_seconds, minutes * 60 * _SHARE_OF_BUDGET)
    return reserve if reserve >= _FEWEST_RUNS * run_seconds else 0


def audit_if_time_allows(lab: Lab, station: Station) -> None:
    if not is_audit_due(lab):
        return
    budget, left = lab.brief.settings.measuring_budget, lab.pulse.seconds_left
    if left is not None and left < _FEWEST_RUNS * _run_seconds(lab.recorder.session.segment):
        lab.say("No time is left to audit the gain. `autoresearch-tui audit` does it.")
        return
    try:
        measure_gain(lab, station, budget if left is None else min(budget, left))
    except UserError as error:
        lab.say(str(error))


def measure_gain(lab: Lab, station: Station, budget_seconds: float) -> Audit:
    segment = lab.recorder.session.segment
    assert segment.baseline
    assert segment.best
    lab.pulse.enter("auditing", "baseline against best, afresh")
    baseline, best = revision_of(lab, segment.baseline), revision_of(lab, segment.best)
    exact = segment.calibration is not None and segment.calibration.kind == "exact"
    gauge = Gauge(segment.metric, segment.direction, segment.unit)
    if not lab.brief.settings.in_place:
        try:
            station.try_out(best, gauge)
        except Rejected as failure:
            raise UserError(
                f"The audit failed: the best does not work on a fresh checkout. {failure}\n{failure.error}\n",
                "A keep may lean on a file that an earlier build left. Mend that or `undo` it, "
                "then run `autoresearch-tui audit`.",
            ) from failure
    try:
        result = station.audit(baseline, best, gauge, budget_seconds, exact)
    except Rejected as failure:
        raise UserError(
            f"The audit failed. {failure}\n{failure.error}\n", "Mend that, then run `autoresearch-tui audit`."
        ) from failure
    lab.recorder.event("audit", **asdict(result), best_run=segment.best.number)
    return result


def revision_of(lab: Lab, run: Run) -> Revision:
    revision = lab.brief.repository.find(run.commit) if run.commit else None
    if revision is None:
        raise UserError(
            f"The commit of run {run.number} is not in this repository, so it cannot be measured.",
            "Fetch the session's branch, or start the loop to take a new baseline.",
        )
    return revision


def _run_seconds(segment: Segment) -> float:
    return (segment.calibration.run_seconds or 0) if segment.calibration else 0
