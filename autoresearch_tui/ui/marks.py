"""How statuses, states, gains and times look, wherever they appear. Each has a shape or a word."""

import time

from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import format_pct
from autoresearch_tui.ui.lines import Line, Span, bar, width_of
from autoresearch_tui.ui.theme import Tone

STATUS_MARKS: dict[Status, Span] = {
    Status.BASELINE: ("◆", Tone.ACCENT),
    Status.KEEP: ("●", Tone.GOOD),
    Status.DISCARD: ("○", Tone.MUTED),
    Status.CRASH: ("✕", Tone.BAD),
    Status.PENDING: ("◌", Tone.WARNING),
    Status.OTHER: ("◇", Tone.PLAIN),
}
STATE_MARKS: dict[str, Span] = {
    "running": ("▶ running", Tone.GOOD),
    "paused": ("‖ paused", Tone.WARNING),
    "stopped": ("■ stopped", Tone.PLAIN),
    "idle": ("□ idle", Tone.MUTED),
}
_MOVEMENTS: dict[str, Span] = {
    "accelerating": ("↗", Tone.GOOD),
    "improving": ("↗", Tone.GOOD),
    "steady": ("→", Tone.GOOD),
    "flat": ("→", Tone.PLAIN),
    "stalled": ("→", Tone.WARNING),
    "slowing": ("↘", Tone.PLAIN),
    "worsening": ("↘", Tone.WARNING),
}
NOTHING: Span = ("–", Tone.MUTED)
LONGEST_BAR = 60


def status_label(status: Status) -> Span:
    mark, tone = STATUS_MARKS[status]
    return f"{mark} {status}", tone


def gain_label(pct: float | None) -> Span:
    """A gain in words, because a bare sign is ambiguous when lower is better."""
    if pct is None:
        return NOTHING
    if pct == 0:
        return "no change", Tone.PLAIN
    size = format_pct(abs(pct), signed=False)
    return (f"{size} better", Tone.GOOD) if pct > 0 else (f"{size} worse", Tone.WARNING)


def change_text(pct: float | None) -> str:
    """Which way a value went. A sign would pass for a gain or a loss."""
    return f"{'↑' if pct > 0 else '↓'} {format_pct(abs(pct), signed=False)}" if pct else format_pct(pct)


def local_time(timestamp: float | None) -> str:
    try:
        return NOTHING[0] if timestamp is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))
    except (OverflowError, OSError, ValueError):
        return NOTHING[0]


def movement_label(word: str | None) -> Span:
    """A trend or a momentum. The arrow points up for better, whichever way the metric goes."""
    if word is None:
        return NOTHING
    arrow, tone = _MOVEMENTS[word]
    return f"{arrow} {word}", tone


def percent_bar(head: Line, share: float | None, width: int, tone: Tone) -> Line:
    """`head`, a bar, and the share in figures. 0% and 100% are kept for none and all."""
    pct = "–" if share is None else f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
    return [
        *head,
        *bar(share, min(width - width_of(head) - 5, LONGEST_BAR), tone),
        (pct.rjust(5), Tone.PLAIN),
    ]


def score_tone(score: float | None) -> Tone:
    return Tone.GOOD if score is None or score >= 0.8 else Tone.WARNING if score >= 0.5 else Tone.BAD
