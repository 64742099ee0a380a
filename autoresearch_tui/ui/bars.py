"""The lines above and below the panes."""

from autoresearch_tui.analysis.activity import Level, rough_duration
from autoresearch_tui.analysis.attention import Need, NeedKind
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.actions import LISTED_ACTIONS
from autoresearch_tui.ui.lines import (
    DOT,
    WIDE,
    Line,
    Span,
    bar,
    fit,
    flow,
    folded,
    hint,
    joined,
    shortened,
    space,
    spread,
    width_of,
)
from autoresearch_tui.ui.milestones import has_keeps
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

GAP = 3
_ROOM_FOR_NAME = 18
_LEAST_DETAIL = 16
_MOST_LINES = 3
ACTIVITY_MARKS: dict[Level, Span] = {
    "active": ("▶ active", Tone.GOOD),
    "late": ("▷ late", Tone.WARNING),
    "quiet": ("□ quiet", Tone.PLAIN),
}
_NEED_MARKS: dict[NeedKind, Span] = {
    NeedKind.QUESTION: ("?", Tone.WARNING),
    NeedKind.PAUSE_IGNORED: ("‖", Tone.BAD),
    NeedKind.CRASHES: ("✕", Tone.BAD),
    NeedKind.HALT: ("■", Tone.BAD),
    NeedKind.RATE_LIMIT: ("‖", Tone.WARNING),
    NeedKind.SILENT: ("!", Tone.WARNING),
    NeedKind.FLAGGED: ("⚑", Tone.WARNING),
    NeedKind.STALL: ("→", Tone.WARNING),
    NeedKind.CHANGED: ("?", Tone.WARNING),
    NeedKind.UNSURE: ("?", Tone.WARNING),
}
_LABELS = {action.key_label: action.label for action in LISTED_ACTIONS}


def top_line(view: View, width: int) -> Line:
    """The age gives way before the session's name, since the summary has it too."""
    brand: Line = [("autoresearch", Tone.KEY)] if width >= WIDE else []
    name: Line = [(phrases.session_name(view.session), Tone.STRONG)]
    metric = measure_label(view.session.segment, width // 3)
    warnings: Line = [("!", Tone.KEY), (f" {counted(view.unread, 'warning')}", Tone.WARNING)]
    for state in _states(view):
        right = joined([warnings if view.unread else [], state], space(GAP))
        room = width - width_of([*brand, *metric, *right]) - (3 if brand else 2) * GAP
        if room >= min(width_of(name), _ROOM_FOR_NAME):
            break
    title = shortened(name, room) if room >= min(width_of(name), 8) else []
    return spread(joined([brand, title, metric], space(GAP)), right, width)


def state_of(view: View) -> Span:
    """What our own loop says of itself, or else what the log's growth shows."""
    session, activity = view.session, view.activity
    if view.handing_over:
        return "▶ going to the background", Tone.WARNING
    if session.live and session.live.phase == Phase.ASKING:
        return "? waiting for you", Tone.WARNING
    if session.state == "running" and session.live and session.live.waiting_until is not None:
        return "‖ waiting", Tone.WARNING
    if session.state == "idle" and activity and activity.age is not None:
        return ACTIVITY_MARKS[activity.level]
    return phrases.state(session)


def _states(view: View) -> list[Line]:
    """The longest first."""
    state, activity = state_of(view), view.activity
    if view.progress < 1:
        share: Span = (f" {int(view.progress * 100)}%", Tone.PLAIN)
        return [[("reading ", Tone.MUTED), *bar(view.progress, 10, Tone.ACCENT), share]]
    if activity is None or activity.age is None:
        return [[state]]
    age = rough_duration(activity.age)
    if view.session.state == "stopped":
        return [[state, DOT, (text, Tone.MUTED)] for text in (f"last run {age} ago", f"{age} ago")]
    told: list[Line] = [
        [state, DOT, (text, Tone.MUTED)] for text in (activity.summary, f"last run {age} ago")
    ]
    return [*told, [state, (f" for {age}", state[1])] if state == ACTIVITY_MARKS["quiet"] else [state]]


def attention_lines(view: View, width: int) -> list[Line]:
    """Every headline, on as many lines as it takes, and the details in the room that is left."""
    needs = view.attention
    # What is asked, and how to cure a halt, get lines of their own.
    whole = [need for need in needs if need.kind in (NeedKind.QUESTION, NeedKind.HALT)]
    lines = [line for need in whole for line in _in_full(need, width)]
    others = [need for need in needs if need not in whole]
    keys = {NeedKind.FLAGGED: hint("h", "filter"), NeedKind.PAUSE_IGNORED: hint("I", "install guard")}
    keys |= {NeedKind.STALL: hint("t", "steer")} if view.session.live else {}
    packed = _packed(others, next((keys[need.kind] for need in others if need.kind in keys), []), width)
    return packed + lines if needs and needs[0] in others else lines + packed


def need_headline(need: Need) -> Line:
    mark, tone = _NEED_MARKS[need.kind]
    return [(f"{mark} {need.headline}", tone)]


def _in_full(need: Need, width: int) -> list[Line]:
    key = [space(2), *hint("v", "review")] if need.kind is NeedKind.QUESTION else []
    room = width - width_of(key)
    lines = folded([*need_headline(need), (f": {need.detail}" if need.detail else "", Tone.PLAIN)], room)
    if lines[_MOST_LINES:]:
        lines[_MOST_LINES - 1 :] = [fit([span for line in lines[_MOST_LINES - 1 :] for span in line], room)]
    return [[*fit(lines[0], room), *key], *lines[1:]]


def _packed(needs: list[Need], key: Line, width: int) -> list[Line]:
    heads = [need_headline(need) for need in needs]
    room = width - width_of(joined([*heads, key], space(GAP)))
    if room < 0 or not needs:
        return flow(filter(None, [*heads, key]), width, space(GAP))
    for head, need in zip(heads, needs, strict=True):
        if need.detail and room >= _LEAST_DETAIL:
            detail = shortened([(f": {need.detail}", Tone.PLAIN)], room)
            head += detail
            room -= width_of(detail)
    return [spread(joined(heads, space(GAP)), key, width)]


def measure_label(segment: Segment, width: int) -> Line:
    name = phrases.metric_name(segment, width) if segment.metric else []
    direction = phrases.direction(segment)
    if segment.metric_inferred and segment.direction_inferred:  # Once is enough, after both.
        name = shortened([(one_line(segment.metric or "", 200), Tone.PLAIN)], width) if name else []
    return joined([name, direction], space(1))


def key_hints(view: View, *, enlarged: bool) -> list[tuple[str, str]]:
    """The keys that matter now, the most useful first."""
    session = view.session
    startable = session.source.log == session.source.files.log and not view.security
    if live := session.live:
        keys = [*("v" if live.phase == Phase.ASKING else ""), *"ptixb"]
    else:
        keys = [*("v" if has_keeps(session) else ""), "s" if startable and not session.paused else "p", "e"]
    keys = [*(["esc"] if enlarged else []), *keys, *("l" if view.log_count > 1 else "")]
    keys += ["E"] if view.among_projects else []
    labels = _LABELS | {"l": f"logs ({view.log_count})", "p": "resume" if session.paused else "pause"}
    return [(key, labels[key]) for key in (*keys, "f", "1-0", "?", "^p", "q")]
