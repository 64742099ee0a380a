"""The boxes that sum a run up. Each is empty where the log has nothing for it."""

import math
from dataclasses import dataclass
from itertools import islice

from autoresearch_tui.analysis.run_story import RunStory
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Run
from autoresearch_tui.metric import (
    Direction,
    format_duration,
    format_money,
    format_range,
    format_value,
    gain_pct,
)
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.wager import KEEP_WEALTH
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.reports.moves import paired_moves
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.chart.curve_plot import curve_legend, curve_plot
from autoresearch_tui.ui.detail.plots import LABEL_WIDTH, SideSamples, dot_plot, interval_plot, pair_marks
from autoresearch_tui.ui.lines import Line, Span, bar, cell, field, fields, flow, folded, hanging, wrap
from autoresearch_tui.ui.marks import change_text, gain_label, local_time, status_label
from autoresearch_tui.ui.theme import Tone

LONGEST_TEXT = 1500
MOST_METRICS = 40
_STRENGTHS = {"exact": Tone.GOOD, "strong": Tone.GOOD, "weak": Tone.WARNING}


def _rows(label: str, lines: list[Line]) -> list[Line]:
    return [
        field("" if index else label, *line, label_width=LABEL_WIDTH)
        for index, line in enumerate(lines)
        if line
    ]


