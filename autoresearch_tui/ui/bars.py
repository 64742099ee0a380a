"""The lines above and below the panes."""

from autoresearch_tui.text import counted
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.actions import LISTED_ACTIONS
from autoresearch_tui.ui.lines import Line, bar, hint, joined, shortened, space, spread, width_of
from autoresearch_tui.ui.panes.base import Panel
from autoresearch_tui.ui.theme import Tone

GAP = 3
WIDE = 100
_LABELS = {action.key_label: action.label for action in LISTED_ACTIONS}


class TopBar(Panel, can_focus=False):
    def draw(self, width: int, height: int) -> list[Line]:
        view, segment = self.view, self.view.session.segment
        state: Line = [
            ("▶ going to the background", Tone.WARNING) if view.handing_over else phrases.state(view.session)
        ]
        if view.progress < 1:
            state = [("reading ", Tone.MUTED), *bar(view.progress, 10, Tone.ACCENT)]
            state.append((f" {int(view.progress * 100)}%", Tone.PLAIN))
        if view.unread:
            state = [
                ("!", Tone.KEY),
                (f" {counted(view.unread, 'warning')}", Tone.WARNING),
                space(GAP),
                *state,
            ]
        brand: Line = [("autoresearch", Tone.KEY)] if width >= WIDE else []
        name = phrases.metric_name(segment, width // 3) if segment.metric else []
        metric = joined([name, phrases.direction(segment)], space(1))
        room = width - width_of([*brand, *metric, *state]) - 3 * GAP
        title = shortened([(phrases.session_name(view.session), Tone.STRONG)], room) if room >= 8 else []
        return [spread(joined([brand, title, metric], space(GAP)), state, width)]


class KeyBar(Panel, can_focus=False):
    """The keys that matter now, as many as fit, and a passing notice."""

    def _keys(self) -> list[str]:
        """The most useful first."""
        session = self.view.session
        startable = session.source.log == session.source.files.log and not self.view.security
        if live := session.live:
            keys = [*("v" if live.phase == "asking" else ""), *"ptixb"]
        else:
            keys = ["s" if startable and not session.paused else "p", "e"]
        back = ["esc"] if self.screen.maximized else []
        return [*back, *keys, *("l" if self.view.log_count > 1 else ""), "f", "1-0", "?"]

    def draw(self, width: int, height: int) -> list[Line]:
        view, gap = self.view, space(GAP if width >= WIDE else GAP - 1)
        flash = shortened(view.flash, width)
        labels = _LABELS | {
            "l": f"logs ({view.log_count})",
            "p": "resume" if view.session.paused else "pause",
        }
        hints = [hint(key, labels[key]) for key in (*self._keys(), "^p", "q")]
        # The palette, which has all the others, and the way out give way last.
        while hints and width_of(joined([*hints, flash], gap)) > width:
            del hints[max(len(hints) - 3, 0)]
        return [spread(joined(hints, gap), flash, width) if hints else flash]
