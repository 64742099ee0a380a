"""The words about the selected session, or about two side by side."""

from collections.abc import Callable, Sequence

from autoresearch_tui.analysis.gain import best_text, kept_text
from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import format_duration, format_money, format_pct
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.browser.overlay import MARKS
from autoresearch_tui.ui.browser.reading import PastSession
from autoresearch_tui.ui.browser.table import kind_of
from autoresearch_tui.ui.lines import Line, Span, field, fields, fit, joined, leading, space, spread
from autoresearch_tui.ui.marks import NOTHING, STATUS_MARKS, local_time
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.autoreason.records import Tournament

LABEL_WIDTH = 12
MOST_KEEPS, MOST_KEEPS_COMPARED = 30, 8


def _plain(text: str) -> Line:
    return [(text, Tone.PLAIN) if text else NOTHING]


def _counts(past: PastSession) -> Line:
    counts = dict(zip((Status.KEEP, Status.DISCARD, Status.CRASH), past.segment.verdicts, strict=True))
    parts: list[Line] = [[STATUS_MARKS[status], (f" {n:,}", Tone.PLAIN)] for status, n in counts.items() if n]
    return joined(parts, space(2)) or [NOTHING]


def _best_at(past: PastSession) -> Line:
    runs = len(past.segment.runs)
    return _plain(f"{max(past.steps) + 1:,} of {counted(runs, 'run')}" if past.steps else "")


def _span(past: PastSession) -> Line:
    times = [run.timestamp for run in (*past.segment.runs[:1], *past.segment.runs[-1:]) if run.timestamp]
    return _plain(format_duration(times[1] - times[0]) if times[1:] and times[1] > times[0] else "")


_ROWS: dict[str, Callable[[PastSession], Line]] = {
    "Kind": lambda past: _plain(kind_of(past.entry)),
    "Metric": lambda past: _plain(one_line(past.segment.metric or "", 80)),
    "Direction": lambda past: phrases.direction(past.segment) or [NOTHING],
    "Baseline": lambda past: _plain(phrases.value_of(past.segment, past.segment.baseline)),
    "Latest keep": lambda past: _plain(kept_text(past.segment) if past.segment.has_slipped else ""),
    "Best": lambda past: [(best_text(past.segment), Tone.STRONG)],
    "Gain": lambda past: phrases.total_gain(past.segment),
    "Likely": lambda past: phrases.interval(past.segment) or [NOTHING],
    "Best after": _best_at,
    "Verdicts": _counts,
    "Took": _span,
    "Cost": lambda past: _plain("" if past.segment.cost_usd is None else format_money(past.segment.cost_usd)),
    "Updated": lambda past: _plain(local_time(past.entry.updated_at)),
    "Format": lambda past: _plain(past.session.dialect),
}


def figures(pasts: Sequence[PastSession], width: int) -> list[Line]:
    """A column for each. A figure that none of them has is left out."""
    column = max((width - LABEL_WIDTH + 1) // len(pasts) - 1, 1)
    table = {label: [value(past) for past in pasts] for label, value in _ROWS.items()}
    if pasts[1:]:
        table = {"": [_name(past, mark) for past, mark in zip(pasts, MARKS, strict=True)], **table}
    lines = [
        field(label, *joined((fit(value, column) for value in values), space(1)), label_width=LABEL_WIDTH)
        for label, values in table.items()
        if any(value[0][0] != NOTHING[0] for value in values)
    ]
    for past, mark in zip(pasts, MARKS, strict=False):
        if keeps := _keeps(past, width, MOST_KEEPS if len(pasts) == 1 else MOST_KEEPS_COMPARED):
            lines += [[], [*([mark, space(1)] if pasts[1:] else []), ("What worked", Tone.STRONG)], *keeps]
    return lines


def _name(past: PastSession, mark: Span) -> Line:
    return [mark, (f" {one_line(past.entry.name, 200)}", Tone.STRONG)]


def _keeps(past: PastSession, width: int, most: int) -> list[Line]:
    segment = past.segment
    moves = list(past.steps)[1:]
    lines: list[Line] = []
    for index in sorted(moves, key=lambda index: -(gain_of_run(segment, index) or 0))[:most]:
        run = segment.runs[index]
        gain: Span = (format_pct(gain_of_run(segment, index)).rjust(7), Tone.GOOD)
        what: Line = [gain, (f"  {one_line(run.description, 200)}", Tone.PLAIN)]
        lines.append(spread(what, [(f" run {run.number}", Tone.MUTED)], width))
    return lines


def legend(pasts: Sequence[PastSession], width: int) -> list[Line]:
    """A line for each session on the chart."""
    lines = []
    for past, mark in zip(pasts, MARKS, strict=False):
        segment = past.segment
        baseline, best = phrases.value_of(segment, segment.baseline), kept_text(segment)
        change: Line = [(f"{baseline} → ", Tone.MUTED), (best, Tone.STRONG)]
        metric: Line = [(f"{one_line(segment.metric or '', 24)} ", Tone.MUTED)] if segment.metric else []
        result = leading([metric + change, phrases.total_gain(segment)], width * 3 // 4, space(2))
        name = _name(past, mark)
        if pasts[0].entry.name == pasts[-1].entry.name:
            name.insert(1, (f" {kind_of(past.entry)}", Tone.MUTED))
        lines.append(spread(name, [space(1), *result], width) if pasts[1:] else result)
    return lines


def tournament_lines(record: Tournament, width: int) -> list[Line]:
    rows = {
        "Task": record.terms.task,
        "Winners": " → ".join(record.winners),
        "Judges": str(record.judges),
        "End": record.stop.message if record.stop else record.stop_reason or "It is running.",
        "Cost": "" if record.cost_usd is None else format_money(record.cost_usd),
    }
    return fields({label: one_line(text) for label, text in rows.items()}, width, label_width=9)
