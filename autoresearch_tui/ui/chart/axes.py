"""What all charts share: the ticks along the bottom, the labels at the side, and a stepped line."""

from collections.abc import Iterable, Mapping, Sequence

from autoresearch_tui.ui.chart.canvas import Point
from autoresearch_tui.ui.lines import Line, cell, space
from autoresearch_tui.ui.theme import Tone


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
