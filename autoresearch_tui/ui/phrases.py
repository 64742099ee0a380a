"""Facts that more than one part of the screen states, so that they are stated alike."""

import math

from autoresearch_tui.analysis.figures import Move
from autoresearch_tui.analysis.gain import Gain, flagged_share, gain_in_points
from autoresearch_tui.analysis.loop_record import CalibrationRecord
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Problem, Run
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.metric import (
    Direction,
    format_duration,
    format_money,
    format_pct,
    format_points,
    format_range,
    holds_zero,
)
from autoresearch_tui.phases import Phase
from autoresearch_tui.reports.facts import pause_text
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.lines import Line, Span, shortened, width_of
from autoresearch_tui.ui.marks import NOTHING, STATE_MARKS, change_text, gain_label
from autoresearch_tui.ui.theme import Tone

INFERRED: Line = [(" (inferred)", Tone.WARNING)]


def session_name(session: Session) -> str:
    return one_line(session.name, 200)


def metric_name(segment: Segment, width: int) -> Line:
    """A long name gives way to the word that it is inferred."""
    inferred = INFERRED if segment.metric_inferred else []
    name: Line = [(one_line(segment.metric, 200), Tone.PLAIN)] if segment.metric else [NOTHING]
    return shortened(name, width - width_of(inferred)) + inferred


def state(session: Session) -> Span:
    """A pause is only a request until the loop is known to wait."""
    if session.pause_state == "requested":
        return "‖ pausing" if session.live else "‖ pause requested", Tone.WARNING
    if session.pause_state == "ignored":
        return "▶ pause ignored", Tone.BAD
    if session.paused and not session.is_ours:
        return "‖ holding", Tone.WARNING
    return STATE_MARKS[session.state]


def direction(segment: Segment) -> Line:
    if segment.direction is None:
        return [("direction unknown", Tone.WARNING)] if segment.runs else []
    arrow = "↓" if segment.direction is Direction.LOWER else "↑"
    stated: Line = [(f"{arrow} {segment.direction} is better", Tone.PLAIN)]
    return stated + INFERRED if segment.direction_inferred else stated


def value_of(segment: Segment, run: Run | None) -> str:
    return segment.format(run.value if run else None)


def total_gain(segment: Segment) -> Line:
    """The gain over the baseline, and how far it can be trusted."""
    if counts_flaws(segment):
        return [(f"{counted(flaws_found(segment), 'new flaw')} found", Tone.PLAIN)]
    gain, audit = Gain.of(segment), segment.audit
    text, tone = gain_label(gain.pct)
    if gain.pct and not gain.caveat and (points := gain_in_points(segment)):
        text = f"{format_points(abs(points), signed=False)} {'better' if points > 0 else 'worse'}"
    if audit and gain.basis == "audited":
        if holds_zero(audit.low_pct, audit.high_pct):
            return [(text, Tone.PLAIN), (" (unproven)", Tone.MUTED)]
        if segment.flagged_places:
            share = flagged_share(segment)
            return [
                (text, tone),
                (f" audited, ⚑ {'part' if share is None else f'{share:.0%}'}", Tone.WARNING),
            ]
        return [(text, Tone.HEADLINE if tone is Tone.GOOD else tone), (" ✓ audited", tone)]
    if gain.caveat:
        return (
            [(gain.caveat, Tone.MUTED)]
            if gain.pct is None
            else [(text, tone), (f" {gain.caveat}", Tone.MUTED)]
        )
    exact = segment.calibration is not None and segment.calibration.kind == "exact"
    return [(text, tone), (" (estimate)" if gain.pct and not exact else "", Tone.MUTED)]


def flaws_found(segment: Segment) -> int:
    first, last = (int(run.value or 0) if run else 0 for run in (segment.baseline, segment.best))
    return max(last - first, 0)


def interval(segment: Segment) -> Line:
    """Empty for an exact metric, whose interval is a point."""
    audit = segment.audit
    if audit is None or audit.low_pct == audit.high_pct:
        return []
    return [(format_range(audit.low_pct, audit.high_pct), Tone.MUTED)]


def phase(live: LiveState) -> Line:
    return [(one_line(live.phase, 20), Tone.ACCENT), (f" run {live.run}" if live.run else "", Tone.PLAIN)]


def budget_left(live: LiveState, now: float) -> str:
    parts = []
    if live.max_runs is not None:
        parts.append(counted(max(live.max_runs - live.runs_done, 0), "experiment"))
    if live.seconds_left is not None:
        spent = 0 if live.phase in (Phase.PAUSED, Phase.ASKING) else max(now - live.updated_at, 0)
        parts.append(format_duration(live.seconds_left - spent))
    return ", ".join(parts) + " left" if parts else "unbounded"


def spending(live: LiveState) -> str:
    cap = "" if live.max_cost is None else f" of {format_money(live.max_cost)}"
    return f"{format_money(live.cost_usd or 0)}{cap} spent" if live.cost_usd or cap else ""


def countdown(seconds: float) -> str:
    return format_duration(seconds) if seconds >= 10 else f"{math.ceil(max(seconds, 0))}s"


def idle_reason(session: Session) -> str:
    """Why nothing is happening, for a session with no live loop."""
    if session.paused:
        return f"{'' if session.is_ours else pause_text(session).capitalize() + '. '}Press p to resume."
    return one_line(f"{session.stop_reason} {session.stop_cure}") if session.stop_reason else ""


def noise(calibration: CalibrationRecord) -> str:
    return "exact metric" if calibration.kind == "exact" else f"noise {size(calibration.noise_pct)}"


def size(pct: float | None) -> str:
    return format_pct(pct, signed=False)


def place(problem: Problem) -> str:
    return f"Line {problem.line}" if problem.line else "Whole file"


def move(moved: Move, width: int) -> Line:
    """The name gives way at its start, where those of one benchmark are alike."""
    name = one_line(moved.name, 200)
    room = max(width - 9, 2)
    name = name if len(name) <= room else f"…{name[1 - room :]}"
    change = change_text(moved.pct).ljust(8)
    return [(change, Tone.WARNING if moved.is_worse else Tone.PLAIN), (f" {name}", Tone.MUTED)]
