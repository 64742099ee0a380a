"""What all panes share: a key, a title, an explanation, and the view that they show."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events, on
from textual.content import Content

from autoresearch_tui.ui.actions import key_named
from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import DOT, Line, hint, key_at, width_of
from autoresearch_tui.ui.view import View

_BORDER_INSET = 3
"""The cells between a corner and the words in its border."""
_REGULAR = Style(bold=False)


class Panel(LineView):
    """A part of the dashboard that follows the session."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view

    def show(self, view: View) -> None:
        self.view = view
        self.redraw()

    def line_under(self, event: events.Click) -> tuple[Line, int]:
        """The line that was clicked, and the cell of it."""
        offset = event.get_content_offset(self)
        lines = self.lines[offset.y + self.scroll_offset.y :] if offset else []
        return (lines[0], offset.x) if offset and lines else ([], 0)

    @on(events.Click)
    def _press_hint(self, event: events.Click) -> None:
        """A click on a key's hint does what the key does."""
        if key := key_named(key_at(*self.line_under(event))):
            self.app.simulate_key(key)


class Pane(Panel):
    KEY: ClassVar[str]
    TITLE: ClassVar[str]
    EXPLANATION: ClassVar[dict[str, str]]
    """What each figure means, and how it is worked out."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._note: list[tuple[str, Style]] = []
        self._caption: list[tuple[str, Style]] = []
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
        note, caption = self._styled(self.note()), self._styled([DOT, *words] if words else [])
        if note != self._note:
            self._note = note
            self.border_subtitle = Text.assemble(*note) if note else None
        if caption != self._caption:
            self._caption = caption
            self.border_title = self._title + Content.from_rich_text(Text.assemble(*caption))

    def _styled(self, line: Line) -> list[tuple[str, Style]]:
        return [(text, _REGULAR + self.palette.tones[tone]) for text, tone in line]

    def line_under(self, event: events.Click) -> tuple[Line, int]:
        width, height = self.outer_size
        if event.y == 0:
            return hint(self.KEY[-1], self.TITLE), event.x - _BORDER_INSET - len(self.KEY) + 1
        if event.y == height - 1:
            note = self.note()
            return note, event.x - (width - _BORDER_INSET - width_of(note))
        return super().line_under(event)
