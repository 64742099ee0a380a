"""What each of several parallel workers is doing, in as much detail as there is room for."""

import math
from collections import Counter
from collections.abc import Sequence

from autoresearch_tui.journal.live import Phase, Worker
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.lines import Line, Span, cell, fit, joined, leading, space
from autoresearch_tui.ui.theme import Tone

MARKS: dict[str, Span] = {
    Phase.ASKING: ("?", Tone.WARNING),
    Phase.HOLDOUT: ("▶", Tone.GOOD),
    Phase.MEASURING: ("▶", Tone.GOOD),
    Phase.CHECKING: ("»", Tone.ACCENT),
    Phase.QUEUED: ("≡", Tone.MUTED),
    Phase.PROPOSING: ("›", Tone.ACCENT),
    Phase.WAITING: ("‖", Tone.WARNING),
}
_OTHER: Span = ("·", Tone.MUTED)
_PHASE_WIDTH = 10
_DETAIL_WIDTH = 22
"""A column with less room for the worker's words leaves them out."""


def worker_lines(workers: Sequence[Worker], width: int, height: int) -> list[Line]:
    """Each worker keeps its place, so that the eye can follow it."""
    digits = max(len(str(worker.run)) for worker in workers)
    columns = math.ceil(len(workers) / max(height, 1))
    room, needed = (width + 2) // columns - 2, len("▶ ") + digits + _PHASE_WIDTH
    if room < needed:
        return _in_brief(workers, width, height, digits)
    worded = room >= needed + _DETAIL_WIDTH
    cells = [fit(_worker(worker, digits, worded=worded), room) for worker in workers]
    return [joined(cells[start : start + columns], space(2)) for start in range(0, len(cells), columns)]


def _worker(worker: Worker, digits: int, *, worded: bool) -> Line:
    mark, tone = MARKS.get(worker.phase, _OTHER)
    name = f"run {worker.run}" if worded else str(worker.run)
    run = cell(name if worker.run else "", digits + (5 if worded else 1))
    phase = one_line(worker.phase, _PHASE_WIDTH - 1)
    line: Line = [
        (f"{mark} ", tone),
        (run, Tone.STRONG),
        (cell(phase, _PHASE_WIDTH + 1) if worded else phase, tone),
    ]
    return [*line, (one_line(worker.detail, 200), Tone.PLAIN)] if worded else line


def _in_brief(workers: Sequence[Worker], width: int, height: int, digits: int) -> list[Line]:
    """How many are at each step, which is also the key to the marks; then a mark for each worker."""
    counts = Counter(worker.phase for worker in workers)
    totals: list[Line] = [
        [MARKS.get(phase, _OTHER), (f" {counts[phase]}", Tone.PLAIN), (f" {one_line(phase, 12)}", Tone.MUTED)]
        for phase in dict.fromkeys([*MARKS, *counts])
        if counts[phase]
    ]
    marks = [MARKS.get(worker.phase, _OTHER) for worker in workers]
    rows, most = max(height - 1, 1), max((width + 2) // (digits + 4), 1)
    if len(workers) <= rows * most:
        columns = math.ceil(len(workers) / math.ceil(len(workers) / most))
        cells: list[Line] = [
            [mark, (f" {worker.run or '':<{digits}}", Tone.PLAIN)]
            for mark, worker in zip(marks, workers, strict=True)
        ]
        grid = [joined(cells[start : start + columns], space(2)) for start in range(0, len(cells), columns)]
    else:
        grid = [joined(([mark] for mark in marks), space(1 if 2 * len(marks) <= width else 0))]
    return [leading(totals, width, space(3)), *grid][:height]
