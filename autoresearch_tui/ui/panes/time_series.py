from typing import ClassVar

from autoresearch_tui.analysis.activity import Activity, rough_duration
from autoresearch_tui.journal.events import PHASES, Status
from autoresearch_tui.metric import format_duration, format_money, format_pct, format_value
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.reports.story import span
from autoresearch_tui.ui.lines import DOT, LABEL_WIDTH, Line, field, flow, leading
from autoresearch_tui.ui.marks import NOTHING, gain_label, percent_bar
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

_VERDICTS = {Status.KEEP: "keeps", Status.DISCARD: "discards", Status.CRASH: "crashes"}


class TimeSeries(Pane):
    KEY = "5"
    TITLE = "Time-Series Analysis"
    EXPLANATION: ClassVar = {
        "Pace": "The usual time from one run to the next, lately; then the time from the first run to the last.",
        "Time on": "Where the experiments' time went, by phase. Gates are the checks on a keep. Where a log has no "
        "phases, the time between its runs goes to their verdicts, leaving out long breaks.",
        "Money, Tokens": "What the agent reported, and how much of it went on experiments that were kept.",
        "Average": "The mean of the last 5 and the last 10 measurements, kept or not.",
        "Total": "The gain of pane 2, and how much that is in the metric's unit.",
        "Per run": "That divided by the number of experiments.",
        "Period": "The mean of the last 5 measurements against that of the 5 before. Early on, of 3 or 4. "
        "It is no clear change unless the trend of pane 3 agrees.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        figures, segment = self.view.figures, self.view.session.segment

        def improvement(label: str, pct: float | None, amount: float | None) -> Line:
            share: Line = [] if pct is None or counts_flaws(segment) else [gain_label(pct)]
            size: Line = [(format_value(amount, segment.display_unit, 3), Tone.MUTED)] if amount else []
            return field(
                label, *leading([part for part in (share, size) if part], width - LABEL_WIDTH) or [NOTHING]
            )

        period: Line = [NOTHING]
        if (periods := figures.periods) and not counts_flaws(segment):
            change = (periods.label, Tone.PLAIN) if periods.gain_pct is None else gain_label(periods.gain_pct)
            if figures.trend == "flat" and periods.gain_pct:
                change = f"no clear change ({format_pct(periods.gain_pct)})", Tone.PLAIN
            compared: Line = [(f"{periods.runs} vs prior {periods.runs}", Tone.MUTED)]
            period = leading([[change], compared], width - LABEL_WIDTH)
        recent, longer = segment.format(figures.average_5), segment.format(figures.average_10)
        total = "Total" if segment.audit else "Total (est.)"
        gains = [
            improvement(total, figures.total_improvement_pct, figures.total_improvement),
            improvement("Per run", figures.improvement_per_run_pct, figures.improvement_per_run),
            field("Period", *period),
        ]
        time = self._time(width)
        if self.is_maximized or len(time) + 2 + len(gains) <= height:
            return [
                *time,
                field("Average, 5", (recent, Tone.PLAIN)),
                field("Average, 10", (longer, Tone.PLAIN)),
                *gains,
            ]
        both = segment.format(figures.average_5, unit=False)
        return [*time, field("Avg. 5, 10", (both, Tone.PLAIN), DOT, (longer, Tone.PLAIN)), *gains]

    def _time(self, width: int) -> list[Line]:
        session, room = self.view.session, width - LABEL_WIDTH
        tally, pace = session.segment.tally, Activity.of(session, self.view.now).pace
        told: list[Line] = [[(f"every {rough_duration(pace)}", Tone.PLAIN)]] if pace else []
        if seconds := span(session.segment):
            told.append([(f"{format_duration(seconds)} in all", Tone.MUTED)])
        lines = [field("Pace", *leading(told, room) or [("the log does not tell", Tone.MUTED)])]
        spent = dict(zip(PHASES, tally.phase_seconds, strict=True))
        if not any(spent.values()):
            spent = {word: tally.seconds_on.get(status, 0) for status, word in _VERDICTS.items()}
        lines += self._shares({name: seconds for name, seconds in spent.items() if seconds > 0}, width)
        for label, total, by_status in (
            ("Money", format_money(tally.cost_usd), tally.spent_on),
            ("Tokens", f"{tally.tokens or 0:,}", tally.tokens_on),
        ):
            if (whole := sum(by_status.values())) > 0:
                on_keeps: Line = [(f"{by_status.get(Status.KEEP, 0) / whole:.0%} on keeps", Tone.MUTED)]
                lines.append(field(label, *leading([[(total, Tone.PLAIN)], on_keeps], room)))
                if not self.is_maximized:
                    break
        return lines

    def _shares(self, seconds: dict[str, float], width: int) -> list[Line]:
        whole, parts = sum(seconds.values()), sorted(seconds.items(), key=lambda part: -part[1])
        if self.is_maximized:
            heads = (
                [*field(f"  {name}"), (f"{format_duration(part):9}", Tone.PLAIN)] for name, part in parts
            )
            bars = [
                percent_bar(head, part / whole, width, Tone.ACCENT)
                for head, (_, part) in zip(heads, parts, strict=True)
            ]
            return [field("Time on"), *bars] if bars else []
        shares: list[Line] = [
            [(f"{name} ", Tone.MUTED), (f"{part / whole:.0%}", Tone.PLAIN)]
            for name, part in parts
            if part >= whole / 100
        ]
        return [
            field("" if row else "Time on", *line)
            for row, line in enumerate(flow(shares, width - LABEL_WIDTH))
        ]
