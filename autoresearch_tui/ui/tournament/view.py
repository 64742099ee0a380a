"""What the panes are given, and the phrases that several of them use."""

import time
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.metric import format_duration
from autoresearch_tui.ui.lines import Line, Span
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.autoreason.records import Pass, Tournament, pass_folder, read_text
from autoresearch_tui.workflows.autoreason.scoring import STREAK_TO_STOP

_STOPS: dict[str, Span] = {
    "converged": ("✓ converged", Tone.GOOD),
    "max_passes": ("■ pass limit", Tone.WARNING),
    "interrupted": ("■ interrupted", Tone.WARNING),
    "no_quorum": ("× no verdict", Tone.BAD),
    "failed": ("× halted", Tone.BAD),
}


@dataclass(frozen=True)
class TournamentView:
    folder: Path
    record: Tournament
    running: bool
    paused: bool
    row: int
    """The chosen pass, from 0. One beyond the last is the result against the original."""

    @property
    def row_count(self) -> int:
        return len(self.record.passes) + bool(self.record.winners)

    @property
    def chosen(self) -> Pass | None:
        return self.record.passes[self.row] if self.row < len(self.record.passes) else None

    def text(self, name: str, number: int | None = None) -> str:
        """One of the chosen pass's files, or of another pass's."""
        return read_text(pass_folder(self.folder, number or self.row + 1) / f"{name}.md")

    def state(self) -> Span:
        live = self.record.live
        if not (self.running and live):
            return _STOPS[self.record.stop.reason if self.record.stop else "interrupted"]
        if self.paused:
            return "‖ paused" if live.phase == "paused" else "‖ pausing", Tone.WARNING
        if live.waiting_until:
            return f"‖ rate limit, {format_duration(max(live.waiting_until - time.time(), 0))}", Tone.WARNING
        return f"● {live.phase}", Tone.GOOD


def streak_marks(streak: int) -> Line:
    return [("●" * streak, Tone.GOOD), ("○" * (STREAK_TO_STOP - streak), Tone.MUTED)]
