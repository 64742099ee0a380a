from typing import ClassVar

from autoresearch_tui.journal.events import Decision, Status
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import Line, Span, cell, fit, flow, folded, hanging, hint, space, width_of
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

MARKS: dict[str, Span] = {
    **{str(status): mark for status, mark in STATUS_MARKS.items()},
    **dict.fromkeys(("stop", "halt"), ("■", Tone.BAD)),
}


class Decisions(Pane):
    KEY = "7"
    TITLE = "Decision Analysis"
    EXPLANATION: ClassVar = {
        "keep, discard": "The verdicts on the latest segment's experiments. Crashes are counted apart.",
        "halt": "How often a safety rule halted the loop, if one did.",
        "Below": "The newest decisions, each with its change and its reason.",
        "⚑": "The run is flagged for review.",
        "Enlarged": "Shows the last 50 with their whole reasons.",
    }

    def note(self) -> Line:
        is_cut = not self.is_maximized and 0 < self.size.height < self.lines_needed()
        return hint(self.KEY, "read the rest") if is_cut else []

    def lines_needed(self) -> int:
        """To tell the newest decision whole."""
        newest = self.view.session.recent_decisions[-1:]
        return sum(len(self._entry(one, len(str(one.run)), max(self.size.width, 1))) for one in newest)

    def draw(self, width: int, height: int) -> list[Line]:
        session = self.view.session
        verdicts = session.segment.verdicts
        faults = {"crash": verdicts.crashed, "halt": session.stop_count}
        counts = {"keep": verdicts.kept, "discard": verdicts.discarded}
        counts |= {name: count for name, count in faults.items() if count}
        parts = (
            [MARKS[name], (f" {n:,}", Tone.STRONG), (f" {name}", Tone.MUTED)] for name, n in counts.items()
        )
        lines = flow(parts, width, space(3))
        decisions = session.recent_decisions[::-1]
        digits = max((len(str(decision.run)) for decision in decisions), default=0)
        for place, decision in enumerate(decisions):
            entry = self._entry(decision, digits, width)
            if not self.is_maximized and len(lines) + len(entry) > height:
                if place:
                    break
                # The newest is always told. For a long reason the counts give way, and only then its end.
                lines, entry = [], entry if len(entry) <= height else _cut(entry, width, height)
            lines += entry
        return lines

    def _entry(self, decision: Decision, digits: int, width: int) -> list[Line]:
        """The change, and under it the reason."""
        run = self.view.session.run_of(decision)
        # Our format logs a crash's decision as a discard.
        is_crash = run and run.status is Status.CRASH and decision.action == "discard"
        action = "crash" if is_crash else decision.action
        mark, tone = MARKS.get(action, STATUS_MARKS[Status.OTHER])
        head: Line = [(mark, tone), (f" {decision.run:>{digits}} ", Tone.MUTED)]
        if self.is_maximized:
            head.append((cell(one_line(action), 9), tone))
        indent = space(width_of(head) if self.is_maximized else 2)
        if decision.flag:
            head.append(("⚑ ", Tone.WARNING))
        change = one_line(run.description, 1000) if run else ""
        reason = one_line(" · ".join(filter(None, (decision.flag, decision.reason))), 1000)
        if not change or reason == change:
            if self.is_maximized:
                return hanging(head, reason or decision.action, width)
            first, *rest = folded([*head, (reason or one_line(decision.action), Tone.PLAIN)], width - 2)
            return [first, *([indent, *line] for line in rest)]
        name = hanging(head, change, width) if self.is_maximized else [[*head, (change, Tone.PLAIN)]]
        return name + (hanging([indent], reason, width, Tone.MUTED) if reason else [])


def _cut(lines: list[Line], width: int, height: int) -> list[Line]:
    return [*lines[: height - 1], fit([span for line in lines[height - 1 :] for span in line], width)]
