"""The box under the list: the selected session's chart, or two sessions on one."""

import asyncio
from collections.abc import Sequence
from types import ModuleType

from autoresearch_tui.errors import UserError
from autoresearch_tui.ui.browser import facts
from autoresearch_tui.ui.browser.overlay import Axis, overlay, shared_axes
from autoresearch_tui.ui.browser.reading import LoadedEntry, PastSession
from autoresearch_tui.ui.chart.canvas import load_plotext
from autoresearch_tui.ui.chart.plot import MIN_HEIGHT, MIN_WIDTH, plot, sparkline
from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import Line, wrap
from autoresearch_tui.ui.theme import Tone


class Preview(LineView, can_focus=False):
    DEFAULT_CLASSES = "box"

    def __init__(self) -> None:
        super().__init__()
        self.pasts: list[PastSession] = []
        """Those on the chart."""
        self.axes: list[Axis] = []
        self._reading: LoadedEntry | None = None
        self._waiting = False
        self._wanted_axis: Axis | None = None
        self._plotext: ModuleType | None = None

    def on_mount(self) -> None:
        self.run_worker(self._load_plotext())

    async def _load_plotext(self) -> None:
        self._plotext = await asyncio.to_thread(load_plotext)
        self.redraw()

    def show(self, readings: Sequence[LoadedEntry] | None) -> None:
        """The selected one comes last, after any that is pinned. None while they are being read."""
        self._waiting = readings is None
        self._reading = readings[-1] if readings else None
        charted = isinstance(self._reading, PastSession)
        self.pasts = [reading for reading in readings or () if charted and isinstance(reading, PastSession)]
        self.axes = shared_axes(self.pasts) if self.pasts[1:] else []
        self.redraw()

    @property
    def _axis(self) -> Axis:
        return self._wanted_axis if self._wanted_axis and self._wanted_axis in self.axes else self.axes[0]

    def next_axis(self) -> None:
        if self.axes:
            self._wanted_axis = self.axes[(self.axes.index(self._axis) + 1) % len(self.axes)]
            self.redraw()

    def redraw(self) -> None:
        if self.pasts[1:]:
            self.border_title = f"Comparison · {self._axis}" if self.axes else "Comparison"
        elif self.pasts:
            self.border_title = "Progress" + (" · paired gains" if self.pasts[0].segment.paired else "")
        else:
            self.border_title = "" if isinstance(self._reading, UserError | None) else "Tournament"
        super().redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        reading = self._reading
        if reading is None:
            return [[("Reading the log…", Tone.MUTED)]] if self._waiting else []
        if isinstance(reading, UserError):
            return wrap(str(reading), width, Tone.BAD, height)
        if not isinstance(reading, PastSession):
            return facts.tournament_lines(reading, width)[:height]
        legend = facts.legend(self.pasts, width)
        return [*legend, *self._chart(width, height - len(legend))][:height]

    def _chart(self, width: int, height: int) -> list[Line]:
        windows = [range(len(past.segment.runs)) for past in self.pasts]
        if not all(windows) or (self.pasts[1:] and not self.axes):
            why = "One of them has no measured run to compare." if self.pasts[1:] else "No runs yet."
            return [[], *wrap(why, width, Tone.MUTED)]
        if self._plotext is None or width < MIN_WIDTH or height < MIN_HEIGHT:
            pairs = zip(self.pasts, windows, strict=True)
            return [line for past, window in pairs for line in sparkline(past.series, window, width)]
        if self.pasts[1:]:
            return overlay(self._plotext, self.pasts, self._axis, width, height)
        return plot(self._plotext, self.pasts[0].series, windows[0], width, height).lines
