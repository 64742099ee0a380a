from typing import ClassVar

from autoresearch_tui.journal.events import Status
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import Line, Span, cell, flow, hanging, space
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

MARKS: dict[str, Span] = {
    **{str(status): mark for status, mark in STATUS_MARKS.items()},
    "stop": ("■", Tone.BAD),
}


class Decisions(Pane):
    KEY = "7"
    TITLE = "Decision Analysis"
    EXPLANATION: ClassVar = {
        "keep, discard": "The verdicts of the latest segment. Keep includes the baseline; crashes are "
        "counted apart.",
        "stop": "How often a safety rule halted the loop.",
        "Below": "The newest decisions, each with its run and its reason. Where a log gives no reason, the "
        "run's description stands in.",
        "⚑": "The run is flagged for review.",
        "Enlarged": "Shows the last 50 with their whole reasons.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        session = self.view.session
        counts = {
            "keep": session.segment.kept,
            "discard": session.segment.discarded,
            **({"crash": session.segment.crashed} if session.segment.crashed else {}),
            "stop": session.stop_count,
        }
        parts = (
            [MARKS[name], (f" {n:,}", Tone.STRONG), (f" {name}", Tone.MUTED)] for name, n in counts.items()
        )
        lines = flow(parts, width, space(3))
        decisions = session.recent_decisions[::-1][
            : None if self.is_maximized else max(height - len(lines), 0)
        ]
        digits = max((len(str(decision.run)) for decision in decisions), default=0)
        # Our format logs a crash's decision as a discard.
        recent = session.segment.runs[-len(decisions) :] if decisions and session.segment.config.ours else []
        crashes = {(run.number, "discard") for run in recent if run.status is Status.CRASH}
        for decision in decisions:
            action = "crash" if (decision.run, decision.action) in crashes else decision.action
            mark, tone = MARKS.get(action, STATUS_MARKS[Status.OTHER])
            head: Line = [(mark, tone), (f" {decision.run:>{digits}} ", Tone.MUTED)]
            if self.is_maximized:
                head.append((cell(one_line(action), 9), tone))
            if decision.flag:
                head.append(("⚑ ", Tone.WARNING))
            reason = one_line(
                " · ".join(filter(None, (decision.flag, decision.reason))) or decision.action, 1000
            )
            tone = Tone.MUTED if decision.action == "discard" else Tone.PLAIN
            lines += hanging(head, reason, width, tone) if self.is_maximized else [[*head, (reason, tone)]]
        return lines
