"""How the experiments under way are told: their steps, their evidence, a wait or a question."""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence

from autoresearch_tui.journal.live import LiveState, Worker
from autoresearch_tui.metric import format_pct
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import (
    DOT,
    Line,
    Span,
    bar,
    cell,
    fit,
    hint,
    joined,
    leading,
    space,
    spread,
    width_of,
)
from autoresearch_tui.ui.marks import gain_label
from autoresearch_tui.ui.theme import Tone

STEPS = ("propose", "check", "measure")
_STEP_OF_PHASE: dict[str, int] = {
    Phase.PROPOSING: 0,
    Phase.WAITING: 0,
    Phase.QUEUED: 1,
    Phase.CHECKING: 1,
    Phase.MEASURING: 2,
}
EVIDENCE_BAR = 12
MARKS: dict[str, Span] = {
    Phase.ASKING: ("?", Tone.WARNING),
    Phase.EXAMINING: ("▶", Tone.GOOD),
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


def _shows_workers(live: LiveState) -> bool:
    """Before and after the experiments, the workers have nothing to show."""
    return bool(live.workers) and (live.in_experiment or any(worker.run for worker in live.workers))


def steps(live: LiveState) -> Line:
    """The steps that are done, the one under way, and those to come."""
    if _shows_workers(live):
        return [(counted(len(live.workers), "worker"), Tone.PLAIN)]
    name: Span = (one_line(live.phase, 20), Tone.ACCENT)
    if not live.in_experiment:
        return [name]
    at = _STEP_OF_PHASE.get(live.phase, len(STEPS))
    done: list[Line] = [[("✓ ", Tone.GOOD), (step, Tone.MUTED)] for step in STEPS[:at]]
    to_come: list[Line] = [[(step, Tone.MUTED)] for step in STEPS[at + (live.phase != Phase.QUEUED) :]]
    path = joined([*done, [("▶ ", Tone.ACCENT), name], *to_come], (" › ", Tone.FAINT))
    return [(f"run {live.run}", Tone.STRONG), DOT, *path]


def status(live: LiveState, now: float, width: int, height: int) -> list[Line]:
    """What needs the user comes first, since the lines beyond `height` are not seen."""
    detail = one_line(live.detail, 200)
    if live.phase == Phase.PAUSED:
        return [[("Paused, and the clock stands still.  ", Tone.WARNING), *hint("p", "resume")]]
    head: list[Line] = []
    if live.phase == Phase.ASKING:
        question: Line = [(f"Keep run {live.run}? ", Tone.WARNING), (detail, Tone.PLAIN)]
        head = [spread(question, hint("v", "review"), width)]
    elif live.waiting_until is not None:
        why = "Resting" if live.phase == Phase.RESTING else "Rate limited"
        countdown = f"{why}: trying again in {phrases.countdown(live.waiting_until - now)}"
        head = [joined([[(countdown, Tone.WARNING)], [(detail, Tone.MUTED)] if detail else []])]
    elif (
        detail and not _shows_workers(live) and live.phase != Phase.PROPOSING
    ):  # Then it is the output's last line.
        head = [[(detail, Tone.STRONG)]]
    if not _shows_workers(live):
        course: Line = [("Course: ", Tone.MUTED), (one_line(live.course, 120), Tone.PLAIN)]
        return head + evidence(live, width) + [course] * bool(live.course)
    # The evidence has its line whether or not there is any, so that the workers hold still.
    name: Line = [(f"run {live.run} ", Tone.STRONG)]
    judged = [[*name, *line] for line in evidence(live, width - width_of(name))]
    workers = worker_lines(live.workers, width, height - 1)
    return [*workers, *(head or judged or [[]])]


def evidence(live: LiveState, width: int) -> list[Line]:
    if not live.pairs:
        return []
    # Calibration compares the code with itself, so what looks like a gain there is noise.
    judging = live.phase != Phase.CALIBRATING
    # A question comes with the final estimate.
    running = judging and live.phase != Phase.ASKING and live.gain_pct is not None
    so_far: Line = [gain_label(live.gain_pct), DOT] if running else []
    line: Line = [
        ("evidence " if live.in_experiment else "", Tone.MUTED),
        *bar(live.evidence, EVIDENCE_BAR, Tone.ACCENT),
        space(1),
        *so_far,
        (counted(live.pairs, "pair"), Tone.PLAIN),
        space(1),
    ]
    room = width - width_of(line)
    latest: Line = []
    for gain in reversed(_pair_gains(live)):
        tone = Tone.MUTED if not judging or gain == 0 else Tone.GOOD if gain > 0 else Tone.WARNING
        text = f" {format_pct(gain)}"
        if (room := room - len(text)) < 2:
            latest.append((" …", Tone.MUTED))
            break
        latest.append((text, tone))
    return [line + latest[::-1]]


def _pair_gains(live: LiveState) -> list[float]:
    gains = []
    for word in live.pair_gains_pct.split()[-50:]:
        with contextlib.suppress(ValueError):
            gains.append(float(word))
    return [gain for gain in gains if math.isfinite(gain)]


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
