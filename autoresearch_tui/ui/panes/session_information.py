from typing import ClassVar

from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import Line, field, hanging
from autoresearch_tui.ui.marks import NOTHING, STATE_MARKS, local_time, movement_label
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

LABELS = 10


class SessionInformation(Pane):
    KEY = "1"
    TITLE = "Session Information"
    EXPLANATION: ClassVar = {
        "Metric": "What is measured, and which way is better. Inferred means that the log does not say and "
        "the runs suggest it; --metric and --direction override that.",
        "Momentum": "How much the best gained over the last five experiments, against the five before: "
        "accelerating, steady, slowing, or stalled if it gained nothing. It needs ten experiments.",
        "State": "Running or paused while a loop of this tool is alive, stopped once it has ended, and "
        "otherwise idle. Other tools do not say whether they are running.",
        "Phase": "What the loop is doing. While it measures, the bar fills as pairs of runs build the "
        "evidence that a keep needs.",
        "Budget": "The runs and the time left. The clock stands still during a pause.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        session, segment = self.view.session, self.view.session.segment
        momentum = self.view.figures.momentum

        def row(label: str, value: Line) -> Line:
            return field(label, *value or [NOTHING], label_width=LABELS)

        unit: Line = [(one_line(segment.unit, 40), Tone.PLAIN)] if segment.unit else []
        lines = [
            row("Name", [(phrases.session_name(session), Tone.STRONG)]),
            row("Metric", phrases.metric_name(segment)),
            row("Aim", phrases.direction(segment)),
            row("Unit", unit),
            row("Created", [(local_time(session.created_at), Tone.PLAIN)]),
            row("Momentum", [movement_label(momentum.label if momentum else None)]),
            row("State", [STATE_MARKS[session.state]]),
        ]
        if live := session.live:
            lines.append(row("Phase", phrases.phase(live)))
            lines.append(row("Budget", [(phrases.budget_left(live, self.view.now), Tone.PLAIN)]))
        elif why := phrases.standstill(session):
            lines += hanging(field("", label_width=LABELS), why, width, Tone.MUTED)
        if self.is_maximized:
            for label, text in (
                ("Log", session.source.log),
                ("Format", session.dialect),
                ("Branch", session.branch),
            ):
                lines += hanging(field(label, label_width=LABELS), str(text or NOTHING[0]), width)
        return lines
