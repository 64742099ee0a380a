"""The rows of the history: every run of every segment, and how each is laid out."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from autoresearch_tui.analysis.gain import value_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import KEPT, Run
from autoresearch_tui.metric import format_pct, format_value
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.lines import DOT, Line, cell, shortened, space, width_of
from autoresearch_tui.ui.marks import status_label
from autoresearch_tui.ui.theme import Tone

SAMPLE = 30
"""How many of the newest runs decide the widths of the columns."""
DESCRIPTION_ROOM = 50
LEAST_DESCRIPTION = 12
SECONDARY_WIDTHS = 9, 18
UNDONE = "↺ undone", Tone.MUTED


@dataclass(frozen=True)
class HistoryRow:
    segment: Segment
    index: int

    @property
    def run(self) -> Run | None:
        """None for the divider that follows an earlier segment."""
        return self.segment.runs[self.index] if self.index < len(self.segment.runs) else None


def secondary_metrics(segment: Segment) -> list[str]:
    """Those that its newest runs report."""
    recent = reversed(segment.runs[-SAMPLE:])
    names = dict.fromkeys(name for run in recent for name in islice(run.metrics or (), 8))
    return [name for name in names if name != segment.metric]


class HistoryRows:
    """Numbered from the oldest, so that new runs leave the numbers of the others as they are."""

    def __init__(self, session: Session, only: Sequence[int] | None = None) -> None:
        """`only` gives, in order, the places among all rows of those to show."""
        self.session = session
        self._segments = list(session.segments)
        self._starts = list(accumulate((len(each.runs) + 1 for each in self._segments), initial=0))
        self._places = range(max(self._starts[-1] - 1, 0)) if only is None else only

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, position: int) -> HistoryRow:
        place = self._places[position]
        segment = bisect_right(self._starts, place) - 1
        return HistoryRow(self._segments[segment], place - self._starts[segment])

    def position_of(self, row: HistoryRow) -> int | None:
        if row.segment not in self._segments:
            return None
        return self._position_of_place(self._starts[self._segments.index(row.segment)] + row.index)

    def _position_of_place(self, place: int) -> int | None:
        position = bisect_left(self._places, place)
        return position if position < len(self) and self._places[position] == place else None

    def carried_over(self, position: int, earlier: "HistoryRows") -> int | None:
        """Where a row of `earlier` is now, even if the log has been read afresh since."""
        if self.session is earlier.session:
            return self._position_of_place(earlier._places[position])
        wanted = earlier[position].run or earlier[position - 1].run
        for segment, start in zip(self._segments[::-1], self._starts[-2::-1], strict=True):
            for index in range(len(segment.runs) - 1, -1, -1):
                run = segment.runs[index]
                if wanted and run.number == wanted.number and run.description == wanted.description:
                    return self._position_of_place(start + index)
        return None


@dataclass(frozen=True)
class HistoryColumns:
    width: int
    number_width: int
    value_width: int
    secondary: dict[str, int]
    """The width of each secondary metric that there is room for."""
    as_measured: bool

    @classmethod
    def fitting(cls, segment: Segment, width: int, *, as_measured: bool = False) -> "HistoryColumns":
        recent = segment.runs[-SAMPLE:]
        number_width = max([3, *(len(str(run.number)) for run in recent)])
        indices = range(len(segment.runs))
        values = (_value(segment, index, as_measured) for index in (*indices[:1], *indices[-SAMPLE:]))
        value_width = max([8, *(width_of([(value, Tone.PLAIN)]) for value in values)])
        room, secondary = width - number_width - value_width - 27 - DESCRIPTION_ROOM, {}
        for name in secondary_metrics(segment):
            column = max(SECONDARY_WIDTHS[0], min(len(name), SECONDARY_WIDTHS[1]))
            if column + 2 <= room:
                secondary[name] = column
                room -= column + 2
        return cls(width, number_width, value_width, secondary, as_measured)

    @property
    def compact(self) -> bool:
        return self.width < 60

    def header(self) -> Line:
        names = "".join(
            cell(one_line(name), width, right=True) + "  " for name, width in self.secondary.items()
        )
        status = " " if self.compact else cell("status", 10)
        run, value = (
            "run".rjust(self.number_width),
            ("measured" if self.as_measured else "value").rjust(self.value_width),
        )
        return [(f" {run}  {status}  {value}  {'delta':>8}  {names}description", Tone.MUTED)]

    def line(self, row: HistoryRow, *, selected: bool, deltas: bool) -> Line:
        segment, run = row.segment, row.run
        pointer = ("▌" if selected else " ", Tone.ACCENT)
        if run is None:
            metric = one_line(segment.metric or "?", 60)
            about = f" earlier segment: {counted(len(segment.runs), 'run')} of {metric} "
            return [pointer, ("─" * 4, Tone.FAINT), (about, Tone.MUTED), ("─" * 4, Tone.FAINT)]
        kept = run.status in KEPT
        tone = Tone.PLAIN if kept or selected else Tone.MUTED
        # As a plain discard, a gain that was taken back would look like the referee's mistake.
        status, status_tone = UNDONE if run.outcome == Outcome.UNDONE else status_label(run.status)
        delta = gain_of_run(segment, row.index) if deltas else None
        metrics = run.metrics or {}
        secondary = (_right(format_value(metrics.get(name)), width) for name, width in self.secondary.items())
        line: Line = [
            pointer,
            (str(run.number).rjust(self.number_width) + "  ", Tone.MUTED),
            (status[0] if self.compact else cell(status, 10), status_tone),
            space(2),
            (
                _right(_value(segment, row.index, self.as_measured), self.value_width),
                Tone.STRONG if run is segment.best else tone,
            ),
            (
                f"  {'' if delta is None else format_pct(delta):>8}  ",
                Tone.GOOD if kept and (delta or 0) > 0 else tone,
            ),
            ("".join(value + "  " for value in secondary), Tone.MUTED),
        ]
        if run.flag:
            line.append(("⚑ review ", Tone.WARNING))
        change = one_line(run.description) or one_line(run.reason)
        why = "" if kept else _why(run, change, self.width - width_of(line))
        if not why:
            return shortened([*line, (change, tone)], self.width)
        room = max(self.width - width_of([*line, DOT, (why, tone)]), LEAST_DESCRIPTION)
        return shortened([*line, *shortened([(change, tone)], room), DOT, (why, Tone.MUTED)], self.width)


def _why(run: Run, change: str, room: int) -> str:
    """Why a run was not kept: the whole reason where both fit, or else the word for it."""
    reason = one_line(run.reason or run.error)
    reason = "" if reason == change else reason
    word = "" if run.outcome == Outcome.UNDONE else one_line(run.outcome, 30).replace("_", " ")
    fits = width_of([(change, Tone.PLAIN), DOT, (reason, Tone.PLAIN)]) <= room
    return reason if reason and (fits or not run.outcome) else word


def _value(segment: Segment, index: int, as_measured: bool) -> str:
    return segment.format(segment.runs[index].value) if as_measured else value_text(segment, index)


def _right(text: str, width: int) -> str:
    """A number is never cut: a rare long one pushes its row along instead."""
    return " " * (width - width_of([(text, Tone.PLAIN)])) + text
