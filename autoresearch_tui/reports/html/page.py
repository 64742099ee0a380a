"""The page: the headline figures, the chart, and each change with its diff."""

from collections.abc import Iterator
from importlib.resources import files

from autoresearch_tui.analysis.session import Segment, Session
from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import format_money, format_pct
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.gains import gain_of_run, logged_gain
from autoresearch_tui.reports.html.chart import chart
from autoresearch_tui.reports.html.diffs import Diffs
from autoresearch_tui.reports.html.markup import Markup, element, joined
from autoresearch_tui.reports.story import Story, cause_of, segment_line
from autoresearch_tui.text import counted, one_line, tail

_MOST_KEEPS = 100
_MOST_FAILURES = 50
_MOST_ROWS = 1000
_MOST_SEGMENTS = 50
_OPEN_DIFFS = 3
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def report_html(session: Session) -> str:
    story, segment, title = Story.of(session), session.segment, facts.title(session)
    keeps, failures = story.largest(story.keeps, _MOST_KEEPS), story.largest(story.failures, _MOST_FAILURES)
    diffs = Diffs(session.source)
    body = element(
        "main",
        element("header", element("p", "Autoresearch report", class_="eyebrow"), element("h1", title)),
        element("div", *_cards(story), class_="cards"),
        chart(segment, {*keeps, *failures}) or "",
        *_what_worked(story, keeps, diffs),
        *_what_did_not(story, failures, diffs),
        *_about(story),
        *_all_runs(segment),
    )
    style = Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    head = element("head", _HEAD, element("title", f"{title}: autoresearch report"), element("style", style))
    return f"<!doctype html>\n{element('html', head, element('body', body), lang='en')}\n"


def _cards(story: Story) -> Iterator[Markup]:
    segment = story.session.segment
    if audit := segment.audit:
        interval = facts.interval_text(audit.low_pct, audit.high_pct)
        yield _card("Audited gain", format_pct(audit.improvement_pct), interval, (audit.low_pct or 0) > 0)
    elif story.experiments_to_best and logged_gain(segment) is not None:
        yield _card("Estimated gain", format_pct(logged_gain(segment)), "from the log, not audited")
    if segment.baseline and segment.best:
        better = f"; {segment.direction} is better" if segment.direction else ""
        start = f"from {segment.format(segment.baseline.value)}{better}"
        yield _card("Best", segment.format(segment.best.value), start)
    experiments = counted(story.experiments, "experiment")
    if story.experiments_to_best:
        yield _card("Iterations to the best", f"{story.experiments_to_best:,}", f"of {experiments}")
    yield _card(
        "Kept", f"{len(story.keeps):,}", f"{segment.discarded:,} discarded, {segment.crashed:,} crashed"
    )
    if segment.cost_usd is not None:
        yield _card("Cost", format_money(segment.cost_usd), f"for {experiments}")


def _card(label: str, figure: str, note: str, good: bool = False) -> Markup:
    figure = element("strong", figure, class_="good" if good else None)
    return element("div", element("span", label), figure, element("small", note))


def _what_worked(story: Story, shown: list[int], diffs: Diffs) -> Iterator[Markup]:
    yield element("h2", "What worked")
    cut = (
        f"The {len(shown):,} largest of {len(story.keeps):,} keeps. " if len(shown) < len(story.keeps) else ""
    )
    note = f"{cut}Each gain is against the best of its time, as logged." if shown else "No change was kept."
    yield element("p", note, class_="muted")
    segment, opened = story.session.segment, story.largest(shown, _OPEN_DIFFS)
    changes = (_change(segment, index, diffs, index in opened) for index in shown)
    yield element("div", *changes, class_="changes")


def _what_did_not(story: Story, shown: list[int], diffs: Diffs) -> Iterator[Markup]:
    if shown:
        segment = story.session.segment
        cut = f" The {len(shown):,} that came closest:" if len(shown) < len(story.failures) else ""
        yield element("h2", "What did not work")
        yield element("p", f"Not kept: {story.causes()}.{cut}", class_="muted")
        # Other tools log the unchanged commit for a discard, whose diff would be another run's.
        own_diffs = diffs if segment.config.ours else None
        yield element(
            "div", *(_change(segment, index, own_diffs, False) for index in shown), class_="changes"
        )


def _change(segment: Segment, index: int, diffs: Diffs | None, opened: bool) -> Markup:
    run, gain = segment.runs[index], gain_of_run(segment, index)
    diff = diffs.of(run.commit) if diffs else None
    tone = run.status if gain is None or gain > 0 else "muted"
    cells = (
        element("span", str(run.number), class_="number"),
        element("span", run.status if gain is None else format_pct(gain), class_=f"gain {tone}"),
        element("span", one_line(run.description) or "no description", class_="what"),
        element("span", cause_of(run), class_="cause")
        if run.outcome and run.status is not Status.KEEP
        else "",
        element("span", segment.format(run.value), class_="value"),
    )
    body = joined(
        element("p", one_line(run.reason)) if run.reason else "",
        element("p", f"Review: {one_line(run.flag)}", class_="flag") if run.flag else "",
        element("pre", tail(run.error), class_="output") if run.error else "",
        diff or "",
    )
    if not body:
        return element("div", *cells, class_="row", id=f"run-{index}")
    summary = element("summary", *cells, class_="row")
    is_open = "" if (opened and diff) or run.flag else None
    return element("details", summary, element("div", body, class_="body", id=f"run-{index}"), open=is_open)


def _about(story: Story) -> Iterator[Markup]:
    session = story.session
    earlier = list(enumerate(session.segments[:-1], 1))[-_MOST_SEGMENTS:]
    rows = [
        *story.headlines(),
        ("Log", f"{session.source.log.name} ({session.dialect})"),
        *((f"Earlier segment {number}", segment_line(segment)) for number, segment in earlier),
    ]
    yield element("h2", "The session")
    yield element(
        "dl", *(joined(element("dt", label), element("dd", one_line(text))) for label, text in rows)
    )


def _all_runs(segment: Segment) -> Iterator[Markup]:
    shown = facts.latest_runs(segment, _MOST_ROWS)
    if not shown:
        return
    total = len(segment.runs)
    rows = [
        element(
            "tr",
            element("td", str(run.number)),
            element("td", run.status, class_=run.status if run.status is not Status.DISCARD else "muted"),
            element("td", segment.format(run.value)),
            element("td", gain),
            element("td", element("code", one_line(run.commit)[:8])),
            element("td", one_line(run.description, 300)),
        )
        for run, gain in shown
    ]
    names = ("Run", "Status", "Value", "Gain", "Commit", "Description")
    head = element("thead", element("tr", *(element("th", name) for name in names)))
    yield element("h2", "Every run" if len(rows) == total else f"The last {len(rows):,} of {total:,} runs")
    yield element("div", element("table", head, element("tbody", *rows)), class_="wide")
