"""What all panes share: a key, a title, an explanation, and the view that they show."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Size

from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import DOT, Line, hint, width_of
from autoresearch_tui.ui.view import View

_BORDER_INSET = 3
"""The cells between a corner and the words in its border."""
ROOMY = 40
"""The lines that a pane is offered where its height follows its text."""


class SessionWidget(LineView):
    """A part of the dashboard that follows the session."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self._wanted = 0

    def show(self, view: View) -> None:
        self.view = view
        self.redraw()
        if self.styles.is_auto_height and self.size.width:
            before, self._wanted = self._wanted, len(self.draw(self.size.width, ROOMY))
            if self._wanted != before:
                self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._wanted = len(self.draw(max(width, 1), ROOMY))
        return self._wanted


class Pane(SessionWidget):
    DEFAULT_CLASSES = "box"
    KEY: ClassVar[str]
    TITLE: ClassVar[str]
    EXPLANATION: ClassVar[dict[str, str]]
    """What each figure means, and how it is worked out."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._note = self._caption = Text()
        self._title = Content.assemble((self.KEY, "bold $primary"), " ", self.TITLE)
        self.border_title = self._title

    def caption(self) -> Line:
        """A few words to follow the title."""
        return []

    def note(self) -> Line:
        """A few words for the bottom border."""
        return []

    def redraw(self) -> None:
        super().redraw()
        self.update_note()

    def update_note(self) -> None:
        words = self.caption()
        note, caption = self.styled(self.note()), self.styled([DOT, *words] if words else [])
        if note != self._note:
            self._note, self.border_subtitle = note, note or None
        if caption != self._caption:
            self._caption, self.border_title = caption, self._title + Content.from_rich_text(caption)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.update_note()

    def line_under(self, event: events.Click) -> tuple[Line, int]:
        width, height = self.outer_size
        if event.y == 0:
            return hint(self.KEY[-1], self.TITLE), event.x - _BORDER_INSET - len(self.KEY) + 1
        if event.y == height - 1:
            note = self.note()
            return note, event.x - (width - _BORDER_INSET - width_of(note))
        return super().line_under(event)
