"""The one kind of widget that the dashboard is made of: it paints only the lines in sight."""

from collections.abc import Callable
from functools import cached_property

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events, on
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from autoresearch_tui.ui.keys import key_named
from autoresearch_tui.ui.lines import Line, fit, key_at
from autoresearch_tui.ui.theme import Palette


class Themed(Widget):
    """Holds the theme's tones, and draws itself again when they change."""

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.app.theme_variables)

    def redraw(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._change_palette)

    def on_unmount(self) -> None:
        self.app.theme_changed_signal.unsubscribe(self)  # Or the signal would keep the widget alive.

    def _change_palette(self, _theme: object) -> None:
        self.palette = Palette(self.app.get_css_variables())
        self.redraw()
        self.refresh()


class LineView(ScrollView, Themed):
    """Subclasses say what the lines are, in `draw`, and call `redraw` when they may have changed."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self._canvas: tuple[int, Style] | None = None
        self._drawn = False

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Repaints the lines that differ, and no others."""
        width, height = self.size
        if width <= 0 or height <= 0:
            return
        lines = self.draw(width, height)
        if len(lines) > height and self.styles.scrollbar_size_vertical:
            lines = self.draw(width - self.styles.scrollbar_size_vertical, height)
        previous, self.lines = self.lines, lines
        self.set_line_count(len(lines))
        top = self.scroll_offset.y
        for y in range(top, top + height):
            if lines[y : y + 1] != previous[y : y + 1]:
                self.refresh(Region(0, y - top, width, 1))

    def set_line_count(self, count: int) -> None:
        size = Size(0, count if count > self.size.height else 0)
        if size.height and self.show_vertical_scrollbar:
            # Only the scrollbar changes, so spare the screen the new layout that a plain assignment asks for.
            self.set_reactive(ScrollView.virtual_size, size)
            self.vertical_scrollbar.window_virtual_size = size.height
            self.scroll_y = min(self.scroll_y, self.max_scroll_y)
        else:
            self.virtual_size = size

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self._drawn:  # Textual paints before it tells of the size, which would be an empty frame.
            self._drawn = True
            self.redraw()
        self._canvas = None
        return super().render_lines(crop)

    def paint(self, line: Line, highlight: Style | None = None) -> Strip:
        # Textual works these out afresh each time, which costs more than the line itself.
        self._canvas = self._canvas or (self.scrollable_content_region.width, self.rich_style)
        width, base = self._canvas[0], self._canvas[1] + highlight
        segments = [Segment(text, base + self.palette.tones[tone]) for text, tone in fit(line, width) if text]
        return Strip(segments, width)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return self.paint(self.lines[index] if index < len(self.lines) else [])

    def styled(self, line: Line) -> Text:
        """The line for a border, where a plain string would be read as markup."""
        return self.palette.text(line)

    def line_under(self, event: events.Click) -> tuple[Line, int]:
        """The line that was clicked, and the cell of it."""
        offset = event.get_content_offset(self)
        lines = self.lines[offset.y + self.scroll_offset.y :] if offset else []
        return (lines[0], offset.x) if offset and lines else ([], 0)

    @on(events.Click)
    def _press_hint(self, event: events.Click) -> None:
        """A click on a key's hint does what the key does."""
        if label := key_at(*self.line_under(event)):
            self.app.simulate_key(key_named(label))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()


class TextBlock(LineView, can_focus=False):
    """Shows what a function of its width returns."""

    def __init__(self, lines: Callable[[int], list[Line]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines = lines

    def draw(self, width: int, height: int) -> list[Line]:
        return self._lines(width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(max(width, 1)))


class Box(TextBlock):
    def __init__(self, title: str, lines: Callable[[int], list[Line]], *, id: str) -> None:
        super().__init__(lines, id=id)
        self.add_class("box").border_title = title


class RowList(LineView):
    """A header that stays in place, over rows that scroll. Rows are counted from the top."""

    @property
    def selected_row(self) -> int | None:
        raise NotImplementedError

    def line_at(self, index: int) -> Line:
        """The header at 0, and then the rows."""
        return self.lines[index] if index < len(self.lines) else []

    def pick(self, row: int) -> None:
        """After a click on it."""
        raise NotImplementedError

    @property
    def page(self) -> int:
        return max(self.size.height - 1, 1)

    def top_showing(self, row: int) -> int:
        """The nearest scroll position at which the row is in sight."""
        return max(row - self.page + 1, min(round(self.scroll_target_y), row))

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y if y else 0
        line = self.line_at(index)
        return self.paint(line, self.palette.selection if line and index - 1 == self.selected_row else None)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y and self.line_at(index := offset.y + self.scroll_offset.y):
            self.pick(index - 1)
            if event.chain == 2:
                self.app.simulate_key("enter")
