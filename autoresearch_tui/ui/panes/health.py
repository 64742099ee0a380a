from typing import ClassVar

from autoresearch_tui.ui.lines import Line, field, wrap
from autoresearch_tui.ui.marks import percent_bar, score_tone
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

LABELS = 10


class HealthPane(Pane):
    KEY = "10"
    TITLE = "System Health Status"
    EXPLANATION: ClassVar = {
        "Score": "Out of 100: a fifth from integrity, and two fifths each from stability and progress. A "
        "part that is too early to judge is left out. Crashes in a row and a stall hold the whole score "
        "down, as they do their parts. Whatever lowers the score is named below it. It needs an experiment.",
        "Integrity": "The share of the log's lines that could be used.",
        "Stability": "The share of the last 20 experiments that did not crash. At three crashes in a row it "
        "is at most 40%, and at five nothing.",
        "Progress": "Full when at least one in five of the last 20 experiments was kept. It needs five. "
        "From five experiments without a gain it falls, to nothing at 20.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        health = self.view.figures.health
        score = None if health.score is None else health.score / 100
        lines = [
            percent_bar([("Score".ljust(LABELS), Tone.STRONG)], score, width, score_tone(score)),
            percent_bar(field("Integrity", label_width=LABELS), health.integrity, width, Tone.MUTED),
            percent_bar(field("Stability", label_width=LABELS), health.stability, width, Tone.MUTED),
            percent_bar(field("Progress", label_width=LABELS), health.progress, width, Tone.MUTED),
        ]
        if health.score == 100:
            return [*lines, [("✓ Nothing lowers the score.", Tone.GOOD)]]
        return lines + wrap(" ".join(health.reasons), width)
