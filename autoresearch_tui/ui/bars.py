"""The lines above and below the panes."""

from textual import events

from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.actions import LISTED_ACTIONS, Action
from autoresearch_tui.ui.lines import Line, bar, fit, joined, space, spread, width_of
from autoresearch_tui.ui.marks import STATE_MARKS
from autoresearch_tui.ui.panes.base import Panel
from autoresearch_tui.ui.panes.command_reference import key_hint
from autoresearch_tui.ui.theme import Tone

GAP = 3


class TopBar(Panel, can_focus=False):
    def draw(self, width: int, height: int) -> list[Line]:
        view, segment = self.view, self.view.session.segment
        state: Line = [STATE_MARKS[view.session.state]]
        if view.progress < 1:
            state = [("reading ", Tone.MUTED), *bar(view.progress, 10, Tone.ACCENT)]
            state.append((f" {int(view.progress * 100)}%", Tone.PLAIN))
        brand: Line = [("autoresearch  ", Tone.KEY)] if width >= 100 else []
        metric = joined(
            [phrases.metric_name(segment) if segment.metric else [], phrases.direction(segment)], space(1)
        )
        name: Line = [(phrases.session_name(view.session), Tone.STRONG)]
        room = max(width - width_of([*brand, *metric, *state]) - 2 * GAP, 8)
        return [spread([*brand, *fit(name, min(room, width_of(name))), space(GAP), *metric], state, width)]


class KeyBar(Panel, can_focus=False):
    """The keys that matter now. A click does what the key does."""

    def _hints(self) -> list[tuple[Action, Line]]:
        session = self.view.session
        labels = {
            "app.pause": "resume" if session.paused else "",
            "app.choose_log": f"{self.view.log_count} logs",
        }
        hidden = {
            "app.start": session.live is not None,
            "app.choose_log": self.view.log_count < 2,
            "app.command_palette": self.size.width < 100,
        }
        return [
            (action, [*key_hint(action, labels.get(action.name, "")), space(GAP)])
            for action in LISTED_ACTIONS
            if action.in_footer and not hidden.get(action.name)
        ]

    def draw(self, width: int, height: int) -> list[Line]:
        hints = [span for _, hint in self._hints() for span in hint]
        return [hints[:-1]]

    async def on_click(self, event: events.Click) -> None:
        x = event.x - self.gutter.left
        for action, hint in self._hints():
            x -= width_of(hint)
            if x < 0:
                await self.screen.run_action(action.name)
                return
