from textual.geometry import Size

from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import Line, flow, space
from autoresearch_tui.ui.panes.base import SessionWidget
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View


class SecurityStrip(SessionWidget, can_focus=False):
    """The figures of a security session, above its chart."""

    def show(self, view: View) -> None:
        changed = view.security != self.view.security
        super().show(view)
        if changed:
            self.refresh(layout=True)

    def draw(self, width: int, height: int) -> list[Line]:
        parts: list[Line] = [
            [(f"{one_line(label)} ", Tone.MUTED), (one_line(value), Tone.PLAIN)]
            for label, value in self.view.security
        ]
        return flow(parts, width, space(3))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0))
