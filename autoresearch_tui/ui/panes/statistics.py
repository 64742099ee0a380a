from functools import partial
from typing import ClassVar

from autoresearch_tui.metric import format_money
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import Line, Span, field, hanging, hint
from autoresearch_tui.ui.marks import NOTHING
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

LISTED_PROBLEMS = 200


class Statistics(Pane):
    KEY = "9"
    TITLE = "Statistics Summary"
    EXPLANATION: ClassVar = {
        "Decisions": "All decisions in the log, over all segments.",
        "Parse errors": "Problems in the log. A line with one may still be used. Enlarge the pane to see each one.",
        "Data quality": "The share of the log's lines that could be used.",
        "Ideas file": "How many ideas wait in autoresearch.ideas.md.",
        "Noise": "How much the benchmark varies on unchanged code, as last measured.",
        "Detectable": "The smallest gain that can be confirmed at that noise.",
        "Cost, Tokens": "What the agent has reported spending on this segment.",
    }

    def note(self) -> Line:
        return (
            hint(self.KEY, "list errors") if self.view.session.problem_count and not self.is_maximized else []
        )

    def draw(self, width: int, height: int) -> list[Line]:
        session, segment = self.view.session, self.view.session.segment
        errors = session.problem_count
        row = partial(field, label_width=14)
        lines = [
            row("Data quality", _quality(self.view.figures.health.integrity)),
            row("Parse errors", (f"{errors:,}", Tone.WARNING if errors else Tone.PLAIN)),
            row("Decisions", (f"{session.decision_count:,}", Tone.PLAIN)),
            row(
                "Ideas file",
                ("none" if session.ideas is None else counted(session.ideas, "idea"), Tone.PLAIN),
            ),
        ]
        if calibration := segment.calibration:
            exact = calibration.kind == "exact"
            lines.insert(
                0, row("Noise", ("none" if exact else phrases.size(calibration.noise_pct), Tone.PLAIN))
            )
            detectable = "any gain" if exact else phrases.size(calibration.detectable_pct)
            lines.insert(1, row("Detectable", (detectable, Tone.PLAIN)))
        if segment.cost_usd is not None:
            lines.append(row("Cost", (format_money(segment.cost_usd), Tone.PLAIN)))
        if segment.tally.tokens:
            lines.append(row("Tokens", (f"{segment.tally.tokens:,}", Tone.PLAIN)))
        return lines + self._problems(width) if self.is_maximized else lines

    def _problems(self, width: int) -> list[Line]:
        session = self.view.session
        lines: list[Line] = [[]]
        for problem in session.problems[:LISTED_PROBLEMS]:
            lines += hanging(field(phrases.place(problem)), one_line(problem.message), width)
        if session.problem_count > LISTED_PROBLEMS:
            lines.append([(f"and {session.problem_count - LISTED_PROBLEMS:,} more", Tone.MUTED)])
        return lines


def _quality(integrity: float | None) -> Span:
    if integrity is None:
        return NOTHING
    return ("✓ clean", Tone.GOOD) if integrity == 1 else (f"{int(integrity * 100)}% usable", Tone.WARNING)
