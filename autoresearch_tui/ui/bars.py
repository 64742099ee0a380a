"""The lines above and below the panes."""

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.text import counted
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.actions import LISTED_ACTIONS
from autoresearch_tui.ui.lines import (
    WIDE,
    Line,
    bar,
    footer,
    hint,
    joined,
    shortened,
    space,
    spread,
    width_of,
)
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

GAP = 3
_LABELS = {action.key_label: action.label for action in LISTED_ACTIONS}


def top_line(view: View, width: int) -> Line:
    segment = view.session.segment
    state: Line = [
        ("▶ going to the background", Tone.WARNING) if view.handing_over else phrases.state(view.session)
    ]
    if view.progress < 1:
        state = [("reading ", Tone.MUTED), *bar(view.progress, 10, Tone.ACCENT)]
        state.append((f" {int(view.progress * 100)}%", Tone.PLAIN))
    if view.unread:
        state = [("!", Tone.KEY), (f" {counted(view.unread, 'warning')}", Tone.WARNING), space(GAP), *state]
    brand: Line = [("autoresearch", Tone.KEY)] if width >= WIDE else []
    metric = measure_label(segment, width // 3)
    room = width - width_of([*brand, *metric, *state]) - 3 * GAP
    title = shortened([(phrases.session_name(view.session), Tone.STRONG)], room) if room >= 8 else []
    return spread(joined([brand, title, metric], space(GAP)), state, width)


def measure_label(segment: Segment, width: int) -> Line:
    name = phrases.metric_name(segment, width) if segment.metric else []
    return joined([name, phrases.direction(segment)], space(1))


def key_line(view: View, width: int, *, enlarged: bool) -> Line:
    """The keys that matter now, the most useful first, and a passing notice."""
    session = view.session
    startable = session.source.log == session.source.files.log and not view.security
    if live := session.live:
        keys = [*("v" if live.phase == Phase.ASKING else ""), *"ptixb"]
    else:
        keys = ["s" if startable and not session.paused else "p", "e"]
    keys = [*(["esc"] if enlarged else []), *keys, *("l" if view.log_count > 1 else "")]
    labels = _LABELS | {"l": f"logs ({view.log_count})", "p": "resume" if session.paused else "pause"}
    return footer([hint(key, labels[key]) for key in (*keys, "f", "1-0", "?", "^p", "q")], width, view.flash)
