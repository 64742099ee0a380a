import asyncio
from dataclasses import dataclass
from types import ModuleType
from typing import ClassVar

from textual import events, on
from textual.message import Message

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Status
from autoresearch_tui.metric import format_pct, format_value
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.chart.canvas import load_plotext
from autoresearch_tui.ui.chart.plot import MIN_HEIGHT, MIN_WIDTH, UNMEASURED, plot, sparkline
from autoresearch_tui.ui.chart.series import PairedGainSeries, SecondarySeries, Series
from autoresearch_tui.ui.history_rows import HistoryRow, secondary_metrics
from autoresearch_tui.ui.lines import Line, hint, joined, leading, space, width_of
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.panes.history import History
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View
from autoresearch_tui.ui.welcome import welcome

RECENT_RUNS = 25
ZOOMS = (10, RECENT_RUNS, 50, 100, 250, 1000, 5000, 25_000)
LEGEND: list[Line] = [
    *(
        [STATUS_MARKS[status], (f" {status}", Tone.MUTED)]
        for status in (Status.KEEP, Status.DISCARD, Status.BASELINE, Status.CRASH)
    ),
    [(UNMEASURED, Tone.MUTED), (" not measured", Tone.MUTED)],
]
_LINE: Line = [("⠒⠒", Tone.GOOD), (" best", Tone.MUTED)]


