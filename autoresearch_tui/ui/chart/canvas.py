"""The only code that calls plotext. Its figure is one global, so draw from one thread."""

import contextlib
import importlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import ModuleType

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
