from typing import ClassVar

from autoresearch_tui.reports.facts import overrides
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.bars import state_of
from autoresearch_tui.ui.lines import LABEL_WIDTH, Line, Span, field, fields, leading, wrap
from autoresearch_tui.ui.marks import NOTHING, local_time, movement_label
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone


class SessionInformation(Pane):
    KEY = "1"
    TITLE = "Session Information"
    EXPLANATION: ClassVar = {
        "Metric": "What is measured, and which way is better. Inferred means that the log does not say and "
        "the runs suggest it; --metric and --direction override that.",
        "Momentum": "How much the best gained over the last five experiments, against the five before: "
        "accelerating, steady, slowing, or stalled if it gained nothing. It needs ten experiments. "
        "It is accelerating only while the trend is improving, and a loop that has ended has none.",
        "State": "Running or paused while a loop of this tool is alive, and stopped once it has ended. "
        "Other tools do not say, so their log is active, late or quiet: by the age of its last run, against "
        "its usual pace.",
        "Phase": "What the loop is doing. While it measures, the bar fills as pairs of samples build the "
        "evidence that a keep needs.",
        "Budget": "The experiments and the time left. The clock stands still during a pause.",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        session, segment = self.view.session, self.view.session.segment

        unit = (one_line(segment.unit, 40), Tone.PLAIN) if segment.unit else NOTHING
        created: list[Line] = [[(local_time(session.created_at), Tone.PLAIN)]]
        created += [[(f"{session.dialect} log", Tone.MUTED)]] * session.log_exists
        in_header = [
            field("Name", (phrases.session_name(session), Tone.STRONG)),
            field("Metric", *phrases.metric_name(segment, width - LABEL_WIDTH)),
            field("Direction", *phrases.direction(segment) or [NOTHING]),
        ]
        first = field("Created", *leading(created, width - LABEL_WIDTH))
        if session.log_exists and session.created_at is None:
            first = field("Format", (session.dialect, Tone.PLAIN))
        lines = [
            field("Unit", unit),
            field("Momentum", self._momentum()),
            field("State", state_of(self.view)),
        ]
        if flags := [flag.split()[0] for _, flag in overrides(segment)]:
            lines.insert(0, field("Override", (", ".join(flags), Tone.MUTED)))
        if live := session.live:
            lines.append(field("Phase", *phrases.phase(live)))
            lines.append(field("Budget", (phrases.budget_left(live, self.view.now), Tone.PLAIN)))
        else:
            why = phrases.idle_reason(session)
            lines += wrap(why, width, Tone.MUTED, most=None if self.is_maximized else 3)
        is_roomy = self.is_maximized or len(in_header) + len(lines) < height
        lines = [first, *in_header * is_roomy, *lines]
        if self.is_maximized:
            more = {"Log": session.source.log, "Format": session.dialect, "Branch": session.branch}
            lines += [[], *fields({label: str(text or NOTHING[0]) for label, text in more.items()}, width)]
        return lines

    def _momentum(self) -> Span:
        view, momentum = self.view, self.view.figures.momentum
        is_quiet = view.activity and view.activity.level == "quiet" and not view.session.live
        if momentum and not view.is_past and (view.session.state == "stopped" or is_quiet):
            return (
                f"none now; it was {momentum}" if self.is_maximized else "none: no recent run"
            ), Tone.MUTED
        return movement_label(momentum)
