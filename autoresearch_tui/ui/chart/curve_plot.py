"""A run's curve, drawn over the best's."""

import math

from autoresearch_tui.curves import Curve, Curves
from autoresearch_tui.metric import format_value
from autoresearch_tui.ui.chart.canvas import draw_canvas, framed, load_plotext, margins, ticked
from autoresearch_tui.ui.chart.scale import Scale
from autoresearch_tui.ui.lines import DOT, Line, Span
from autoresearch_tui.ui.theme import Tone

AXIS_ROWS = 2
_BLANK = " \u2800"


def curve_legend(curves: Curves) -> Line:
    """The latest point, beside the best's last one up to that step."""
    if not any(curves):
        return []
    step, value = (curves.candidate or curves.best)[-1]
    where: Line = [(f"step {format_value(step)}", Tone.PLAIN), DOT]
    if not curves.candidate:
        return [*where, (f"━ best {_number(value)}", Tone.MUTED)]
    rival = next((point for point in reversed(curves.best) if point[0] <= step), None)
    ours: Span = (f"━ this run {_number(value, rival[1] if rival else value)}", Tone.ACCENT)
    if rival is None:
        return [*where, ours]
    earlier = f" at {format_value(rival[0])}" if rival[0] != step else ""
    return [*where, ours, DOT, (f"━ best {_number(rival[1], value)}{earlier}", Tone.MUTED)]


def _number(value: float, *others: float) -> str:
    among = [other for other in others if not math.isnan(other)]
    return "nan" if math.isnan(value) else format_value(value, among=among)


def curve_plot(curves: Curves, width: int, rows: int) -> list[Line]:
    """`rows` lines, then AXIS_ROWS for the steps. Empty if there is no room, or nothing to draw."""
    sides = [[point for point in curve if not math.isnan(point[1])] for curve in curves]
    steps = [step for curve in curves for step, _ in curve]
    if not any(sides) or min(steps) == max(steps) or rows < 2 or not (plotext := load_plotext()):
        return []
    first, last = min(steps), max(steps)
    # The steep start would flatten the rest, so it may leave the scale.
    values = [value for curve in sides for _, value in curve[len(curve) // 10 :]]
    scale = Scale.spanning(min(values), max(values), rows)
    margin, cells = margins(scale.labels, width)
    if cells < 8:
        return []

    def drawn(curve: Curve) -> list[str]:
        start = next((index for index, (_, value) in enumerate(curve) if not scale.beyond(value)), 0)
        line = [((step - first) / (last - first) * (cells - 1), scale.height(y)) for step, y in curve[start:]]
        return [row.ljust(cells)[:cells] for row in draw_canvas(plotext, cells, rows, line, {})]

    canvas: list[Line] = [
        [(b, Tone.MUTED) if a in _BLANK else (a, Tone.ACCENT) for a, b in zip(ours, best, strict=True)]
        for ours, best in zip(*map(drawn, sides), strict=True)
    ]
    axis, numbers = ticked({0: format_value(first), cells - 1: format_value(last)}, cells)
    return framed(canvas, scale.labels, margin, [("".join(axis), Tone.FAINT)], numbers)
