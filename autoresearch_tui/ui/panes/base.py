"""What all panes share: a key, a title, an explanation, and the view that they show."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.content import Content

from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.view import View


class Panel(LineView):
    """A part of the dashboard that follows the session."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view

    def show(self, view: View) -> None:
        self.view = view
        self.redraw()


class Pane(Panel):
    KEY: ClassVar[str]
    TITLE: ClassVar[str]
    EXPLANATION: ClassVar[dict[str, str]]
    """What each figure means, and how it is worked out."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._note: list[tuple[str, Style]] = []
        self.border_title = Content.assemble((self.KEY, "bold $primary"), " ", self.TITLE)

    def note(self) -> Line:
        """A few words for the bottom border."""
        return []

    def redraw(self) -> None:
        super().redraw()
        self.update_note()

    def update_note(self) -> None:
        note = [(text, self.palette.tones[tone]) for text, tone in self.note()]
        if note != self._note:
            self._note = note
            self.border_subtitle = Text.assemble(*note) if note else None
