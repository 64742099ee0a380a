"""What each of several parallel workers is doing, in as much detail as there is room for."""

import math
from collections import Counter
from collections.abc import Sequence

from autoresearch_tui.journal.live import Lane
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import Line, Span, cell, fit, joined, leading, space
from autoresearch_tui.ui.theme import Tone

MARKS: dict[str, Span] = {
    "asking": ("?", Tone.WARNING),
    "holdout": ("▶", Tone.GOOD),
    "measuring": ("▶", Tone.GOOD),
    "checking": ("»", Tone.ACCENT),
    "queued": ("≡", Tone.MUTED),
    "proposing": ("›", Tone.ACCENT),
    "waiting": ("‖", Tone.WARNING),
}
_OTHER: Span = ("·", Tone.MUTED)
_PHASE_WIDTH = 10
_DETAIL_WIDTH = 22
"""A column with less room for the lane's words leaves them out."""


def lane_lines(lanes: Sequence[Lane], width: int, height: int) -> list[Line]:
    """Each lane keeps its place, so that the eye can follow it."""
    digits = max(len(str(lane.run)) for lane in lanes)
    columns = math.ceil(len(lanes) / max(height, 1))
    room, needed = (width + 2) // columns - 2, len("▶ ") + digits + _PHASE_WIDTH
    if room < needed:
        return _in_brief(lanes, width, height, digits)
    worded = room >= needed + _DETAIL_WIDTH
    cells = [fit(_lane(lane, digits, worded=worded), room) for lane in lanes]
    return [joined(cells[start : start + columns], space(2)) for start in range(0, len(cells), columns)]


def _lane(lane: Lane, digits: int, *, worded: bool) -> Line:
    mark, tone = MARKS.get(lane.phase, _OTHER)
    name = f"run {lane.run}" if worded else str(lane.run)
    run = cell(name if lane.run else "", digits + (5 if worded else 1))
    phase = one_line(lane.phase, _PHASE_WIDTH - 1)
    line: Line = [
        (f"{mark} ", tone),
        (run, Tone.STRONG),
        (cell(phase, _PHASE_WIDTH + 1) if worded else phase, tone),
    ]
    return [*line, (one_line(lane.detail, 200), Tone.PLAIN)] if worded else line


def _in_brief(lanes: Sequence[Lane], width: int, height: int, digits: int) -> list[Line]:
    """How many are at each step, which is also the key to the marks; then a mark for each lane."""
    counts = Counter(lane.phase for lane in lanes)
    totals: list[Line] = [
        [MARKS.get(phase, _OTHER), (f" {counts[phase]}", Tone.PLAIN), (f" {one_line(phase, 12)}", Tone.MUTED)]
        for phase in dict.fromkeys([*MARKS, *counts])
        if counts[phase]
    ]
    marks = [MARKS.get(lane.phase, _OTHER) for lane in lanes]
    rows, most = max(height - 1, 1), max((width + 2) // (digits + 4), 1)
    if len(lanes) <= rows * most:
        columns = math.ceil(len(lanes) / math.ceil(len(lanes) / most))
        cells: list[Line] = [
            [mark, (f" {lane.run or '':<{digits}}", Tone.PLAIN)]
            for mark, lane in zip(marks, lanes, strict=True)
        ]
        grid = [joined(cells[start : start + columns], space(2)) for start in range(0, len(cells), columns)]
    else:
        grid = [joined(([mark] for mark in marks), space(1 if 2 * len(marks) <= width else 0))]
    return [leading(totals, width, space(3)), *grid][:height]
