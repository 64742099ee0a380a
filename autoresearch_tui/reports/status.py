"""What `status` prints: for a terminal, or as JSON for scripts."""

import time
from dataclasses import asdict
from typing import Any

from autoresearch_tui.analysis.activity import Activity
from autoresearch_tui.analysis.attention import NeedKind, attention
from autoresearch_tui.analysis.gain import Gain, flagged_share
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.gains import headline_gain, logged_gain
from autoresearch_tui.text import columns, one_line

_RUNS_SHOWN = 5


def status_json(session: Session) -> dict[str, Any]:
    segment, now = session.segment, time.time()
    activity = Activity.of(session, now)
    needs = attention(session, activity, now)
    gain = Gain.of(segment)
    return {
        "name": session.name,
        "dialect": session.dialect,
        "runs": session.total_runs,
        "segments": len(session.segments),
        "metric": segment.metric,
        "direction": segment.direction,
        "unit": segment.unit,
        "metric_inferred": segment.metric_inferred,
        "direction_inferred": segment.direction_inferred,
        "segment_runs": len(segment.runs),
        "kept": segment.kept,
        "discarded": segment.discarded,
        "crashed": segment.crashed,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
        "best_run": segment.best and segment.best.number,
        "latest_kept": segment.latest_keep and segment.latest_keep.value,
        "estimated_gain_pct": logged_gain(segment),
        "headline_gain_pct": headline_gain(segment),
        "gain_basis": gain.basis,
        "gain_since_run": gain.since and gain.since.number,
        "experiments": segment.verdicts.experiments,
        "kept_experiments": segment.verdicts.kept,
        "audit": segment.audit and asdict(segment.audit),
        "flagged_runs": [run.number for run in segment.flagged_keeps],
        "flagged_share": flagged_share(segment),
        "cost_usd": segment.cost_usd,
        "tokens": segment.tally.tokens,
        "history": [history_entry(run) for run in segment.runs],
        "problems": [asdict(problem) for problem in session.problems],
        "problem_count": session.problem_count,
        "state": session.state,
        "pause": session.pause_state,
        "activity": activity.level,
        "attention": [{"kind": need.kind, "message": need.message} for need in needs],
        "stop_reason": session.stop_reason,
        "branch": session.branch,
    }


def status_text(session: Session) -> str:
    rows = facts.state_facts(session) + _present_facts(session) + facts.result_facts(session)
    rows += [("Inferred", f"{what}; override with {flag}") for what, flag in facts.overrides(session.segment)]
    if not session.log_exists:
        started = session.source.files.contract.exists()
        rows.append(("Next", "autoresearch-tui start" if started else 'autoresearch-tui new "your goal"'))
    width = max(len(label) for label, _ in rows)
    lines = [facts.title(session), *(f"  {label:<{width}}  {one_line(value)}" for label, value in rows)]
    if session.segment.runs:
        lines += ["", *_run_table(session.segment)]
    return "\n".join(lines)


def _present_facts(session: Session) -> facts.Facts:
    """True only at this moment, so no report has them."""
    now = time.time()
    activity = Activity.of(session, now)
    level = "" if session.state == "stopped" else f"{activity.level} — "
    rows = [("Activity", level + activity.summary)] if activity.summary else []
    # The state has told of a halt already.
    needs = (need for need in attention(session, activity, now) if need.kind is not NeedKind.HALT)
    return rows + [("Needs you", need.message) for need in needs]


def history_entry(run: Run) -> dict[str, Any]:
    return {
        "run": run.number,
        "value": None if run.status is Status.CRASH else run.value,
        "status": run.status,
        "description": run.description,
        "commit": run.commit,
        "reason": run.reason,
        "outcome": run.outcome,
    }


def _run_table(segment: Segment) -> list[str]:
    rows = [("Run", "Status", "Value", "Gain", "Description")]
    for run, value, gain in facts.latest_runs(segment, _RUNS_SHOWN):
        rows.append((str(run.number), run.status, value, gain, one_line(run.description, 70)))
    return [f"  {line}" for line in columns(rows, "><>><")]
