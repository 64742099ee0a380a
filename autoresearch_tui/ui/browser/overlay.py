"""Two sessions' best so far on one chart, on a scale that means the same for both."""

from collections.abc import Sequence
from enum import StrEnum
from types import ModuleType

from autoresearch_tui.metric import gain_pct
from autoresearch_tui.ui.browser.reading import PastSession
from autoresearch_tui.ui.chart.canvas import Point, draw_canvas, framed, margins, staircase, ticked
from autoresearch_tui.ui.chart.scale import Scale
from autoresearch_tui.ui.lines import Line, Span, merged, space
from autoresearch_tui.ui.theme import Tone

MARKS: tuple[Span, Span] = (("■", Tone.WARNING), ("●", Tone.ACCENT))
"""Of the pinned session and of the selected one."""
_BOTH: Span = ("◈", Tone.STRONG)
_BLANK_BRAILLE = 0x2800
_LARGEST = 1e100


class Axis(StrEnum):
    VALUE = "best value so far"
    GAIN = "gain over its own baseline, up is better"
    SHARE = "share of its own whole gain"


def shared_axes(pair: Sequence[PastSession]) -> list[Axis]:
    """Those on which both can be drawn, the most direct first."""
    if not all(past.steps for past in pair):
        return []
    measures = {(past.segment.metric, past.segment.unit, past.segment.direction) for past in pair}
    axes = [Axis.VALUE] if len(measures) == 1 and pair[0].segment.metric else []
    return axes + [axis for axis in (Axis.GAIN, Axis.SHARE) if all(heights(past, axis) for past in pair)]


def heights(past: PastSession, axis: Axis) -> dict[int, float]:
    """Its steps on that axis. Empty if that has no meaning, as for a gain over zero."""
    if axis is Axis.VALUE:
        return past.steps
    first, last = (list(past.steps.values())[end] for end in (0, -1))
    direction, scaled = None if past.segment.unsure else past.segment.direction, {}
    for index, value in past.steps.items():
        if axis is Axis.GAIN:
            height = gain_pct(first, value, direction) if direction else None
        else:
            height = 100 * (value - first) / (last - first) if last != first else 0
        if height is None or not abs(height) < _LARGEST:
            return {}
        scaled[index] = height
    return scaled


def overlay(
    plotext: ModuleType, pair: Sequence[PastSession], axis: Axis, width: int, height: int
) -> list[Line]:
    curves = [heights(past, axis) for past in pair]
    values = [value for curve in curves for value in curve.values()]
    scale = Scale.spanning(min(values), max(values), height - 2)
    labels = {row: label + ("" if axis is Axis.VALUE else "%") for row, label in scale.labels.items()}
    margin, cells = margins(labels, width)
    runs = max(len(past.segment.runs) for past in pair)
    pitch = (cells - 1) / max(runs - 1, 1)
    layers = []
    for past, curve, (mark, _) in zip(pair, curves, MARKS, strict=True):
        corners = {round(index * pitch): scale.height(value) for index, value in curve.items()}
        line = staircase(corners.items())
        line.append((round((len(past.segment.runs) - 1) * pitch), line[-1][1]))
        marks: dict[Point, str] = {(x, round(y)): mark for x, y in corners.items()}
        # Its own mark at the end tells the lines apart without colour.
        marks[line[-1][0], round(line[-1][1])] = mark
        layers.append(draw_canvas(plotext, cells, scale.rows, line, marks))
    rows = [
        merged(_cell(x, *both) for x, both in enumerate(zip(pinned, selected, strict=False)))
        for pinned, selected in zip(*layers, strict=True)
    ]
    ticks, numbers = ticked(_run_labels(runs, pitch), cells)
    return framed(rows, labels, margin, [("".join(ticks), Tone.FAINT)], numbers)


def _cell(x: int, pinned: str, selected: str) -> Span:
    """A mark covers a line. Where the lines meet, both show, in turns of colour."""
    marked = [mark for mark, character in zip(MARKS, (pinned, selected), strict=True) if character == mark[0]]
    if marked:
        return _BOTH if marked[1:] else marked[0]
    first, second = (max(ord(character) - _BLANK_BRAILLE, 0) for character in (pinned, selected))
    if not first | second:
        return space(1)
    return chr(_BLANK_BRAILLE + (first | second)), MARKS[x % 2 if first and second else bool(second)][1]


def _run_labels(runs: int, pitch: float) -> dict[int, str]:
    """Runs are counted from each session's own start."""
    room = len(str(runs)) + 4
    step = next(
        size * 10**power for power in range(12) for size in (1, 2, 5) if size * 10**power * pitch >= room
    )
    return {round((count - 1) * pitch): str(count) for count in (1, *range(step, runs + 1, step))}
