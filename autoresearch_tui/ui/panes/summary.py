from autoresearch_tui.analysis.figures import secondary_moves
from autoresearch_tui.analysis.gain import best_text, kept_text
from autoresearch_tui.journal.events import Status
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import Line, leading, space, wrap
from autoresearch_tui.ui.marks import STATUS_MARKS, change_text, score_tone
from autoresearch_tui.ui.panes.base import SessionWidget
from autoresearch_tui.ui.theme import Tone

_NOTABLE_PCT = 10


class Summary(SessionWidget, can_focus=False):
    """The standard view's stand-in for the eight text panes: the result, the counts, and why it stands."""

    def draw(self, width: int, height: int) -> list[Line]:
        session = self.view.session
        # The header tells of a halt.
        told = session.live or (session.halted and not session.paused and not self.view.is_past)
        reason = "" if told else phrases.idle_reason(session)
        why = wrap(reason, width, Tone.WARNING if session.paused else Tone.MUTED, most=2)
        return [
            line
            for line in (
                self._result(width),
                self._costs(width),
                self._counts(width),
                self._health(width),
                *why,
            )
            if line
        ]

    def _health(self, width: int) -> Line:
        view, segment = self.view, self.view.session.segment
        health, since_best, activity = view.figures.health, view.figures.since_best, view.activity
        if health.score is None or not view.figures.experiments:
            return []
        parts: list[Line] = [[("Health ", Tone.MUTED), (f"{health.score}%", score_tone(health.score / 100))]]
        if not counts_flaws(segment):
            parts.append([(f"{counted(since_best, 'run')} since best", Tone.PLAIN)])
        if activity and activity.summary and view.session.state != "stopped":
            parts.append([(activity.summary, Tone.MUTED)])
        return leading([*parts, *([(why, Tone.MUTED)] for why in health.reasons)], width, space(3))

    def _result(self, width: int) -> Line:
        segment = self.view.session.segment
        if not segment.baseline and not segment.best:
            return [("No baseline yet", Tone.MUTED)]
        if not segment.best:
            baseline = phrases.value_of(segment, segment.baseline)
            return [("Baseline ", Tone.MUTED), (baseline, Tone.PLAIN), (", and nothing kept", Tone.MUTED)]
        start, now = (
            ("Findings ", "")
            if counts_flaws(segment)
            else ("Baseline ", "now " if segment.has_slipped else "best ")
        )
        change: Line = [
            (start, Tone.MUTED),
            (phrases.value_of(segment, segment.baseline), Tone.PLAIN),
            (f" → {now}", Tone.MUTED),
            (kept_text(segment), Tone.STRONG),
        ]
        best: Line = [(f"best seen {best_text(segment)}", Tone.MUTED)]
        beside = best if segment.has_slipped else phrases.interval(segment)
        return leading([change, phrases.total_gain(segment), beside], width, space(2))

    def _costs(self, width: int) -> Line:
        moves = secondary_moves(self.view.session.segment)
        worse = [move for move in moves if move.is_worse and abs(move.pct or 0) >= _NOTABLE_PCT]
        parts: list[Line] = [
            [(f"{one_line(move.name, 40)} ", Tone.PLAIN), (change_text(move.pct), Tone.WARNING)]
            for move in worse
        ]
        return [("Got worse ", Tone.MUTED), *leading(parts, width - 10)] if parts else []

    def _counts(self, width: int) -> Line:
        session, segment = self.view.session, self.view.session.segment
        parts: list[Line] = [[(counted(segment.verdicts.experiments, "experiment"), Tone.PLAIN)]]
        for status, count, word in (
            (Status.KEEP, segment.verdicts.kept, "kept"),
            (Status.DISCARD, segment.verdicts.discarded, "discarded"),
            (Status.CRASH, segment.verdicts.crashed, "crashed"),
        ):
            parts.append([STATUS_MARKS[status], (f" {count:,}", Tone.PLAIN), (f" {word}", Tone.MUTED)])
        if session.problem_count:
            parts.append(
                [
                    (f"! {counted(session.problem_count, 'parse error')}: press ", Tone.WARNING),
                    ("9", Tone.KEY),
                ]
            )
        if segment.calibration:
            parts.append([(phrases.noise(segment.calibration), Tone.MUTED)])
        return leading(parts, width, space(3))
