from typing import ClassVar

from autoresearch_tui.metric import format_value
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import LABEL_WIDTH, Line, field, leading
from autoresearch_tui.ui.marks import NOTHING, gain_label
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone


class TimeSeries(Pane):
    KEY = "5"
    TITLE = "Time-Series Analysis"
    EXPLANATION: ClassVar = {
        "Average": "The mean of the last 5 and the last 10 measurements, kept or not.",
        "Total": "The gain of pane 2, and how much that is in the metric's unit.",
        "Per run": "That divided by the number of experiments.",
        "Period": "The mean of the last 5 measurements against that of the 5 before. Early on, of 3 or 4.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        figures, segment = self.view.figures, self.view.session.segment

        def improvement(label: str, pct: float | None, amount: float | None) -> Line:
            share: Line = [] if pct is None or counts_flaws(segment) else [gain_label(pct)]
            size: Line = [(format_value(amount, one_line(segment.unit, 12), 3), Tone.MUTED)] if amount else []
            return field(
                label, *leading([part for part in (share, size) if part], width - LABEL_WIDTH) or [NOTHING]
            )

        period: Line = [NOTHING]
        if (periods := figures.periods) and not counts_flaws(segment):
            change = (periods.label, Tone.PLAIN) if periods.gain_pct is None else gain_label(periods.gain_pct)
            compared: Line = [(f"{periods.runs} vs prior {periods.runs}", Tone.MUTED)]
            period = leading([[change], compared], width - LABEL_WIDTH)
        return [
            field("Average, 5", (segment.format(figures.average_5), Tone.PLAIN)),
            field("Average, 10", (segment.format(figures.average_10), Tone.PLAIN)),
            improvement(
                "Total" if segment.audit else "Total (est.)",
                figures.total_improvement_pct,
                figures.total_improvement,
            ),
            improvement("Per run", figures.improvement_per_run_pct, figures.improvement_per_run),
            field("Period", *period),
        ]
