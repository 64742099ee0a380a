"""The facts that every report states, in the same words. Values are plain text, not yet escaped."""

from datetime import UTC, datetime

from autoresearch_tui.analysis.gain import Gain, best_text, flagged_text, value_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_duration, format_money, format_pct, format_range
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


def state_facts(session: Session) -> Facts:
    state, live = str(session.state), session.live
    if live and state == "running":
        state += f" — {live.phase}" + (f" run {live.run}" if live.run else "")
        if live.seconds_left is not None:
            state += f", {format_duration(live.seconds_left)} left"
    elif state == "stopped" and session.stop_reason:
        state += f" — {session.stop_reason}"
    facts = [("State", state)]
    if session.state == "stopped" and session.stop_cure:
        facts.append(("Next", session.stop_cure))
    return facts


def result_facts(session: Session) -> Facts:
    segment = session.segment
    facts = [("Metric", _metric(segment))] if segment.metric or segment.direction else []
    facts.append(("Runs", _counts(session)))
    if segment.baseline:
        facts.append(("Baseline", _run_value(segment, segment.baseline)))
    if segment.best and segment.best is not segment.baseline:
        facts.append(("Best", _best(segment, segment.best)))
    facts.extend(gain_facts(segment))
    if segment.cost_usd is not None:
        facts.append(("Cost", format_money(segment.cost_usd)))
    if session.branch:
        facts.append(("Branch", session.branch))
    if session.problem_count:
        cure = "`autoresearch-tui validate` lists them"
        facts.append(("Problems", f"{session.problem_count:,} in the log; {cure}"))
    return facts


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
    verdicts, baselines = segment.verdicts, int(segment.baseline_ran and not segment.baseline_discarded)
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
    if segment.baseline_discarded:
        when += ", a discard, but the first measurement"
    return f"{segment.format(run.value)} ({when})"


def _best(segment: Segment, best: Run) -> str:
    shown, logged = best_text(segment), segment.format(best.value)
    return f"{shown} (run {best.number}{'' if shown == logged else f', logged as {logged}'})"


def gain_facts(segment: Segment) -> Facts:
    flagged = flagged_text(segment)
    return _total(segment) + ([("Flagged", flagged)] if flagged else [])


def _total(segment: Segment) -> Facts:
    gain, audit = Gain.of(segment), segment.audit
    if audit and gain.basis == "audited":
        evidence = (
            f"{interval_text(audit.low_pct, audit.high_pct)}, from {counted(audit.pairs, 'fresh pair')}"
        )
        return [("Audited gain", f"{format_pct(gain.pct)} ({evidence})")]
    if counts_flaws(segment) or segment.best is segment.baseline:
        return []
    if gain.pct is None:
        return [("Estimated gain", gain.caveat)] if gain.caveat else []
    source = "the paired gains" if gain.basis == "paired" else "the logged values"
    figure = f"{format_pct(gain.pct)} {gain.caveat}".strip()
    return [("Estimated gain", f"{figure} (from {source}, not audited)")]
