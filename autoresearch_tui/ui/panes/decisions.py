from typing import ClassVar

from autoresearch_tui.journal.events import Decision, Status
from autoresearch_tui.reports.story import causes
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import (
    Line,
    Span,
    cell,
    flow,
    hanging,
    hint,
    space,
    width_of,
    wrap,
)
from autoresearch_tui.ui.marks import STATUS_MARKS, percent_bar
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
        "Causes": "Why the latest segment's experiments were not kept. Where a log names no cause, a run's "
        "value against the best of its time tells it.",
        "keep, discard": "The verdicts on those experiments. Crashes are counted apart.",
        "halt": "How often a safety rule halted the loop, if one did.",
        "Enlarged": "Shows every cause, and the last 50 decisions with their whole reasons. ⚑ marks a flag.",
    }

    def note(self) -> Line:
        return (
            hint(self.KEY, "read the reasons")
            if self.view.session.decision_count and not self.is_maximized
            else []
        )

    def draw(self, width: int, height: int) -> list[Line]:
        session = self.view.session
        verdicts = session.segment.verdicts
        faults = {"crash": verdicts.crashed, "halt": session.stop_count}
        counts = {"keep": verdicts.kept, "discard": verdicts.discarded}
        counts |= {name: count for name, count in faults.items() if count}
        parts = (
            [MARKS[name], (f" {n:,}", Tone.STRONG), (f" {name}", Tone.MUTED)] for name, n in counts.items()
        )
        totals = flow(parts, width, space(3))
        lines = self._causes(width, None if self.is_maximized else max(height - len(totals) - 1, 2)) + totals
        decisions = session.recent_decisions[::-1]
        if self.is_maximized:
            digits = max((len(str(decision.run)) for decision in decisions), default=0)
            return [*lines, [], *(line for each in decisions for line in self._entry(each, digits, width))]
        room = height - len(lines) - 1
        for decision in decisions:
            run = session.run_of(decision)
            if (
                decision.action in ("discard", "stop")
                and run
                and decision.reason not in ("", run.description)
            ):
                said = f"Run {decision.run}: {one_line(decision.reason, 1000)}"
                return [*lines, [], *wrap(said, width, Tone.MUTED, most=room)] if room > 0 else lines
        return lines

    def _causes(self, width: int, most: int | None) -> list[Line]:
        found = causes(self.view.session.segment)
        if not (total := sum(count for _, count in found)):
            kept = self.view.session.segment.verdicts.kept
            return [[("Every experiment was kept." if kept else "No experiment yet.", Tone.MUTED)]]
        if most and len(found) > most:
            found[most - 1 :] = [("other causes", sum(count for _, count in found[most - 1 :]))]
        digits, words = len(f"{total:,}"), min(max(len(cause) for cause, _ in found) + 1, max(width - 14, 8))
        lines: list[Line] = [[(f"Why {total:,} {'was' if total == 1 else 'were'} not kept", Tone.MUTED)]]
        for cause, count in found:
            head: Line = [(f"{count:>{digits},} ", Tone.STRONG), (cell(cause, words - 1) + " ", Tone.PLAIN)]
            lines.append(percent_bar(head, count / total, width, Tone.ACCENT))
        return lines

    def _entry(self, decision: Decision, digits: int, width: int) -> list[Line]:
        """The change, and under it the reason."""
        run = self.view.session.run_of(decision)
        # Our format logs a crash's decision as a discard.
        is_crash = run and run.status is Status.CRASH and decision.action == "discard"
        action = "crash" if is_crash else decision.action
        mark, tone = MARKS.get(action, STATUS_MARKS[Status.OTHER])
        head: Line = [
            (mark, tone),
            (f" {decision.run:>{digits}} ", Tone.MUTED),
            (cell(one_line(action), 9), tone),
        ]
        indent = space(width_of(head))
        if decision.flag:
            head.append(("⚑ ", Tone.WARNING))
        change = one_line(run.description, 1000) if run else ""
        reason = one_line(" · ".join(filter(None, (decision.flag, decision.reason))), 1000)
        if not change or reason == change:
            return hanging(head, reason or decision.action, width)
        return hanging(head, change, width) + (hanging([indent], reason, width, Tone.MUTED) if reason else [])
