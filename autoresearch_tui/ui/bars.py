"""The lines above and below the panes."""

from textual import events

from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.actions import LISTED_ACTIONS, Action
from autoresearch_tui.ui.lines import Line, bar, hint, joined, shortened, space, spread, width_of
from autoresearch_tui.ui.panes.base import Panel
from autoresearch_tui.ui.theme import Tone

GAP = 3
WIDE = 100


class TopBar(Panel, can_focus=False):
    def draw(self, width: int, height: int) -> list[Line]:
        view, segment = self.view, self.view.session.segment
        state: Line = [phrases.state(view.session)]
        if view.progress < 1:
            state = [("reading ", Tone.MUTED), *bar(view.progress, 10, Tone.ACCENT)]
            state.append((f" {int(view.progress * 100)}%", Tone.PLAIN))
        brand: Line = [("autoresearch", Tone.KEY)] if width >= WIDE else []
        name = phrases.metric_name(segment, width // 3) if segment.metric else []
        metric = joined([name, phrases.direction(segment)], space(1))
        room = width - width_of([*brand, *metric, *state]) - 3 * GAP
        title = shortened([(phrases.session_name(view.session), Tone.STRONG)], room) if room >= 8 else []
        return [spread(joined([brand, title, metric], space(GAP)), state, width)]


class KeyBar(Panel, can_focus=False):
    """The keys that matter now; a click does what the key does. Beside them, the experiment under way."""

    def _hints(self) -> list[tuple[Action, Line]]:
        session, logs = self.view.session, self.view.log_count
        labels = {"app.pause": "resume" if session.paused else "", "app.choose_log": f"logs ({logs})"}
        hidden = {
            "app.start": session.live is not None,
            "app.choose_log": logs < 2,
            "app.command_palette": self.size.width < WIDE,
        }
        return [
            (action, hint(action.key_label, labels.get(action.name) or action.label))
            for action in LISTED_ACTIONS
            if action.in_footer and not hidden.get(action.name)
        ]

    def _gap(self) -> int:
        return GAP if self.size.width >= WIDE else GAP - 1

    def draw(self, width: int, height: int) -> list[Line]:
        keys = joined((line for _, line in self._hints()), space(self._gap()))
        room = width - width_of(keys) - GAP
        if not self.view.session.live or self.screen.has_class("standard") or room < 30:
            return [keys]
        return [spread(keys, shortened(phrases.activity(self.view.session), room), width)]

    async def on_click(self, event: events.Click) -> None:
        x = event.x - self.gutter.left
        for action, line in self._hints():
            x -= width_of(line) + self._gap()
            if x < 0:
                await self.screen.run_action(action.name)
                return
