from typing import ClassVar

from autoresearch_tui.metric import format_pct
from autoresearch_tui.text import counted
from autoresearch_tui.ui.lines import LABEL_WIDTH, Line, field, leading
from autoresearch_tui.ui.marks import NOTHING, movement_label, percent_bar
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone


class Success(Pane):
    KEY = "3"
    TITLE = "Success Analytics"
    EXPLANATION: ClassVar = {
        "Success": "The success rate: the share of experiments kept, without the baseline.",
        "Improvement": "The improvement rate: the share of measured experiments that looked better than the "
        "best of their time. Far above the success rate, it means that gains are lost to noise or checks.",
        "Trend": "Whether the last 10 measurements, kept or not, are getting better. It goes by their order, "
        "so one outlier cannot turn it, and is flat unless the period of pane 5 agrees.",
        "Streak": "Keeps in a row, or discards since the last keep; then the longest row of keeps.",
        "Consistency": "The share of the last 20 measurements within 5% of the best of their time.",
        "Volatility": "How far those typically lay from that best: the median distance. It tells how bold "
        "the changes are, not how noisy the benchmark is.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        figures = self.view.figures
        streak = NOTHING
        if figures.keep_streak:
            streak = counted(figures.keep_streak, "keep"), Tone.GOOD
        elif figures.discard_streak:
            streak = counted(figures.discard_streak, "discard"), Tone.PLAIN
        longest: Line = [(f"best {counted(figures.longest_keep_streak, 'keep')}", Tone.MUTED)]
        streaks = leading([[streak], longest if figures.longest_keep_streak else []], width - LABEL_WIDTH)
        whose: Line = [("kept or not", Tone.MUTED)] if figures.trend else []
        return [
            field("Streak", *streaks),
            field("Trend", *leading([[movement_label(figures.trend)], whose], width - LABEL_WIDTH)),
            percent_bar(field("Success"), figures.success_rate, width, Tone.GOOD),
            percent_bar(field("Improvement"), figures.improvement_rate, width, Tone.ACCENT),
            percent_bar(field("Consistency"), figures.consistency, width, Tone.ACCENT),
            field("Volatility", (format_pct(figures.volatility_pct, signed=False), Tone.PLAIN)),
        ]
