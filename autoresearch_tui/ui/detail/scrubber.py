"""All runs on one line, with a cursor that a click or a drag moves."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from textual import events

from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import Line, Span, space
from autoresearch_tui.ui.marks import STATUS_MARKS
from autoresearch_tui.ui.theme import Tone

WIDEST_PITCH = 4


class Scrubber(LineView, can_focus=False):
    def __init__(self, runs: Sequence[Run], position: int, moved: Callable[[], object]) -> None:
        super().__init__()
        self._runs, self.position, self._moved = runs, position, moved
        self._marks: list[Span] = []
        self._marked: object = None
        self._pitch = 1

    def go_to(self, position: int) -> None:
        if self._runs:
            self.position = max(0, min(position, len(self._runs) - 1))
            self.redraw()
            self._moved()

    def go_to_keep(self, step: int) -> None:
        """The next kept run in that direction, if there is one."""
        beyond = range(self.position + step, len(self._runs) if step > 0 else -1, step)
        self.go_to(next((place for place in beyond if self._runs[place].status in KEPT), self.position))

    def draw(self, width: int, height: int) -> list[Line]:
        count = len(self._runs)
        if not count:
            return []
        total = f"{count:,}"
        place = f"{self.position + 1:>{len(total)},} of {total}"
        room = max(width - len(place) - 4, 1)
        slots = min(count, room)
        if self._marked != (marked := (count, slots, self._runs[-1].status)):
            edges = (-(-slot * count // slots) for slot in range(slots + 1))
            self._marks = [_mark(self._runs[start:end]) for start, end in pairwise(edges)]
            self._marked = marked
        self._pitch = min(room // slots, WIDEST_PITCH)
        cursor = self.position * slots // count
        track: Line = [space(1)]
        for slot, (mark, tone) in enumerate(self._marks):
            link = "─" if slot < slots - 1 else " "
            track.append((mark, tone))
            track += [(link, Tone.FAINT)] * (self._pitch - 1)
        track.append(space(1))
        at = 1 + cursor * self._pitch
        track[at - 1 : at + 2] = [
            ("[", Tone.KEY),
            STATUS_MARKS[self._runs[self.position].status],
            ("]", Tone.KEY),
        ]
        return [[*track, space(width - len(track) - len(place)), (place, Tone.MUTED)]]

    def line_under(self, event: events.Click) -> tuple[Line, int]:
        return [], 0  # The cursor's brackets are no hints.

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        slot = round((event.x - self.gutter.left - 1) / self._pitch)
        if self._marks and slot <= len(self._marks):
            self.go_to(-(-max(slot, 0) * len(self._runs) // len(self._marks)))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)


def _mark(runs: Sequence[Run]) -> Span:
    """Where runs share a cell, a keep among them shows."""
    return STATUS_MARKS[Status.KEEP if any(run.status is Status.KEEP for run in runs) else runs[0].status]
