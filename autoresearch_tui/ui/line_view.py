"""The one kind of widget that the dashboard is made of: it paints only the lines in sight."""

from collections.abc import Callable

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from autoresearch_tui.ui.lines import Line, fit
from autoresearch_tui.ui.theme import Palette


class LineView(ScrollView):
    """Subclasses say what the lines are, in `draw`, and call `redraw` when they may have changed."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self.palette = Palette(self.app.theme_variables)
        self._canvas: tuple[int, Style] | None = None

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

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._change_palette)

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def _change_palette(self, _theme: object) -> None:
        self.palette = Palette(self.app.get_css_variables())
        self.redraw()
        self.refresh()


class Drawn(LineView, can_focus=False):
    """Shows what a function of its width returns."""

    def __init__(self, lines: Callable[[int], list[Line]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines = lines

    def draw(self, width: int, height: int) -> list[Line]:
        return self._lines(width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(max(width, 1)))
