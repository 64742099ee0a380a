"""The page: the headline figures, the chart, and each change with its diff."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autoresearch_tui.analysis.commit_diff import FileDiff, read_commit_diff
from autoresearch_tui.analysis.gain import Gain, best_text, flagged_text, kept_label, kept_text, value_text
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_money, format_pct
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.gains import counts_flaws, gain_of_run
from autoresearch_tui.reports.html.chart import Chart
from autoresearch_tui.reports.moves import moves_of
from autoresearch_tui.reports.review import freshest, read_review
from autoresearch_tui.reports.story import Story, cause_of, segment_line
from autoresearch_tui.text import counted, one_line, printable, tail
from autoresearch_tui.workspace.our_files import is_our_file

_MOST_KEEPS = 100
_MOST_FAILURES = 25
_MOST_ROWS = 1000
_MOST_SEGMENTS = 50
_OPEN_DIFFS = 3
_MOST_LINES = 400
_LONGEST_LINE = 300
_PAGE_CHARS = 1_000_000
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    commas="{:,}".format, one_line=one_line, tail=tail, format_pct=format_pct, cause_of=cause_of
)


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
    if fresh := freshest(story.session):
        yield _Card("Fresh gain", format_pct(fresh.pct), f"from {fresh.before} to {fresh.after}, by finalize")
    elif audit and gain.basis == "audited":
        interval = facts.interval_text(audit.low_pct, audit.high_pct)
        yield _Card("Audited gain", format_pct(gain.pct), interval, (audit.low_pct or 0) > 0)
    elif (
        (story.experiments_to_best or segment.has_slipped)
        and (gain.pct is not None or gain.caveat)
        and not counts_flaws(segment)
    ):
        yield _Card("Estimated gain", format_pct(gain.pct), gain.caveat or "from the log, not audited")
    if flagged := flagged_text(segment):
        yield _Card("Flagged keeps", f"{len(segment.flagged_keeps):,}", flagged)
    if segment.baseline and segment.best and not fresh:
        better = f"; {segment.direction} is better" if segment.direction else ""
        start = f"from {segment.format(segment.baseline.value)}{better}"
        if segment.has_slipped:
            start += f"; the best seen is {best_text(segment)}, run {segment.best.number}"
        yield _Card(kept_label(segment), kept_text(segment), start)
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


class Diffs:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._room = _PAGE_CHARS

    def of(self, commit: str) -> str:
        """Markup, which is empty where git does not have the commit."""
        if self._room <= 0:
            return commit and fill(
                "diff.html", rows=[], why_cut="The page has no room for more diffs", commit=commit
            )
        try:
            diff = read_commit_diff(self._source.files.project, commit)
        except UserError:
            return ""
        rows = (row for file in diff.files if not self._is_bookkeeping(file.path) for row in _rows(file))
        shown = list(islice(rows, _MOST_LINES))
        why_cut = "Only the start is shown" if next(rows, None) or diff.more_files else ""
        markup = fill("diff.html", rows=shown, why_cut=why_cut, commit=commit)
        self._room -= len(markup)
        return markup

    def _is_bookkeeping(self, path: str) -> bool:
        """Other tools commit their log with each change."""
        return is_our_file(path) or PurePosixPath(path).name == self._source.log.name


def _rows(file: FileDiff) -> Iterator[object]:
    yield file
    for place, line in enumerate(file.lines):
        text = printable(line.text)
        if line.sign != "@" or place or text:
            text = text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE)
            yield {"sign": line.sign, "number": line.number, "text": text}


def fill(template: str, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))
