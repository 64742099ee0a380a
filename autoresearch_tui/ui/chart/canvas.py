"""What all charts share: their axes, and the only calls of plotext. Its figure is global, so use one thread."""

import contextlib
import importlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType

from autoresearch_tui.ui.lines import Line, cell, space
from autoresearch_tui.ui.theme import Tone

Point = tuple[float, float]
"""Cells from the left and from the bottom. Both must lie on the canvas."""


def load_plotext() -> ModuleType | None:
    """Slow, so call it after the first frame. None on platforms that plotext has no compiled core for."""
    with contextlib.suppress(ImportError, OSError):
        plotext = importlib.import_module("plotext")
        plotext.terminal.limit(False, False)
        return plotext
    return None


def draw_canvas(
    plotext: ModuleType, width: int, height: int, line: Sequence[Point], marks: Mapping[Point, str]
) -> list[str]:
    """A braille line under single-character marks, top row first."""
    figure = plotext.figure
    figure.clear()
    figure.theme("colorless")
    figure.plot_size(width, height)
    figure.axes(False)
    if line:
        figure.draw(figure.signal(*_coordinates(line), marker="braille").lines())
    by_mark = defaultdict(list)
    for point, mark in marks.items():
        by_mark[mark].append(point)
    for mark, points in by_mark.items():
        figure.draw(figure.signal(*_coordinates(points), marker=mark))
    for axis, cells in (("x", width), ("y", height)):
        figure.ruler(axis).lim(0, cells - 1)
        figure.ruler(axis).ticks([])
    rows: list[str] = figure.build().string(True).split("\n")
    return rows[:height]


def _coordinates(points: Sequence[Point]) -> tuple[list[float], list[float]]:
    return [x for x, _ in points], [y for _, y in points]


def ticked(labels: Mapping[int, str], cells: int, overhang: int = 1) -> tuple[list[str], str]:
    """An axis with a tick for each label that has room, and the line of labels below it."""
    axis, numbers = ["─"] * cells, ""
    for x, label in sorted(labels.items()):
        start = max(0, min(x - (len(label) - overhang) // 2, cells + overhang - len(label)))
        if start > len(numbers) or not numbers:
            numbers, axis[x] = numbers.ljust(start) + label, "┬"
    return axis, numbers


def margins(labels: Mapping[int, str], width: int) -> tuple[int, int]:
    """The cells for the labels at the side, and those left for the canvas."""
    margin = min(max(map(len, labels.values()), default=0), width // 2)
    return margin, width - margin - 4


def framed(
    rows: Sequence[Line], labels: Mapping[int, str], margin: int, axis: Line, numbers: str
) -> list[Line]:
    """`rows` come top first, and `labels` count from the bottom."""
    lines: list[Line] = []
    for row, line in zip(reversed(range(len(rows))), rows, strict=True):
        label, edge = cell(labels.get(row, ""), margin, right=True), " ┤ " if row in labels else " │ "
        lines.append([(label, Tone.MUTED), (edge, Tone.FAINT), *line])
    bottom: Line = [space(margin), (" ╰─", Tone.FAINT), *axis, ("─", Tone.FAINT)]
    return [*lines, bottom, [space(margin + 3), (numbers, Tone.MUTED)]]


def staircase(corners: Iterable[Point]) -> list[Point]:
    points: list[Point] = []
    for x, y in corners:
        points += [(x, points[-1][1]), (x, y)] if points else [(x, y)]
    return points
