"""The page: the headline figures, the chart, and each change with its diff."""

from collections.abc import Iterator
from typing import NamedTuple

from autoresearch_tui.analysis.gain import Gain, best_text, flagged_text, value_text
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_money, format_pct
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.gains import counts_flaws, gain_of_run
from autoresearch_tui.reports.html.chart import Chart
from autoresearch_tui.reports.html.diffs import Diffs
from autoresearch_tui.reports.html.templating import fill
from autoresearch_tui.reports.moves import moves_of
from autoresearch_tui.reports.review import read_review
from autoresearch_tui.reports.story import Story, segment_line
from autoresearch_tui.text import counted

_MOST_KEEPS = 100
_MOST_FAILURES = 25
_MOST_ROWS = 1000
_MOST_SEGMENTS = 50
_OPEN_DIFFS = 3


class _Card(NamedTuple):
    label: str
    figure: str
    note: str
    good: bool = False


def report_html(session: Session) -> str:
    story, segment = Story.of(session), session.segment
    keeps = story.largest(story.keeps, _MOST_KEEPS)
    failures = dict((story.closest(_MOST_FAILURES), story.failed(_MOST_FAILURES)))
    diffs, opened = Diffs(session.source), story.largest(keeps, _OPEN_DIFFS)

    def change(index: int, has_diff: bool) -> tuple[int, Run, str, float | None, str, bool, str]:
        run = segment.runs[index]
        return (
            index,
            run,
            value_text(segment, index),
            gain_of_run(segment, index),
            diffs.of(run.commit) if has_diff else "",
            index in opened,
            moves_of(session, index),
        )

    page = fill(
        "page.html",
        story=story,
        segment=segment,
        title=facts.title(session),
        cards=_cards(story),
        chart=Chart.of(segment),
        linked=set(keeps).union(*failures.values()),
        review=read_review(session),
        keeps=[change(index, True) for index in keeps],
        # Other tools log the unchanged commit for a discard, whose diff would be another run's.
        failures={
            heading: [change(index, segment.config.ours) for index in indices]
            for heading, indices in failures.items()
            if indices
        },
        about=_about(story),
        rows=facts.latest_runs(segment, _MOST_ROWS),
    )
    return str(page)


def _cards(story: Story) -> Iterator[_Card]:
    segment = story.session.segment
    gain, audit, verdicts = Gain.of(segment), segment.audit, segment.verdicts
    if audit and gain.basis == "audited":
        interval = facts.interval_text(audit.low_pct, audit.high_pct)
        yield _Card("Audited gain", format_pct(gain.pct), interval, (audit.low_pct or 0) > 0)
    elif story.experiments_to_best and (gain.pct is not None or gain.caveat) and not counts_flaws(segment):
        yield _Card("Estimated gain", format_pct(gain.pct), gain.caveat or "from the log, not audited")
    if flagged := flagged_text(segment):
        yield _Card("Flagged keeps", f"{len(segment.flagged_keeps):,}", flagged)
    if segment.baseline and segment.best:
        better = f"; {segment.direction} is better" if segment.direction else ""
        start = f"from {segment.format(segment.baseline.value)}{better}"
        yield _Card("Best", best_text(segment), start)
    experiments = counted(story.experiments, "experiment")
    if story.experiments_to_best:
        yield _Card("Iterations to the best", f"{story.experiments_to_best:,}", f"of {experiments}")
    yield _Card(
        "Kept", f"{verdicts.kept:,}", f"{verdicts.discarded:,} discarded, {verdicts.crashed:,} crashed"
    )
    if segment.cost_usd is not None:
        yield _Card("Cost", format_money(segment.cost_usd), f"for {experiments}")


def _about(story: Story) -> list[tuple[str, str]]:
    session = story.session
    earlier = list(enumerate(session.segments[:-1], 1))[-_MOST_SEGMENTS:]
    return [
        *story.headlines(),
        ("Log", f"{session.source.log.name} ({session.dialect})"),
        *((f"Earlier segment {number}", segment_line(segment)) for number, segment in earlier),
    ]
