"""The facts that every report states, in the same words. Values are plain text, not yet escaped."""

from datetime import UTC, datetime

from autoresearch_tui.analysis.gain import (
    Gain,
    best_text,
    flagged_text,
    gain_in_points,
    kept_text,
    value_text,
)
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.run_record import read_run_record
from autoresearch_tui.metric import format_duration, format_money, format_pct, format_points, format_range
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.reports.gains import counts_flaws, gain_of_run
from autoresearch_tui.text import counted, one_line

Facts = list[tuple[str, str]]
TableRow = tuple[Run, str, str]


def title(session: Session) -> str:
    return one_line(session.name, 120)


def iso_time(seconds: float | None) -> str:
    try:
        return "" if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (OverflowError, OSError, ValueError):
        return ""


def interval_text(low_pct: float | None, high_pct: float | None) -> str:
    if low_pct is not None and low_pct == high_pct:
        return "exact"
    return f"95% interval {format_range(low_pct, high_pct)}"


def pause_text(session: Session) -> str:
    """What is seen of a pause of another tool's loop."""
    if session.pause_state == "holding":
        return "the agent waits at its next edit"
    if session.pause_state == "ignored":
        return "the agent lacks the guard, or edits in another way"
    return "no agent is seen to wait yet"


def fresh_gain_text(audit: Audit) -> str:
    if audit.improvement_pct is None:
        return "no percentage, since it starts from zero"
    interval = f" ({interval_text(audit.low_pct, audit.high_pct)})" * (audit.low_pct != audit.high_pct)
    return format_pct(audit.improvement_pct) + interval


def state_facts(session: Session) -> Facts:
    state, live = str(session.state), session.live
    if live and state == "running":
        state += f" — {live.phase}" + (f" run {live.run}" if live.run else "")
        if live.seconds_left is not None:
            state += f", {format_duration(live.seconds_left)} left"
    elif state == "stopped" and session.stop_reason:
        state += f" — {session.stop_reason}"
    elif session.pause and not session.is_ours:
        word = "paused" if session.pause_state == "holding" else f"pause {session.pause_state}"
        state = f"{word} — {pause_text(session)}"
    elif session.pause_state == "requested":
        state = "pausing — what is under way ends first"
    facts = [("State", state)]
    if session.pause_state == "ignored":
        facts.append(("Next", "`autoresearch-tui install HOST --guard-only`, then restart the agent"))
    if session.state == "stopped" and session.stop_cure:
        facts.append(("Next", session.stop_cure))
    return facts


def result_facts(session: Session) -> Facts:
    segment = session.segment
    facts = [("Metric", _metric(segment))] if segment.metric or segment.direction else []
    facts.append(("Runs", _counts(session)))
    if segment.baseline:
        facts.append(("Baseline", _run_value(segment, segment.baseline)))
    if segment.latest_keep and segment.has_slipped:
        facts.append(("Latest keep", f"{kept_text(segment)} (run {segment.latest_keep.number})"))
    if segment.best and (segment.best is not segment.baseline or segment.has_slipped):
        facts.append(("Best", _best(segment, segment.best)))
    facts.extend(gain_facts(segment))
    if answers := answers_text(session):
        facts.append(("Answers", one_line(answers, 1000)))
    if segment.cost_usd is not None:
        facts.append(("Cost", format_money(segment.cost_usd)))
    if segment.tally.tokens:
        facts.append(("Tokens", f"{segment.tally.tokens:,}"))
    if session.branch:
        facts.append(("Branch", session.branch))
    if session.problem_count:
        cure = "`autoresearch-tui validate` lists them"
        facts.append(("Problems", f"{session.problem_count:,} in the log; {cure}"))
    return facts


def answers_text(session: Session) -> str:
    """What is known of the best's answers. Only an audit speaks for all the keeps together."""
    segment = session.segment
    if shown := segment.difference or (segment.audit and segment.audit.answers):
        return f"The best against the baseline: {shown}"
    if segment.best and segment.best is not segment.baseline and segment.config.ours:
        shown = read_run_record(session.source.log, segment.best).answers
        return shown and f"Run {segment.best.number} against the best before it: {shown}"
    return ""


def table_row(segment: Segment, index: int) -> TableRow:
    """A run, its value on the baseline's scale, and its gain against the best of its time."""
    return segment.runs[index], value_text(segment, index), format_pct(gain_of_run(segment, index))


def latest_runs(segment: Segment, last: int) -> list[TableRow]:
    """Oldest first."""
    return [table_row(segment, index) for index in range(len(segment.runs))[-last:]]


def _metric(segment: Segment) -> str:
    name = (segment.metric or "unnamed") + (" (inferred)" if segment.metric_inferred else "")
    if segment.direction is None:
        return f"{name}, direction unknown"
    return f"{name}, {segment.direction} is better" + (" (inferred)" if segment.direction_inferred else "")


def overrides(segment: Segment) -> list[tuple[str, str]]:
    """What was inferred, each with the flag that overrides it."""
    column = one_line(segment.config.column, 40)
    found = [(f"the metric from `{column}`", "--metric NAME")] if column else []
    if segment.direction_inferred or (segment.direction is None and segment.baseline):
        found.append(("the direction" if segment.direction else "no direction", "--direction lower|higher"))
    return found


def _counts(session: Session) -> str:
    segment = session.segment
    if not segment.runs:
        return "none yet"
    verdicts, baselines = (
        segment.verdicts,
        int(segment.baseline_ran and not segment.tally.baseline_is_experiment),
    )
    text = (
        f"{len(segment.runs):,}: {'the baseline, ' * baselines}{verdicts.kept:,} kept, "
        f"{verdicts.discarded:,} discarded, {verdicts.crashed:,} crashed"
    )
    if other := len(segment.runs) - verdicts.experiments - baselines:
        text += f", {other:,} other"
    if earlier := session.total_runs - len(segment.runs):
        text += f"; {earlier:,} more in {counted(len(session.segments) - 1, 'earlier segment')}"
    return text


def _run_value(segment: Segment, run: Run) -> str:
    when = f"run {run.number}" if segment.baseline_ran else "before the first run"
    if segment.tally.baseline_is_experiment:
        when += f", a {run.status}, but the first measurement"
    return f"{segment.format(run.value)} ({when})"


def _best(segment: Segment, best: Run) -> str:
    shown, logged = best_text(segment), segment.format(best.value)
    return f"{shown} (run {best.number}{'' if shown == logged else f', logged as {logged}'})"


def gain_facts(segment: Segment) -> Facts:
    flagged = flagged_text(segment)
    return _total(segment) + ([("Flagged", flagged)] if flagged else [])


def _total(segment: Segment) -> Facts:
    gain, audit, points = Gain.of(segment), segment.audit, gain_in_points(segment)
    if points and (not audit or audit.low_pct == audit.high_pct):  # An interval is in percent.
        return [("Audited gain" if gain.basis == "audited" else "Estimated gain", format_points(points))]
    if audit and gain.basis == "audited":
        evidence = (
            f"{interval_text(audit.low_pct, audit.high_pct)}, from {counted(audit.pairs, 'fresh pair')}"
        )
        return [("Audited gain", f"{format_pct(gain.pct)} ({evidence})")]
    if counts_flaws(segment) or (segment.best is segment.baseline and not segment.has_slipped):
        return []
    if gain.pct is None:
        return [("Estimated gain", gain.caveat)] if gain.caveat else []
    source = "the paired gains" if gain.basis == "paired" else "the logged values"
    figure = f"{format_pct(gain.pct)} {gain.caveat}".strip()
    return [("Estimated gain", f"{figure} (from {source}, not audited)")]
