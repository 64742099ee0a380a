"""The dashboard and the stop summary as Markdown."""

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import format_duration, format_pct
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.escape import markdown_text

_SUMMARY_RUNS = 10
_SUMMARY_KEEPS = 50


def dashboard_markdown(session: Session, last: int | None = None) -> str:
    """The session's figures and its runs: all of them, or only the last few."""
    return _document(
        f"# Autoresearch: {markdown_text(facts.title(session))}",
        _fact_list(facts.state_facts(session) + facts.result_facts(session)),
        *_runs_section(session.segment, last),
    )


def summary_markdown(
    session: Session,
    rule: str,
    reason: str,
    cure: str,
    mode: str,
    runs_done: int,
    max_runs: int | None,
    minutes: float,
    max_minutes: float | None,
) -> str:
    """Why the loop stopped, how to go on, and what it achieved."""
    elapsed = format_duration(minutes * 60)
    stop = [
        ("Stopped", reason),
        ("Rule", rule),
        ("Next", cure),
        ("Mode", mode),
        ("Experiments", f"{runs_done:,} of {max_runs:,}" if max_runs else f"{runs_done:,}, with no limit"),
        ("Time", f"{elapsed} of {format_duration(max_minutes * 60)}" if max_minutes else elapsed),
    ]
    return _document(
        f"# Autoresearch summary: {markdown_text(facts.title(session))}",
        _fact_list(stop),
        "## Result",
        _fact_list(facts.result_facts(session)),
        *_kept_section(session.segment),
        *_runs_section(session.segment, _SUMMARY_RUNS),
    )


def _document(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"


def _fact_list(rows: facts.Facts) -> str:
    return "\n".join(f"- **{label}:** {markdown_text(value, 1000)}" for label, value in rows if value)


def _runs_section(segment: Segment, last: int | None) -> list[str]:
    return _section("runs", segment, facts.latest_runs(segment, last), len(segment.runs))


def _kept_section(segment: Segment) -> list[str]:
    keeps = [index for index, run in enumerate(segment.runs) if run.status is Status.KEEP]
    rows = [(segment.runs[index], format_pct(segment.delta_pct(index))) for index in keeps[-_SUMMARY_KEEPS:]]
    return _section("kept changes", segment, rows, len(keeps))


def _section(what: str, segment: Segment, rows: list[tuple[Run, str]], total: int) -> list[str]:
    if not rows:
        return []
    heading = what.capitalize() if len(rows) == total else f"Last {len(rows):,} of {total:,} {what}"
    table = [
        "| Run | Status | Value | Gain | Commit | Description | Reason |",
        "|--:|---|--:|--:|---|---|---|",
        *(_row(segment, run, gain) for run, gain in rows),
    ]
    return [f"## {heading}", "\n".join(table)]


def _row(segment: Segment, run: Run, gain: str) -> str:
    cells = (
        str(run.number),
        f"**{run.status}**" if run.status is Status.KEEP else run.status,
        markdown_text(facts.value_text(segment, run.value)),
        gain,
        markdown_text(run.commit[:8]),
        markdown_text(run.description),
        markdown_text(run.reason) + (f" **Review:** {markdown_text(run.flag)}" if run.flag else ""),
    )
    return f"| {' | '.join(cells)} |"