@dataclass(frozen=True)
class RunFacts:
    segment: Segment
    index: int
    story: RunStory

    @property
    def run(self) -> Run:
        return self.segment.runs[self.index]

    def verdict(self, width: int) -> list[Line]:
        run = self.run
        value: Line = [] if run.value is None else [(phrases.value_of(self.segment, run), Tone.STRONG)]
        if value and value[0][0] != self.segment.format(self.segment.value_at(self.index)):
            value.append((" as measured", Tone.MUTED))
        outcome = (
            ""
            if run.outcome in (Outcome.GAIN, Outcome.BASELINE)
            else one_line(run.outcome, 30).replace("_", " ")
        )
        parts: list[Line] = [[status_label(run.status)], value, [(outcome, Tone.PLAIN)] if outcome else []]
        if run is self.segment.best and run is not self.segment.baseline:
            parts.append([("the best run", Tone.HEADLINE)])
        if run.cost_usd is not None:
            parts.append([(f"cost {format_money(run.cost_usd)}", Tone.MUTED)])
        lines = flow(filter(None, parts), width)
        for label, text, tone in (
            ("Change", one_line(run.description, LONGEST_TEXT), Tone.PLAIN),
            ("Reason", one_line(run.reason, LONGEST_TEXT), Tone.PLAIN),
            (
                "Answers",
                "" if run.difference else one_line(self.story.record.answers, LONGEST_TEXT),
                Tone.PLAIN,
            ),
            ("⚑ Review", one_line(run.flag, LONGEST_TEXT), Tone.WARNING),
            ("Error", tail(run.error), Tone.BAD),
        ):
            if text:
                lines += hanging(field(label, label_width=LABEL_WIDTH), text, width, tone)
        return lines

    def notes(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for label, note in islice(self.run.written_notes.items(), MOST_METRICS):
            head = f"{one_line(label, 40).replace('_', ' ').capitalize()}: "
            lines += folded([(head, Tone.ACCENT), (one_line(note, LONGEST_TEXT), Tone.PLAIN)], width)
        return lines

    def evidence(self, width: int) -> list[Line]:
        record, rival, gain = self.story.record, self.story.rival, gain_of_run(self.segment, self.index)
        if gain is None:
            return []
        text, tone = gain_label(gain)
        # Green is for a gain that was believed.
        shown: Span = (text, Tone.PLAIN if gain > 0 and self.run.status not in KEPT else tone)
        against = f" {'than' if gain else 'from'} run {rival.number}" if rival else ""
        effect: list[Line] = [[shown, (against, Tone.MUTED)]]
        plotted: list[Line] = []
        moves = paired_moves(record.secondary_gains)
        low, high, room = record.low_pct, record.high_pct, width - LABEL_WIDTH
        if low is not None and high is not None and low < high:
            effect.append([("likely ", Tone.MUTED), (format_range(low, high), Tone.PLAIN)])
            plotted.append(interval_plot(low, gain, high, room))
        return [
            *_rows("Effect", [*flow(effect, room), *plotted]),
            *_rows("Gains", wrap(moves, room, Tone.PLAIN) if moves else []),
            *_rows("Pairs", self._pairs(room)),
            *_rows("Strength", flow(self._strength(), room)),
        ]

    def _pairs(self, width: int) -> list[Line]:
        record, direction = self.story.record, self.segment.direction
        # A run that was screened alone has no partner, and the log does not say which that was.
        if direction and record.pairs and record.pairs == len(record.samples) == len(record.best_samples):
            return [pair_marks(record.samples, record.best_samples, direction, width)]
        return [[(f"{record.pairs:,}", Tone.PLAIN)]] if record.pairs else []

    def _strength(self) -> list[Line]:
        record = self.story.record
        if not record.strength:
            return [[("not logged; this compares two logged values", Tone.MUTED)]]
        parts: list[Line] = [[(one_line(record.strength, 20), _STRENGTHS.get(record.strength, Tone.PLAIN))]]
        if record.strength != "exact" and self.run.outcome in (Outcome.WORSE, Outcome.INCONCLUSIVE):
            parts = [[("no gain shown", Tone.PLAIN)]]
        if record.wealth is not None:
            share = min(math.log(max(record.wealth, 1), KEEP_WEALTH), 1)
            needed = f" {int(share * 100)}% of what a keep needs"
            parts.append([*bar(share, 8, Tone.ACCENT), (needed, Tone.MUTED)])
        return parts

    def samples(self, width: int, tallest: int) -> list[Line]:
        record = self.story.record
        sides: list[SideSamples] = [
            ("best", ("○", Tone.PLAIN), record.best_samples),
            ("this run", ("●", Tone.ACCENT), record.samples),
        ]
        sides = [side for side in sides if side[2]]
        if not sides:
            return []
        if len({value for _, _, samples in sides for value in samples}) == 1 and len(sides) == 1:
            return []  # One value, which the verdict has shown.
        values = [*record.best_samples, *record.samples]
        ends = min(values), max(values)
        return dot_plot(sides, width, tallest, lambda value: self.segment.format(value, among=ends))

    def curve(self, width: int, rows: int) -> list[Line]:
        curves = self.story.curves
        return [curve_legend(curves), *curve_plot(curves, width, rows)] if any(curves) else []

    def metrics(self, width: int) -> list[Line]:
        rival = self.story.rival
        ours, theirs = self.run.metrics or {}, (rival.metrics if rival else None) or {}
        names = list(islice((name for name in ours if name != self.segment.metric), MOST_METRICS))
        if not names:
            return []
        rows = [
            ("", "this run", f"run {rival.number}" if rival and theirs else "", "change" if theirs else "")
        ]
        for name in names:
            value, other = ours[name], theirs.get(name)
            change = None if other is None else gain_pct(other, value, Direction.HIGHER)
            # The pairs outrank two values that were logged at different times.
            gain = self.story.record.secondary_gains.get(name)
            if rival and (value, other) == (self.run.value, rival.value):
                gain = gain_of_run(self.segment, self.index)
            moved = change_text(change) if gain is None else gain_label(gain)[0]
            compared = (format_value(other, among=[value]), moved) if theirs else ("", "")
            rows.append((one_line(name, 80), format_value(value, among=[other]), *compared))
        widths = [max(len(row[column]) + 2 if row[column] else 0 for row in rows) for column in range(4)]
        widths[0] = max(width - sum(widths[1:]), 6)
        lines: list[Line] = [
            [
                (cell(row[0], widths[0]), Tone.MUTED),
                *(
                    (row[n].rjust(widths[n]), Tone.PLAIN if row[0] and n != 2 else Tone.MUTED)
                    for n in (1, 2, 3)
                ),
            ]
            for row in rows
        ]
        if len(ours) > MOST_METRICS + 1:
            lines += wrap("The rest are under Log.", width, Tone.MUTED)
        return lines

    def record(self, width: int) -> list[Line]:
        run, record = self.run, self.story.record
        tokens = {"in": record.input_tokens, "out": record.output_tokens}
        took = "" if record.seconds is None else f"took {format_duration(record.seconds)}"
        repairs, cost = len(record.repair_costs), sum(filter(None, record.repair_costs))
        rows = {
            "Time": " · ".join(filter(None, [local_time(run.timestamp) if run.timestamp else "", took])),
            "Tokens": " · ".join(f"{count:,} {way}" for way, count in tokens.items() if count is not None),
            "Repairs": f"{repairs or ''}{f' · {format_money(cost)} of the cost' if cost else ''}",
            "Commit": one_line(run.commit, 80),
        }
        return fields(rows, width, LABEL_WIDTH)
