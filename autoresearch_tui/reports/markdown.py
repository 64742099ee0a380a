"""The report, the dashboard and the stop summary as Markdown."""

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import format_duration, format_pct
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.escape import markdown_text
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.reports.moves import moves_of
from autoresearch_tui.reports.review import Review, read_review
from autoresearch_tui.reports.story import Story, cause_of, segment_line

_DASHBOARD_RUNS = 15
_SUMMARY_RUNS = 10
_SUMMARY_KEEPS = 50
_REPORT_ROWS = (200, 100, 50, 20, 8)
_PULL_REQUEST_CHARS = 65_000  # GitHub refuses a longer description.
_EARLIER_SEGMENTS = 10


def report_markdown(session: Session) -> str:
    """For a pull request: the gain, what worked and what did not."""
    story, review = Story.of(session), read_review(session)
    for rows in _REPORT_ROWS:
        report = _document(
            f"# Autoresearch: {markdown_text(facts.title(session))}",
            _fact_list(story.headlines()),
            *(_review_section(review, rows) if review else []),
            *_what_worked(story, rows // 2),
            *_what_did_not(story, max(rows // 20, 3)),
            *_earlier_segments(session),
            *_runs_section(session.segment, rows),
        )
        if len(report) <= _PULL_REQUEST_CHARS:
            break
    return report


def dashboard_markdown(session: Session, last: int = _DASHBOARD_RUNS) -> str:
    """The session's figures and its last few runs, in constant time."""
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


def _review_section(review: Review, most: int) -> list[str]:
    items = [
        f"- **{markdown_text(branch.name)}:** {markdown_text(branch.subject)}\n"
        f"  - {markdown_text(branch.contents, 1000)}\n"
        f"  - {markdown_text(branch.evidence, 1000)}"
        for branch in review.branches[:most]
    ]
    items += [f"- and {len(review.branches) - most:,} more"] if review.branches[most:] else []
    notes = (markdown_text(note, 2000) for note in review.notes[:most])
    return ["## Branches for review", *filter(None, ["\n".join(items)]), *notes]


def _what_worked(story: Story, most: int) -> list[str]:
    if not story.keeps:
        return ["## What worked", "No change was kept."] if story.failures else []
    cut = f"The {most:,} largest of {len(story.keeps):,} keeps. " if len(story.keeps) > most else ""
    note = f"{cut}Each gain is against the best of its time."
    return ["## What worked", note, _items(story.session, story.largest(story.keeps, most))]


def _what_did_not(story: Story, most: int) -> list[str]:
    if not story.failures:
        return []
    blocks = ["## What did not work", f"Not kept: {markdown_text(story.causes())}."]
    for heading, indices in (story.closest(most), story.failed(most)):
        blocks += [f"### {heading}", _items(story.session, indices)] if indices else []
    return blocks


def _items(session: Session, indices: list[int]) -> str:
    segment, lines = session.segment, []
    for index in indices:
        run, gain = segment.runs[index], gain_of_run(segment, index)
        verdict = [] if gain is None else [format_pct(gain)]
        is_told = run.reason.casefold().startswith(cause_of(run))
        if run.status is not Status.KEEP and (run.outcome or gain is None) and not is_told:
            verdict.append(markdown_text(cause_of(run)))
        line = f"- **{', '.join([f'Run {run.number}', *verdict])}:** "
        line += markdown_text(run.description) or "no description"
        if run.reason and run.status is not Status.KEEP:
            line += f" — {markdown_text(run.reason)}"
        lines.append(line + (f" **Review:** {markdown_text(run.flag)}" if run.flag else ""))
        last_line = (run.error or "").strip().rpartition("\n")[2].strip()
        if last_line not in run.reason:
            lines.append(f"  - It ended with: {markdown_text(last_line)}")
        if moves := moves_of(session, index):
            lines.append(f"  - {markdown_text(moves, 600)}")
    return "\n".join(lines)


def _earlier_segments(session: Session) -> list[str]:
    earlier = list(enumerate(session.segments[:-1], 1))[-_EARLIER_SEGMENTS:]
    rows = [(f"Segment {number}", segment_line(segment)) for number, segment in earlier]
    return ["## Earlier segments", _fact_list(rows)] if rows else []


def _runs_section(segment: Segment, last: int) -> list[str]:
    return _section("runs", facts.latest_runs(segment, last), len(segment.runs))


def _kept_section(segment: Segment) -> list[str]:
    keeps = [index for index, run in enumerate(segment.runs) if run.status is Status.KEEP]
    rows = [facts.table_row(segment, index) for index in keeps[-_SUMMARY_KEEPS:]]
    return _section("kept changes", rows, len(keeps))


def _section(what: str, rows: list[facts.TableRow], total: int) -> list[str]:
    if not rows:
        return []
    heading = what.capitalize() if len(rows) == total else f"Last {len(rows):,} of {total:,} {what}"
    table = [
        "| Run | Status | Value | Gain | Commit | Description | Reason |",
        "|--:|---|--:|--:|---|---|---|",
        *(_row(*row) for row in rows),
    ]
    return [f"## {heading}", "\n".join(table)]


def _row(run: Run, value: str, gain: str) -> str:
    cells = (
        str(run.number),
        f"**{run.status}**" if run.status is Status.KEEP else run.status,
        markdown_text(value),
        gain,
        markdown_text(run.commit[:8]),
        markdown_text(run.description),
        markdown_text(run.reason) + (f" **Review:** {markdown_text(run.flag)}" if run.flag else ""),
    )
    return f"| {' | '.join(cells)} |"
