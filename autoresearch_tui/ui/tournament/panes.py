"""What a tournament's panes share, and the two that sum it up."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content

from autoresearch_tui.metric import format_duration, format_money
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.line_view import LineView
from autoresearch_tui.ui.lines import Line, Span, cell, field, hanging, space, wrap
from autoresearch_tui.ui.row_table import RowTable
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.autoreason.records import FINAL, Pass, Tournament, pass_folder, read_text
from autoresearch_tui.workflows.autoreason.scoring import STREAK_TO_STOP, VERSIONS, streak

_STOPS: dict[str, Span] = {
    "converged": ("✓ converged", Tone.GOOD),
    "max_passes": ("■ pass limit", Tone.WARNING),
    "cost_budget": ("■ cost limit", Tone.WARNING),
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


def _streak_marks(streak: int) -> Line:
    return [("●" * streak, Tone.GOOD), ("○" * (STREAK_TO_STOP - streak), Tone.MUTED)]


class TournamentPane(LineView):
    DEFAULT_CLASSES = "box pane"
    KEY: ClassVar[str]
    TITLE: ClassVar[str]

    def __init__(self, view: TournamentView) -> None:
        super().__init__()
        self.view = view

    def heading(self) -> str:
        return self.TITLE

    def show(self, view: TournamentView) -> None:
        self.view = view
        self.border_title = Content.assemble((self.KEY, "bold $primary"), " ", self.heading())
        self.redraw()


class Passes(RowTable):
    """In one column, since the result and a pass under way are sentences across the whole row."""

    DEFAULT_CLASSES = "box pane"
    KEY, TITLE = "1", "Passes"
    BINDINGS: ClassVar = [Binding("k", "cursor_up"), Binding("j", "cursor_down")]

    def __init__(self, view: TournamentView) -> None:
        super().__init__(cell_padding=0)
        self.view = view
        self.border_title = Content.assemble((self.KEY, "bold $primary"), " ", self.TITLE)

    def show(self, view: TournamentView) -> None:
        self.view = view
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        header = f" pass{'A':>4}{'B':>4}{'AB':>4}  {'winner':<10}streak{'words':>7}{'cost':>8}"
        lines = [*map(self._row, self.view.record.passes)]
        lines += [self._result()] if self.view.record.winners else []
        column: tuple[Line, int] = [(header, Tone.MUTED)], max(self.size.width, len(header))
        self.fill([column], [[line] for line in lines], self.view.row)

    def _row(self, played: Pass) -> Line:
        record = self.view.record
        line: Line = [(f"{played.number:>5}", Tone.MUTED)]
        if not played.winner:
            votes = f" · {len(played.ballots)} of {record.judges} ballots" if played.ballots else ""
            return [*line, space(3), self.view.state(), (votes, Tone.MUTED)]
        for version in VERSIONS:
            tone = Tone.HEADLINE if version == played.winner else Tone.MUTED
            line.append((f"{played.scores.get(version, 0):>4}", tone))
        stays = played.winner == "A"
        verdict = "A stays" if stays else f"{played.winner} wins"
        return [
            *line,
            ("  " + cell(verdict + "*" * bool(played.ruling), 10), Tone.PLAIN if stays else Tone.GOOD),
            *_streak_marks(streak(record.winners[: played.number])),
            (f"{played.words.get(played.winner, 0):>11,}{format_money(played.cost_usd):>8}", Tone.MUTED),
        ]

    def _result(self) -> Line:
        record, vote = self.view.record, self.view.record.comparison
        line: Line = [space(1), ("result", Tone.STRONG), space(2)]
        if vote and vote.winner:
            prefer = vote.votes.get("result", 0)
            tone = Tone.GOOD if vote.winner == "result" else Tone.WARNING
            return [*line, (f"preferred by {prefer} of {counted(len(vote.rankings), 'final judge')}", tone)]
        changes = sum(winner != "A" for winner in record.winners)
        return [
            *line,
            (f"{counted(changes, 'change')} of incumbent" if changes else "the original", Tone.MUTED),
        ]


class TournamentFacts(TournamentPane):
    KEY, TITLE = "2", "Tournament"

    def draw(self, width: int, height: int) -> list[Line]:
        record, terms = self.view.record, self.view.record.terms
        wins = streak(record.winners)
        tokens = (record.input_tokens or 0) + (record.output_tokens or 0)
        spent = [counted(record.calls, "call"), counted(tokens, "token") if tokens else ""]
        spent.append("" if record.cost_usd is None else format_money(record.cost_usd))
        limits = [(terms.max_words, "word"), (terms.max_chars, "character")]
        facts = [
            ("Spent", " · ".join(filter(None, spent))),
            ("Writers", record.writer),
            ("Judges", f"{record.judges} × {record.judge}"),
            ("Mode", terms.mode),
            ("Task", terms.task),
            ("Kind", terms.kind),
            ("Boundaries", terms.boundaries),
            ("Shape", terms.shape),
            ("Limit", ", ".join(counted(most, unit) for most, unit in limits if most)),
            *(("" if at else "Criteria", f"• {text}") for at, text in enumerate(terms.criteria)),
            ("Result", str(Path(*self.view.folder.parts[-3:], FINAL)) if record.stop else ""),
        ]
        lines = [
            *self._stop_and_warnings(width),
            field("Passes", (f"{len(record.winners)} of at most {record.max_passes}", Tone.PLAIN)),
            field("Streak", *_streak_marks(wins), (f" {wins} of {STREAK_TO_STOP} wins for A", Tone.PLAIN)),
        ]
        for label, text in facts:
            if text:
                lines += hanging(field(label), one_line(text, 2000), width)
        return lines

    def _stop_and_warnings(self, width: int) -> list[Line]:
        stop = self.view.record.stop
        lines = wrap(stop.message, width, self.view.state()[1]) + wrap(stop.cure, width) if stop else []
        for warning in self.view.record.warnings:
            lines += hanging([("! ", Tone.WARNING)], warning, width, Tone.WARNING)
        return [*lines, []] if lines else []
