"""Puts the chart together: marks, the line of the best so far, axes and labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product
from types import ModuleType

from rich.cells import cell_len

from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.metric import format_value
from autoresearch_tui.ui.chart.canvas import Point, draw_canvas, framed, margins, staircase, ticked
from autoresearch_tui.ui.chart.scale import FEWEST_TO_JUDGE, REACH, LogScale, Scale, span_without_outliers
from autoresearch_tui.ui.chart.series import Column, Series, columns, placed
from autoresearch_tui.ui.lines import Line, cell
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
_LONGEST_NAME = 44
_STAND_INS = 0xE000
_LARGEST_COUNT = 100
"""Whole numbers up to this are taken for a count."""


@dataclass(frozen=True)
class Plot:
    lines: list[Line]
    runs_at: dict[int, int]
    """The index of the run that each column stands for, by its cell from the left."""
    marks: set[str]
    has_early_outlier: bool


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
    trimmed: bool = False,
    names: Sequence[tuple[int, str, str]] = (),
) -> Plot:
    """The runs at the window's indices. Those without a value sit on the axis.

    `names` has the index, a short label and more words for each run to name where there is room.
    """
    rows = height - 2
    shown = columns(series, window, width - _LABEL_ROOM, cursor)
    baseline = next(
        (value and series.unit.scaled(value) for value in series.values(0, 1) if window.start == 0), None
    )
    early = _early_outliers(shown)
    fitted, baseline = (shown[early:], None) if trimmed and early else (shown, baseline)
    scale = _scale(fitted, rows, best_line=best_line, logarithmic=logarithmic, baseline=baseline)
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
    marks = set("".join([*canvas, axis]))
    canvas = _with_cursor(canvas, cells)
    written: dict[str, str] = {}
    for index, label, words in names if scale else ():
        x = max((x for x, column in cells.items() if column.start <= index), default=0)
        if scale and index in window and (value := series.values(index, index + 1)[0]) is not None:
            y = rows - 1 - round(scale.height(series.unit.scaled(value)))
            _name_run(canvas, x, y, label, words, written)
    toned = [[(written.get(text[0], text), tone) for text, tone in _toned(row)] for row in canvas]
    lines = framed(toned, labels, margin, _toned(axis), numbers)
    return Plot(lines, {margin + 3 + x: column.index for x, column in cells.items()}, marks, early > 0)


def _early_outliers(shown: list[Column]) -> int:
    """How many columns come before the line has made early steps that dwarf all the rest of it."""
    levels = [(at, column.best) for at, column in enumerate(shown) if column.best]
    for place in range(1, len(levels) // 3 + 1):
        rest = [level for _, level in levels[place:]]
        if len(rest) >= FEWEST_TO_JUDGE and abs(levels[0][1] - rest[0]) > REACH * (max(rest) - min(rest)):
            return levels[place][0]
    return 0


def _name_run(canvas: list[str], x: int, y: int, label: str, words: str, written: dict[str, str]) -> None:
    """Takes the nearest blank place. It holds a stand-in, so that no text passes for a mark."""
    longest = min(cell_len(f"{label} {words}"), _LONGEST_NAME)
    sizes = (longest, *range(longest - 6, cell_len(label) + 8, -6), cell_len(label))
    for steps, size in product(((0, -1, 1), (-2, 2)), sizes):
        for step in steps:
            text = label if size == cell_len(label) else cell(f"{label} {words}", size)
            for start in (x + 1, x - size - 2) if step == 0 else (x - 1, x + 1, x - size, x - size - 2):
                row, end = y + step, start + size + 2
                if start >= 0 and 0 <= row < len(canvas) and canvas[row][start:end] == " " * (size + 2):
                    written[stand_in := chr(_STAND_INS + len(written))] = text
                    canvas[row] = f"{canvas[row][:start]} {stand_in * size} {canvas[row][end:]}"
                    return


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
    if ord(character) >= _STAND_INS:
        return Tone.PLAIN
    return _TONES.get(character, Tone.FAINT if character in "─┬" else Tone.MUTED)


def _toned(text: str) -> Line:
    return [("".join(characters), tone) for tone, characters in groupby(text, _tone)]
