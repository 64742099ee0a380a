"""Puts the chart together: marks, the line of the best so far, axes and labels."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from types import ModuleType

from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.metric import format_value
from autoresearch_tui.ui.chart.axes import framed, margins, staircase, ticked
from autoresearch_tui.ui.chart.canvas import Point, draw_canvas
from autoresearch_tui.ui.chart.points import Column, columns, placed
from autoresearch_tui.ui.chart.scale import LogScale, Scale, span_without_outliers
from autoresearch_tui.ui.chart.series import Series
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.theme import Tone

MIN_WIDTH, MIN_HEIGHT = 30, 5
_OFF_SCALE = {1: "▲", -1: "▼"}
UNMEASURED = "⊘"
"""On the axis, a discard's own mark would pass for the lowest value of all."""
_BLOCKS = "▁▂▃▄▅▆▇█"
_CURSOR, _CURSOR_FOOT = "┊", "┻"
_TONES = {
    **dict(STATUS_MARKS.values()),
    **dict.fromkeys(_OFF_SCALE.values(), Tone.WARNING),
    **dict.fromkeys((_CURSOR, _CURSOR_FOOT), Tone.ACCENT),
}
_LABEL_ROOM = 12
_LARGEST_COUNT = 100
"""Whole numbers up to this are taken for a count."""


@dataclass(frozen=True)
class Plot:
    lines: list[Line]
    runs_at: dict[int, int]
    """The index of the run that each column stands for, by its cell from the left."""


def plot(
    plotext: ModuleType,
    series: Series,
    window: range,
    width: int,
    height: int,
    *,
    best_line: bool = True,
    logarithmic: bool = False,
    cursor: int | None = None,
) -> Plot:
    """The runs at the window's indices. Those without a value sit on the axis."""
    rows = height - 2
    shown = columns(series, window, width - _LABEL_ROOM, cursor)
    baseline = next((value for value in series.values(0, 1) if window.start == 0), None)
    scale = _scale(shown, rows, best_line=best_line, logarithmic=logarithmic, baseline=baseline)
    labels = scale.labels if scale else {}
    margin, canvas_width = margins(labels, width)
    cells = placed(shown, canvas_width)

    canvas = [" " * canvas_width] * rows
    if scale:
        bests = ((x, scale.height(column.best)) for x, column in cells.items() if column.best is not None)
        line = staircase(bests) if best_line else []
        canvas = draw_canvas(plotext, canvas_width, rows, line, _marks(cells, scale))
        _name_outliers(canvas, cells, scale)
    axis, numbers = _run_axis(cells, canvas_width)
    lines = framed(
        [_toned(row) for row in _with_cursor(canvas, cells)], labels, margin, _toned(axis), numbers
    )
    return Plot(lines, {margin + 3 + x: column.index for x, column in cells.items()})


def sparkline(series: Series, window: range, width: int) -> list[Line]:
    """Values as blocks over their marks, where there is no room for a chart or no plotext."""
    shown = columns(series, window, width)
    scale = _scale(shown, len(_BLOCKS), best_line=False, logarithmic=False, from_zero=False)
    marks = [column.marks[-1] for column in shown]
    blocks = (_BLOCKS[round(scale.height(v))] if scale and v is not None else " " for _, v in marks)
    return [[("".join(blocks), Tone.ACCENT)], [STATUS_MARKS[status] for status, _ in marks]]


def _scale(
    shown: list[Column],
    rows: int,
    *,
    best_line: bool,
    logarithmic: bool,
    from_zero: bool = True,
    baseline: float | None = None,
) -> Scale | None:
    """`baseline` stays on the scale however far off it is: its distance is the gain."""
    measured = [(status, value) for column in shown for status, value in column.marks if value is not None]
    kept = {value for status, value in measured if status in KEPT}
    if best_line:
        kept |= {column.best for column in shown if column.best is not None}
    others = [value for status, value in measured if status not in KEPT]
    if logarithmic and (positive := [value for value in (*kept, *others) if value > 1e-300]):
        return LogScale.spanning(min(positive), max(positive), rows)
    if not kept and not others:
        return None
    is_count = all(0 <= value <= _LARGEST_COUNT and value == int(value) for value in (*kept, *others))
    start = baseline
    if start == 0 and not is_count:  # Often a placeholder, which must not flatten the rest.
        kept, others = kept - {0}, [*others, 0]
    low, high = span_without_outliers(list(kept), others)
    if start:
        low, high = min(low, start), max(high, start)
    if from_zero and is_count:
        high = max([high, *kept])
        if low <= high / 2 or high <= rows:
            return Scale.counting(int(high), rows)
    return Scale.spanning(low, high, rows)


def _measured(cells: dict[int, Column]) -> list[tuple[int, Status, float]]:
    return [
        (x, status, value)
        for x, column in cells.items()
        for status, value in column.marks
        if value is not None
    ]


def _marks(cells: dict[int, Column], scale: Scale) -> dict[Point, str]:
    return {
        (x, round(scale.height(value))): _OFF_SCALE.get(scale.beyond(value), STATUS_MARKS[status][0])
        for x, status, value in _measured(cells)
    }


def _with_cursor(canvas: list[str], cells: dict[int, Column]) -> list[str]:
    x = next((x for x, column in cells.items() if column.has_cursor), None)
    if x is None:
        return canvas
    return [
        row[:x] + _CURSOR + row[x + 1 :] if row[x] == " " or _is_braille(row[x]) else row for row in canvas
    ]


def _name_outliers(canvas: list[str], cells: dict[int, Column], scale: Scale) -> None:
    """Writes the value beside each mark that is off the scale, where that hides no other mark."""
    for x, _, value in _measured(cells):
        if not (side := scale.beyond(value)):
            continue
        row = 0 if side > 0 else -1
        text, label = canvas[row], f" {format_value(value, digits=3)} "
        for start in (x + 1, x - len(label)):
            under = text[max(start, 0) : start + len(label)]
            if start >= 0 and len(under) == len(label) and all(c == " " or _is_braille(c) for c in under):
                canvas[row] = text[:start] + label + text[start + len(label) :]
                break


def _run_axis(cells: dict[int, Column], width: int) -> tuple[str, str]:
    """The axis with its marks, and the run numbers below it."""
    room = max(len(str(column.number)) for column in cells.values()) + 4
    pitch = max(max(cells) / max(len(cells) - 1, 1), 1)
    # Counted from the newest run, so that it always has its number.
    axis, numbers = ticked({x: str(cells[x].number) for x in list(cells)[:: -math.ceil(room / pitch)]}, width)
    for x, column in cells.items():
        if column.has_cursor:
            axis[x] = _CURSOR_FOOT
        for status, value in column.marks:
            if value is None:
                axis[x] = UNMEASURED if status is Status.DISCARD else STATUS_MARKS[status][0]
    return "".join(axis), numbers


def _is_braille(character: str) -> bool:
    return "⠀" <= character <= "⣿"


@cache
def _tone(character: str) -> Tone:
    if _is_braille(character):
        return Tone.GOOD
    return _TONES.get(character, Tone.FAINT if character in "─┬" else Tone.MUTED)


def _toned(text: str) -> Line:
    return [("".join(characters), tone) for tone, characters in groupby(text, _tone)]
