from typing import ClassVar

from autoresearch_tui.analysis.gain import Gain, best_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import Direction, format_pct, format_value, gain_pct
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import DOT, LABEL_WIDTH, Line, cell, field, hanging, leading, space, wrap
from autoresearch_tui.ui.marks import STATUS_MARKS, gain_label, percent_bar
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone


class Overview(Pane):
    KEY = "2"
    TITLE = "Performance Overview"
    EXPLANATION: ClassVar = {
        "Experiments": "Those of the latest segment, without the baseline. A segment ends when the metric or "
        "the way to measure it changes. Failed checks and broken rules are discards.",
        "Baseline, Best": "The first measurement, and the code that is kept now. ≈ marks the baseline moved by "
        "the gain, where the best was logged as something else: a machine's speed drifts.",
        "Gain": "Best against baseline. An estimate comes from the gains of the keeps, and luck tends to "
        "flatter it. An audited gain was measured afresh, and comes with its 95% interval.",
        "Min, Max": "The extremes of all values as logged, kept or not. Crashes measure nothing.",
        "Enlarged": "Also shows the calibration, and each secondary metric of baseline and best.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        segment = self.view.session.segment
        verdicts, gain = segment.verdicts, Gain.of(segment)
        total = verdicts.experiments
        best: Line = [(best_text(segment), Tone.STRONG)]
        best_run: Line = [(f"run {segment.best.number}", Tone.MUTED)] if segment.best else []
        # Seconds may be shown as µs or ns, so they cannot go without their unit.
        low, high = (segment.format(v, unit=segment.unit == "s") for v in (segment.lowest, segment.highest))
        lines = [
            field("Experiments", (f"{total:,}", Tone.STRONG), *self._whole_log()),
            _share("Kept", Status.KEEP, verdicts.kept, total, width),
            _share("Discarded", Status.DISCARD, verdicts.discarded, total, width),
            _share("Crashed", Status.CRASH, verdicts.crashed, total, width),
            field("Baseline", (phrases.value_of(segment, segment.baseline), Tone.PLAIN)),
            field("Best", *leading([best, best_run], width - LABEL_WIDTH)),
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
        return lines + _details(segment, width) if self.is_maximized else lines

    def _whole_log(self) -> Line:
        session = self.view.session
        if len(session.segments) < 2:
            return []
        return [(f" in segment {len(session.segments):,}", Tone.MUTED)]


def _share(label: str, status: Status, count: int, total: int, width: int) -> Line:
    mark, tone = STATUS_MARKS[status]
    number = f"{count:,}".ljust(len(f"{total:,}") + 1)
    head: Line = [(f"{mark} ", tone), *field(label, (number, Tone.PLAIN), label_width=LABEL_WIDTH - 2)]
    return percent_bar(head, count / total if total else None, width, tone)


def _details(segment: Segment, width: int) -> list[Line]:
    lines: list[Line] = []
    if segment.calibration:
        lines += [[], *hanging(field("Calibration"), segment.calibration.summary, width)]
    before = (segment.baseline and segment.baseline.metrics) or {}
    after = (segment.best and segment.best.metrics) or {}
    if before or after:
        lines += [[], [(f"{'Secondary metric':30}{'baseline':>14}{'best':>14}{'change':>12}", Tone.MUTED)]]
    for name in before | after:
        old, new = before.get(name), after.get(name)
        change = gain_pct(old, new, Direction.HIGHER) if old and new is not None else None
        values = "".join(f"{format_value(each, among=(old, new)):>14}" for each in (old, new))
        values += f"{format_pct(change):>12}"
        lines.append([(cell(one_line(name), 29), Tone.PLAIN), space(1), (values, Tone.PLAIN)])
    return lines
