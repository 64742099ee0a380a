from typing import ClassVar

from autoresearch_tui.analysis.figures import Move, secondary_moves
from autoresearch_tui.analysis.gain import Gain, best_text, kept_label, kept_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import format_value
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import DOT, LABEL_WIDTH, Line, Span, cell, field, hanging, leading, wrap
from autoresearch_tui.ui.marks import STATUS_MARKS, change_text, gain_label, percent_bar
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

MOVES_SHOWN = 3
_VERDICTS = (Status.KEEP, Status.DISCARD, Status.CRASH)


class Overview(Pane):
    KEY = "2"
    TITLE = "Performance Overview"
    EXPLANATION: ClassVar = {
        "Other metrics": "The secondary metrics' largest rises and falls, from the baseline to the latest keep, "
        "by their logged values. One is highlighted where its name suggests that it got worse.",
        "Experiments": "Those of the latest segment, without the baseline. A segment ends when the metric or "
        "the way to measure it changes. Failed checks and broken rules are discards.",
        "Baseline, Best": "The first measurement, and the best that was kept. ≈ marks the baseline moved by "
        "the gain, where the best was logged as something else: a machine's speed drifts.",
        "Latest keep": "Shown where the present code measured worse than the best, which may have been luck.",
        "Gain": "Latest keep against baseline. An estimate comes from the gains of the keeps, and luck tends to "
        "flatter it. An audited gain was measured afresh, and comes with its 95% interval.",
        "Min, Max": "The extremes of all values as logged, kept or not. Crashes measure nothing.",
        "Enlarged": "Also shows the calibration, and each secondary metric of baseline and latest keep.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        segment = self.view.session.segment
        verdicts, gain = segment.verdicts, Gain.of(segment)
        total = verdicts.experiments
        low, high = (segment.format(v, unit=False) for v in (segment.lowest, segment.highest))
        moves = secondary_moves(segment)
        moved = [phrases.move(move, width) for move in moves[:MOVES_SHOWN] if move.pct]
        count = field("Experiments", (f"{total:,}", Tone.STRONG), *self._whole_log())
        shares = [
            _share("Kept", Status.KEEP, verdicts.kept, total, width),
            _share("Discarded", Status.DISCARD, verdicts.discarded, total, width),
            _share("Crashed", Status.CRASH, verdicts.crashed, total, width),
        ]
        kept = segment.latest_keep if segment.has_slipped else segment.best
        result = [
            field("Baseline", (phrases.value_of(segment, segment.baseline), Tone.PLAIN)),
            _run(kept_label(segment), (kept_text(segment), Tone.STRONG), kept, width),
            *(
                [_run("Best seen", (best_text(segment), Tone.PLAIN), segment.best, width)]
                * segment.has_slipped
            ),
            *(
                [field("Gain", gain_label(gain.pct)), *wrap(gain.caveat, width, Tone.MUTED)]
                if gain.caveat and not counts_flaws(segment)
                else [field("Gain", *phrases.total_gain(segment))]
            ),
            *([field("95% interval", *interval)] if (interval := phrases.interval(segment)) else []),
            field(
                "Min, Max" if gain.basis == "logged" else "Raw min, max",
                (low, Tone.PLAIN),
                *([] if segment.highest is None else [DOT, (high, Tone.PLAIN)]),
            ),
        ]
        if self.is_maximized:
            return [*result, count, *shares, *_details(segment, moves, width)]
        lead = [[("Other metrics, against the baseline", Tone.MUTED)], *moved] if moved else []
        if len(lines := [*lead, *result, count, *shares]) <= height:
            return lines
        counts = (f"  {STATUS_MARKS[status][0]} {n:,}" for status, n in zip(_VERDICTS, verdicts, strict=True))
        return [
            *lead[:3],
            *result,
            [*count[:2], *zip(counts, (Tone.GOOD, Tone.MUTED, Tone.BAD), strict=True)],
        ]

    def _whole_log(self) -> Line:
        session = self.view.session
        if len(session.segments) < 2:
            return []
        return [(f" in segment {len(session.segments):,}", Tone.MUTED)]


def _run(label: str, value: Span, run: Run | None, width: int) -> Line:
    number: Line = [(f"run {run.number}", Tone.MUTED)] if run else []
    return field(label, *leading([[value], number], width - LABEL_WIDTH))


def _share(label: str, status: Status, count: int, total: int, width: int) -> Line:
    mark, tone = STATUS_MARKS[status]
    number = f"{count:,}".ljust(len(f"{total:,}") + 1)
    head: Line = [(f"{mark} ", tone), *field(label, (number, Tone.PLAIN), label_width=LABEL_WIDTH - 2)]
    return percent_bar(head, count / total if total else None, width, tone)


def _details(segment: Segment, moves: list[Move], width: int) -> list[Line]:
    lines: list[Line] = []
    if segment.calibration:
        lines += [[], *hanging(field("Calibration"), segment.calibration.summary, width)]
    names = min(max((len(move.name) for move in moves), default=0) + 2, max(width - 44, 10))
    if moves:
        head = f"{'baseline':>16}{'latest keep':>16}{'change':>10}"
        lines += [[], [(cell("Secondary metric", max(names, 18)) + head, Tone.MUTED)]]
    for move in moves:
        ends = move.before, move.after
        values = "".join(f"{format_value(each, among=ends):>16}" for each in ends)
        change: Span = (f"{change_text(move.pct):>10}", Tone.WARNING if move.is_worse else Tone.PLAIN)
        lines.append([(cell(one_line(move.name), max(names, 18)) + values, Tone.PLAIN), change])
    return lines