class TrendChart(Pane):
    KEY = "4"
    TITLE = "Performance Trend Chart"
    EXPLANATION: ClassVar = {
        "◆ ● ○": "The baseline, a kept run and a discarded run.",
        "✕": "A crash. It sits on the axis, having measured nothing.",
        UNMEASURED: "A discard that was not measured, such as one that failed the check.",
        "Line": "The best so far, which steps at each keep.",
        "Paired gains": "Each run is placed by its gain over the best of its time, measured side by side, "
        "and the keeps are chained from the baseline. A drift in the machine's speed then moves nothing. "
        "Press r for the values as measured, where it can make the line step the wrong way.",
        "▲ ▼": "A value so far from the rest that it would flatten them. It sits at the edge, with its "
        "value beside it.",
        "┊": "The run that is selected in the history. The left and right arrows, or a click, move it.",
        "+ - a": "Zoom in, zoom out, or show all runs of the segment; the mouse wheel zooms too. Where runs "
        "share a column, it shows their extremes and their last keep and crash.",
        "Labels": "The keeps with the largest gains, where there is room beside them.",
        "z": "Leave out an early outlier, such as a slow baseline, whose distance flattens the rest.",
        "L m": "Switch to a log scale, and to each secondary metric in turn.",
    }

    @dataclass
    class Picked(Message):
        row: HistoryRow

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.all_runs = True
        self.logarithmic = False
        self.as_measured = False
        self.trimmed = False
        self.has_early_outlier = False
        self._marks: set[str] = set()
        self.metric: str | None = None
        """A secondary metric to chart in place of the main one."""
        self.ready = False
        self._span = RECENT_RUNS
        self._cursor: HistoryRow | None = None
        self._window = range(0)
        self._runs_at: dict[int, int] = {}
        self._series: tuple[object, Series] | None = None
        self._plotext: ModuleType | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self.run_worker, self._load_plotext)

    async def _load_plotext(self) -> None:
        self._plotext = await asyncio.to_thread(load_plotext)
        self.ready = True
        self.redraw()

    def show(self, view: View) -> None:
        segment = view.newest.segment
        reframed = self._series is not None and self._series[0] != self._subject()
        if view.runs_version != self.view.runs_version or not segment.runs or reframed:
            super().show(view)

    def point_at(self, row: HistoryRow | None) -> None:
        if (cursor := row if row and row.run else None) != self._cursor:
            self._cursor = cursor
            self.redraw()

    def action_switch_range(self) -> None:
        self.all_runs, self._span = not self.all_runs, RECENT_RUNS
        self.redraw()

    def action_zoom(self, closer: bool) -> None:
        if closer:
            self._span = max((span for span in ZOOMS if span < self._count), default=ZOOMS[0])
            self.all_runs = False
        else:
            runs = len(self.segment.runs)
            wider = min((span for span in ZOOMS if self._count < span < runs), default=None)
            self.all_runs, self._span = wider is None, wider or RECENT_RUNS
        self.redraw()

    def action_switch_scale(self) -> None:
        self.logarithmic = not self.logarithmic
        self.redraw()

    def action_switch_trimming(self) -> None:
        self.trimmed = not self.trimmed
        self.redraw()

    def action_switch_pairing(self) -> None:
        self.as_measured = not self.as_measured
        self.redraw()
        self.screen.query_one(History).show_values(as_measured=self.as_measured)

    def action_next_metric(self) -> None:
        names = [None, *secondary_metrics(self.segment)]
        self.metric = names[(names.index(self._secondary) + 1) % len(names)]
        self.redraw()

    @property
    def segment(self) -> Segment:
        """That of the selected run, or else the latest."""
        known = self._cursor and self._cursor.segment in self.view.newest.segments
        return self._cursor.segment if self._cursor and known else self.view.newest.segment

    @property
    def _secondary(self) -> str | None:
        return self.metric if self.metric and self.metric in secondary_metrics(self.segment) else None

    @property
    def _chained(self) -> bool:
        # A preview skips the middle of the log, and so cannot know the best.
        return self.segment.paired and not (self.as_measured or self._secondary or self.view.preview)

    @property
    def _count(self) -> int:
        runs = len(self.segment.runs)
        return runs if self.all_runs and not self.view.preview else min(runs, self._span)

    @property
    def _cursor_index(self) -> int | None:
        return self._cursor.index if self._cursor and self._cursor.segment is self.segment else None

    def _subject(self) -> object:
        return self.segment, self._secondary, self._chained

    def _current_series(self) -> Series:
        if self._series is None or self._series[0] != self._subject():
            segment, metric = self.segment, self._secondary
            series = (
                SecondarySeries(segment, metric)
                if metric
                else (PairedGainSeries if self._chained else Series)(segment)
            )
            self._series = self._subject(), series
        self._series[1].update()
        return self._series[1]

    def _place_window(self) -> range:
        """At the newest runs, or moved as little as keeps the cursor in sight."""
        count, end, cursor = self._count, len(self.segment.runs), self._cursor_index
        if cursor is not None:
            wanted = self._window.stop if len(self._window) == count else cursor + 1 + count // 2
            end = min(max(min(wanted, cursor + count), cursor + 1, count), end)
        self._window = range(end - count, end)
        return self._window

    def caption(self) -> Line:
        segment, metric, index = self.segment, self._secondary, self._cursor_index
        if not segment.runs:
            return []
        kind = ("paired gains" if self._chained else "as measured") if segment.paired else ""
        if segment.display_unit.places:
            kind = f"{kind} in {segment.display_unit.name}".lstrip()
        parts: list[Line] = []
        if index is not None:
            run = segment.runs[index]
            value = (
                format_value((run.metrics or {}).get(metric)) if metric else phrases.value_of(segment, run)
            )
            measured = " measured" if self._chained and run.value is not None else ""
            parts.append([(f"run {run.number}: {value}{measured}", Tone.ACCENT)])
        subject: Line = [(one_line(metric, 30), Tone.STRONG)] if metric else [(kind, Tone.MUTED)]
        log: Line = [("log scale", Tone.PLAIN)] if self.logarithmic else []
        left_out: Line = [("early outlier left out", Tone.PLAIN)] * (self.trimmed and self.has_early_outlier)
        loading: Line = [("still loading", Tone.WARNING)] * (self.view.progress < 1)
        return joined([loading, subject if metric or kind else [], log, left_out, *parts])

    def note(self) -> Line:
        segment, room = self.segment, self.size.width - 2
        if not (runs := len(segment.runs)):
            return []
        keys = [hint("z", "show start" if self.trimmed else "drop outlier")] * self.has_early_outlier
        if runs > RECENT_RUNS:
            keys.append(hint("a", f"last {RECENT_RUNS}" if self.all_runs else f"all {runs:,}"))
        if segment.paired and not self._secondary:
            keys.append(hint("r", "paired" if self.as_measured else "measured"))
        if runs > ZOOMS[0]:
            keys.append([("+", Tone.KEY), space(1), *hint("-", "zoom")])
        keys.append(hint("L", "linear" if self.logarithmic else "log"))
        if secondary_metrics(segment):
            keys.append(hint("m", "metric"))
        legend = [*(entry for entry in LEGEND if entry[0][0] in self._marks), _LINE]
        hints = leading(keys, room - width_of(joined(legend, space(2))) - 3, space(2))
        return [*leading(legend, room - width_of(hints) - 3, space(2)), space(3), *hints]

    def draw(self, width: int, height: int) -> list[Line]:
        self._runs_at = {}
        if not self.segment.runs:
            return welcome(self.view, width, height)
        if not self.ready:
            return [*([[]] * (height // 2)), [("Loading the chart…".center(width), Tone.MUTED)]]
        series, window = self._current_series(), self._place_window()
        if self._plotext is None or width < MIN_WIDTH or height < MIN_HEIGHT:
            return sparkline(series, window, width)[:height]
        drawn = plot(
            self._plotext,
            series,
            window,
            width,
            height,
            best_line=self.view.preview is None,
            logarithmic=self.logarithmic,
            cursor=self._cursor_index,
            trimmed=self.trimmed,
            names=self._largest_keeps(window, max(width * height // 400, 2)),
        )
        self._runs_at, self._marks, self.has_early_outlier = (
            drawn.runs_at,
            drawn.marks,
            drawn.has_early_outlier,
        )
        return drawn.lines

    def _largest_keeps(self, window: range, most: int) -> list[tuple[int, str, str]]:
        segment, names = self.segment, []
        for _, index in () if self.view.preview else segment.tally.largest_keeps:
            if index in window and (gain := gain_of_run(segment, index)):
                run, size = segment.runs[index], "" if self._secondary else f" {format_pct(gain)}"
                names.append((index, f"#{run.number}{size}", one_line(run.description, 80)))
        return names[: min(most, 5)]

    async def on_click(self, event: events.Click) -> None:
        if self._runs_at and (offset := event.get_content_offset(self)):
            nearest = min(self._runs_at, key=lambda x: abs(x - offset.x))
            self.post_message(self.Picked(HistoryRow(self.segment, self._runs_at[nearest])))
            if event.chain == 2:
                self.screen.call_later(self.run_action, "screen.open_run")

    @on(events.MouseScrollUp)
    @on(events.MouseScrollDown)
    def _zoom_by_wheel(self, event: events.MouseEvent) -> None:
        if self.has_focus:  # Otherwise the wheel is only passing over it.
            self.action_zoom(closer=isinstance(event, events.MouseScrollUp))
