"""One metric against another, and the frontier: the runs that no other beats in both."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

from textual.app import ComposeResult

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.text import columns, counted, one_line
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.chart.canvas import framed, margins, ticked
from autoresearch_tui.ui.chart.scale import Scale, span_without_outliers
from autoresearch_tui.ui.columns import Column, columns_of
from autoresearch_tui.ui.detail.screen import RunScreen
from autoresearch_tui.ui.keys import PALETTE, Action, bindings
from autoresearch_tui.ui.line_view import Box
from autoresearch_tui.ui.lines import Line, Span, joined, leading, merged, space, spread, wrap
from autoresearch_tui.ui.marks import STATUS_MARKS, status_label
from autoresearch_tui.ui.picker import column_picker
from autoresearch_tui.ui.search import Search
from autoresearch_tui.ui.theme import Tone

Point = tuple[float, float, int]
"""Its x and y, and the index of its run."""
FRONTIER: Span = ("★", Tone.WARNING)
SELECTED: Span = ("▣", Tone.STRONG)
_CELLS_A_STEP = 4
_WRONG = frozenset({Outcome.FAILED_CHECK, Outcome.CHANGED, Outcome.SUSPECT, Outcome.ALTERED, Outcome.HOLDOUT})


def frontier(points: Sequence[Point], x_way: Direction, y_way: Direction) -> list[Point]:
    """From left to right. Of equal points, the earliest."""
    x_sign, y_sign, found = x_way.sign, y_way.sign, list[Point]()
    for point in sorted(points, key=lambda point: -x_sign * point[0]):
        if not found or y_sign * point[1] > y_sign * found[-1][1]:
            if found and found[-1][0] == point[0]:
                found.pop()
            found.append(point)
    return sorted(found)


class ScatterScreen(ActionScreen[None]):
    TITLE = "Plot"
    EXPLANATION: ClassVar = {
        "★": "The frontier: no other run is as good in both and better in one. A run that failed its check "
        "or was found to cheat is never on it. The plot has the runs that the history lists, of the last segment.",
        "better": "A secondary metric's name says which way is better. Where it does not, lower is assumed.",
    }
    ACTIONS = (
        Action("step(-1)", "left,up,k", "previous", "Select the previous run of the frontier"),
        Action("step(1)", "right,down,j", "next", "Select the next run of the frontier"),
        Action("open", "enter", "open", "Open the selected run"),
        Action("choose(0)", "x", "x axis", "Choose the metric along the bottom"),
        Action("choose(1)", "y", "y axis", "Choose the metric up the side"),
        Action("turn(0)", "X", "turn x", "Turn round which way is better along the bottom"),
        Action("turn(1)", "Y", "turn y", "Turn round which way is better up the side"),
        Action("explain", "?", "explain", "Explain the plot"),
        replace(PALETTE, label=""),
        Action("close", "escape,q,P", "back", "Return to the dashboard"),
    )
    BINDINGS: ClassVar = bindings(ACTIONS, priority=True)

    def __init__(self, session: Session, search: Search) -> None:
        super().__init__()
        self._session, self._segment = session, session.segment
        self._indices = search.found(session, self._segment)
        every = columns_of(self._segment, as_measured=search.as_measured)
        self._columns = {key: each for key, each in every.items() if each.metric}
        self._columns |= {key: every[key] for key in ("duration", "cost", "run", "delta") if key in every}
        self._columns["value"] = replace(every["value"], metric=self._segment.metric or "")
        # It opens on the metric that was asked about, or else on the one that the best run paid most in.
        best, baseline = ((run and run.metrics) or {} for run in (self._segment.best, self._segment.baseline))

        def loss(column: Column) -> float:
            old, way = baseline.get(column.metric), column.direction
            return (old - best.get(column.metric, old)) / abs(old) * way.sign if old and way else -1e300

        asked = (each for key in search.asked_columns(every) if (each := every[key]).metric)
        self._axes = [next(asked, None) or max(self._columns.values(), key=loss), self._columns["value"]]
        self._box = Box("", self._lines, id="scatter")
        self._gather()

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self._box, self.key_bar)

    def _gather(self) -> None:
        (x, y), runs = self._axes, self._segment.runs
        figures = zip(map(x.figure, self._indices), map(y.figure, self._indices), self._indices, strict=True)
        self._points = [(a, b, at) for a, b, at in figures if a is not None and b is not None]
        sound = [
            p
            for p in self._points
            if (run := runs[p[2]]).outcome not in _WRONG and run.status is not Status.CRASH
        ]
        self._frontier = frontier(sound, x.direction or Direction.LOWER, y.direction or Direction.LOWER)
        self._cursor = next((n for n, p in enumerate(self._frontier) if runs[p[2]] is self._segment.best), 0)
        self._drawn: tuple[object, list[list[Span]], Scale, Scale, int] | None = None

    def heading(self, width: int) -> Line:
        title: Line = [("Plot", Tone.KEY), space(3), (one_line(self._session.name, 200), Tone.STRONG)]
        counts = f"{counted(len(self._points), 'run')}, {len(self._frontier):,} on the frontier"
        return spread(title, [(counts, Tone.MUTED)], width)

    def _lines(self, width: int) -> list[Line]:
        (x, y), height = self._axes, self._box.size.height
        listed = min(len(self._frontier), max(height // 5, 1))
        rows = height - listed - 5
        if not self._points or rows < 2 or width < 30:
            lack = f"No run has both {x.name} and {y.name}. Press x or y to choose another metric."
            return wrap("The terminal is too small." if self._points else lack, width, Tone.MUTED)
        if not self._drawn or self._drawn[0] != (width, rows):
            self._drawn = (width, rows), *self._canvas(width, rows)
        _, marks, across, up, beyond = self._drawn
        canvas = [[*row] for row in marks]
        for a, b, _ in self._frontier[self._cursor :][:1]:
            canvas[round(up.height(b))][round(across.height(a) * _CELLS_A_STEP)] = SELECTED
        axis, numbers = ticked(
            {at * _CELLS_A_STEP: text for at, text in across.labels.items()}, len(canvas[0])
        )
        margin = margins(up.labels, width)[0]
        plot = framed([*map(merged, canvas[::-1])], up.labels, margin, [("".join(axis), Tone.FAINT)], numbers)
        named = {"frontier": FRONTIER, **{str(each): STATUS_MARKS[each] for each in list(Status)[:3]}}
        legend: list[Line] = [[mark, (f" {name}", Tone.MUTED)] for name, mark in named.items()]
        off: Line = [(f"{beyond:,} off the scale", Tone.MUTED)] if beyond else []
        side, first = _axis_title(y), max(min(self._cursor - listed // 2, len(self._frontier) - listed), 0)
        room = width - sum(len(text) for text, _ in side) - 2
        top = spread(side, leading(legend, room, space(2)), width)
        return [top, *plot, spread(off or [space(0)], _axis_title(x), width), *self._rows(first, listed)]

    def _canvas(self, width: int, rows: int) -> tuple[list[list[Span]], Scale, Scale, int]:
        def span(axis: int, points: Sequence[Point]) -> tuple[float, float]:
            ends = [point[axis] for point in self._frontier]
            ends += span_without_outliers(ends, [point[axis] for point in points])
            return min(ends), max(ends)

        up = Scale.spanning(*span(1, self._points), rows)
        shown = [point for point in self._points if not up.beyond(point[1])]
        cells = margins(up.labels, width)[1]
        across = Scale.spanning(*span(0, shown or self._points), (cells - 1) // _CELLS_A_STEP + 1)
        canvas, runs = [[space(1)] * cells for _ in range(rows)], self._segment.runs

        def place(a: float, b: float) -> tuple[int, int]:
            return round(across.height(a) * _CELLS_A_STEP), round(up.height(b))

        corners = [place(a, b) for a, b, _ in self._frontier]
        # The steps go round the side that the frontier beats.
        steps = corners[::-1] if self._axes[0].direction is Direction.HIGHER else corners
        for (left, low), (right, high) in pairwise(steps):
            for column in range(min(left, right), max(left, right) + 1):
                canvas[low][column] = ("┄", Tone.FAINT)
            for row in range(min(low, high), max(low, high) + 1):
                canvas[row][right] = ("┊", Tone.FAINT)
        shown = [point for point in shown if not across.beyond(point[0])]
        for a, b, at in sorted(shown, key=lambda point: runs[point[2]].status in KEPT):
            column, row = place(a, b)
            canvas[row][column] = STATUS_MARKS[runs[at].status]
        for column, row in corners:
            canvas[row][column] = FRONTIER
        return canvas, across, up, len(self._points) - len(shown)

    def _rows(self, first: int, count: int) -> list[Line]:
        shown, runs = [at for *_, at in self._frontier[first : first + count]], self._segment.runs
        cells = [[f"run {runs[at].number}", *(axis.text(at) for axis in self._axes)] for at in shown]
        header, *texts = columns([["", *(axis.header for axis in self._axes)], *cells], "<>>")
        lines: list[Line] = [[space(3), (header, Tone.MUTED)]]
        for place, (at, figures) in enumerate(zip(shown, texts, strict=True), first):
            mark, tone = (SELECTED, Tone.STRONG) if place == self._cursor else (FRONTIER, Tone.MUTED)
            status, shade = status_label(runs[at].status)
            parts = [mark, (figures, tone), (status.ljust(10), shade), (one_line(runs[at].description), tone)]
            lines.append(joined(([part] for part in parts), space(2)))
        return lines

    def _show(self, axis: int, column: Column) -> None:
        self._axes[axis] = column
        self._gather()
        self._box.redraw()
        self.redraw_bars()

    def action_step(self, step: int) -> None:
        self._cursor = max(min(self._cursor + step, len(self._frontier) - 1), 0)
        self._box.redraw()

    def action_open(self) -> None:
        if self._frontier:
            self.app.push_screen(RunScreen(self._session, self._frontier[self._cursor][2], self._segment))

    def action_choose(self, axis: int) -> None:
        picker = column_picker(f"The {'xy'[axis]} axis", self._columns.values(), self._axes[axis].key)
        self.app.push_screen(picker, lambda key: self._show(axis, self._columns[key]) if key else None)

    def action_turn(self, axis: int) -> None:
        way = Direction.LOWER if self._axes[axis].direction is Direction.HIGHER else Direction.HIGHER
        self._show(axis, replace(self._axes[axis], direction=way))


def _axis_title(column: Column) -> Line:
    better = f"{column.direction} is better" if column.direction else "lower is assumed better"
    return [(column.name, Tone.STRONG), (f" {better}", Tone.MUTED)]
