import asyncio
from types import ModuleType
from typing import ClassVar

from autoresearch_tui.journal.events import Status
from autoresearch_tui.ui.chart.canvas import load_plotext
from autoresearch_tui.ui.chart.plot import MIN_HEIGHT, MIN_WIDTH, plot, sparkline
from autoresearch_tui.ui.lines import Line, hint, leading, space, width_of
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View
from autoresearch_tui.ui.welcome import welcome

RECENT_RUNS = 25
LEGEND: list[Line] = [
    [STATUS_MARKS[status], (f" {status}", Tone.MUTED)]
    for status in (Status.KEEP, Status.DISCARD, Status.CRASH, Status.BASELINE)
] + [[("┄┄", Tone.GOOD), (" best", Tone.MUTED)]]


class TrendChart(Pane):
    KEY = "4"
    TITLE = "Performance Trend Chart"
    EXPLANATION: ClassVar = {
        "◆ ● ○": "The baseline, a kept run and a discarded run, each at its measured value.",
        "✕": "A crash. Runs that measured nothing sit on the axis.",
        "Line": "The best so far, which steps at each keep. It can step the wrong way when the machine's speed "
        "drifts: a keep is judged side by side with the best, not against its old value.",
        "▲ ▼": "A value so far from the rest that it would flatten them. It sits at the edge, with its "
        "value beside it.",
        "a": f"Switches between the last {RECENT_RUNS} runs and all runs of the segment. Where runs share a "
        "column, it shows their extremes and their last keep and crash.",
    }

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.all_runs = False
        self._plotext: ModuleType | None = None
        self.ready = False

    def on_mount(self) -> None:
        self.call_after_refresh(self.run_worker, self._load_plotext)

    async def _load_plotext(self) -> None:
        self._plotext = await asyncio.to_thread(load_plotext)
        self.ready = True
        self.redraw()

    def show(self, view: View) -> None:
        if view.runs_version != self.view.runs_version or not view.newest.segment.runs:
            super().show(view)

    def switch_range(self) -> None:
        self.all_runs = not self.all_runs
        self.redraw()

    @property
    def _count(self) -> int:
        runs = len(self.view.newest.segment.runs)
        return runs if self.all_runs and not self.view.preview else min(runs, RECENT_RUNS)

    def note(self) -> Line:
        runs = len(self.view.newest.segment.runs)
        switch: Line = []
        if runs > RECENT_RUNS:
            other = f"last {RECENT_RUNS}" if self.all_runs else f"all {runs:,}"
            switch = [space(2), *hint("a", f"show {other}")]
        return leading(LEGEND, self.size.width - width_of(switch) - 2, space(2)) + switch if runs else []

    def draw(self, width: int, height: int) -> list[Line]:
        segment = self.view.newest.segment
        if not segment.runs:
            return welcome(self.view, width, height)
        if not self.ready:
            return []
        if self._plotext is None or width < MIN_WIDTH or height < MIN_HEIGHT:
            return sparkline(segment, self._count, width)[:height]
        # A preview skips the middle of the log, and so cannot know the best.
        return plot(self._plotext, segment, self._count, width, height, best_line=self.view.preview is None)
