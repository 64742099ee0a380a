"""Puts the chart together: marks, the line of the best so far, axes and labels."""

from itertools import groupby
from types import ModuleType

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Run
from autoresearch_tui.metric import format_value
from autoresearch_tui.ui.chart.canvas import Point, draw_canvas
from autoresearch_tui.ui.chart.points import Column, columns
from autoresearch_tui.ui.chart.scale import Scale
from autoresearch_tui.ui.lines import Line, space
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.theme import Tone

MIN_WIDTH, MIN_HEIGHT = 30, 5
ABOVE, BELOW = "▲", "▼"
_BLOCKS = "▁▂▃▄▅▆▇█"
_TONES = dict(STATUS_MARKS.values()) | {ABOVE: Tone.WARNING, BELOW: Tone.WARNING}
_LABEL_ROOM = 12


def plot(
    plotext: ModuleType, segment: Segment, count: int, width: int, height: int, *, best_line: bool = True
) -> list[Line]:
    """The last `count` runs. Runs without a value sit on the axis."""
    rows = height - 2
    shown = columns(segment, count, width - _LABEL_ROOM)
    scale = _scale(shown, best_line)
    ticks = scale.ticks(max(2, rows // 2)) if scale else []
    labels = {round(scale.share(value) * (rows - 1)): label for value, label in ticks if scale}
    margin = min(max(map(len, labels.values()), default=0), width // 2)
    canvas_width = width - margin - 4
    # The labels depend on the columns and the columns on the labels' width, so stretch the first guess.
    stretch = (canvas_width - 1) / (width - _LABEL_ROOM - 1)
    shown = [Column(round(each.x * stretch), each.number, each.runs, each.best) for each in shown]

    canvas = [" " * canvas_width] * rows
    if scale:
        line = _steps(shown, scale, rows) if best_line else []
        canvas = draw_canvas(plotext, canvas_width, rows, line, _marks(shown, scale, rows))
        _name_outliers(canvas, shown, scale)
    lines: list[Line] = []
    for row, text in zip(range(rows - 1, -1, -1), canvas, strict=True):
        axis = " ┤ " if row in labels else " │ "
        lines.append([(labels.get(row, "").rjust(margin), Tone.MUTED), (axis, Tone.FAINT), *_toned(text)])
    axis, numbers = _run_axis(shown, canvas_width)
    return [*lines, [space(margin), *_toned(f" ╰─{axis}─")], [space(margin + 3), (numbers, Tone.MUTED)]]


def sparkline(segment: Segment, count: int, width: int) -> list[Line]:
    """Values as blocks over their marks, where there is no room for a chart or no plotext."""
    shown = columns(segment, count, width)
    scale = _scale(shown, best_line=False)
    runs = [column.runs[-1] for column in shown if column.runs]
    blocks = "".join(
        _BLOCKS[round(scale.share(run.value) * 7)] if scale and run.value is not None else " " for run in runs
    )
    return [[(blocks, Tone.ACCENT)], [STATUS_MARKS[run.status] for run in runs]]


def _measured(shown: list[Column]) -> list[tuple[int, Run, float]]:
    return [(each.x, run, run.value) for each in shown for run in each.runs if run.value is not None]


def _scale(shown: list[Column], best_line: bool) -> Scale | None:
    measured = _measured(shown)
    kept = {value for _, run, value in measured if run.status in KEPT}
    if best_line:
        kept |= {column.best for column in shown if column.best is not None}
    others = [value for _, run, value in measured if run.status not in KEPT]
    return Scale.fitting(list(kept), others) if kept or others else None


def _marks(shown: list[Column], scale: Scale, rows: int) -> dict[Point, str]:
    marks: dict[Point, str] = {}
    for x, run, value in _measured(shown):
        mark = ABOVE if value > scale.high else BELOW if value < scale.low else STATUS_MARKS[run.status][0]
        marks[x, round(scale.share(value) * (rows - 1))] = mark
    return marks


def _steps(shown: list[Column], scale: Scale, rows: int) -> list[Point]:
    points: list[Point] = []
    for column in shown:
        if column.best is not None:
            if points:
                points.append((column.x, points[-1][1]))
            points.append((column.x, scale.share(column.best) * (rows - 1)))
    return points


def _name_outliers(canvas: list[str], shown: list[Column], scale: Scale) -> None:
    """Writes the value beside each mark that is off the scale, where that hides no other mark."""
    for x, _, value in _measured(shown):
        if scale.low <= value <= scale.high:
            continue
        row = 0 if value > scale.high else -1
        text, label = canvas[row], f" {format_value(value, digits=3)} "
        for start in (x + 1, x - len(label)):
            under = text[max(start, 0) : start + len(label)]
            if start >= 0 and len(under) == len(label) and all(c == " " or _is_braille(c) for c in under):
                canvas[row] = text[:start] + label + text[start + len(label) :]
                break


def _run_axis(shown: list[Column], width: int) -> tuple[str, str]:
    """The axis with its marks, and the run numbers below it."""
    axis, numbers = ["─"] * width, ""
    room = max(len(str(column.number)) for column in shown) + 4
    pitch = max(shown[-1].x / max(len(shown) - 1, 1), 1)
    # Counted from the newest run, so that it always has its number.
    for column in shown[:: -int(-(-room // pitch))][::-1]:
        label = str(column.number)
        start = max(0, min(column.x - (len(label) - 1) // 2, width + 1 - len(label)))
        if start > len(numbers) or not numbers:
            numbers = numbers.ljust(start) + label
            axis[column.x] = "┬"
    for column in shown:
        for run in column.runs:
            if run.value is None:
                axis[column.x] = STATUS_MARKS[run.status][0]
    return "".join(axis), numbers


def _is_braille(character: str) -> bool:
    return "⠀" <= character <= "⣿"


def _tone(character: str) -> Tone:
    if _is_braille(character):
        return Tone.GOOD
    return _TONES.get(character, Tone.FAINT if character in "─┬╰" else Tone.MUTED)


def _toned(text: str) -> Line:
    return [("".join(characters), tone) for tone, characters in groupby(text, _tone)]
