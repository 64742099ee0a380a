"""The rows of the history: every run of every segment, and how each is laid out."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from rich.cells import cell_len

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import KEPT, Run
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.columns import FIXED, SAMPLE, Column, metric_names
from autoresearch_tui.ui.lines import DOT, WIDE, Line, cell, shortened, space, width_of
from autoresearch_tui.ui.marks import status_label
from autoresearch_tui.ui.search import Search
from autoresearch_tui.ui.theme import Tone

DESCRIPTION_ROOM, ASKED_DESCRIPTION, LEAST_DESCRIPTION = 50, 24, 12
"""What is left for the description by a column that nobody asked for, by one that was, and by a reason."""
SHORT_REASON = 24
COMPACT = 60
NOTABLE_PCT = 2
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
    return metric_names(segment, 8)


class HistoryRows:
    """Numbered from the oldest, so that new runs leave the numbers of the others as they are."""

    def __init__(self, session: Session, only: Sequence[int] | None = None) -> None:
        """`only` gives, from the bottom up, the places among all rows of those to show."""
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
        return self._places.index(place) if place in self._places else None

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
    widths: dict[str, int]
    """Of each column that shows before the description, by its key."""
    columns: Callable[[Segment], dict[str, Column]]
    headers: dict[str, str]
    search: Search
    crowded_out: int
    """How many chosen columns there is no room for."""

    @classmethod
    def fitting(
        cls,
        segment: Segment,
        width: int,
        in_sight: Sequence[HistoryRow] = (),
        search: Search | None = None,
        chosen: Mapping[str, bool] | None = None,
    ) -> "HistoryColumns":
        """Wide enough for the rows in sight. Where nothing is chosen, secondary metrics take what room is spare."""
        search, chosen, indices = search or Search(), chosen or {}, range(len(segment.runs))
        columns = cache(search.columns)
        rows = {*in_sight, *(HistoryRow(segment, index) for index in (*indices[:1], *indices[-SAMPLE:]))}
        own = columns(segment)
        headers = {key: column.header + search.arrow(key) for key, column in own.items()}

        def cells(key: str, least: int = 0) -> int:
            texts = (
                each.text(row.index) for row in rows if row.run and (each := columns(row.segment).get(key))
            )
            return max(least, *map(cell_len, (headers[key], *texts)))

        wanted = [key for key in (*search.asked_columns(own), *filter(chosen.get, own)) if key not in FIXED]
        # What was asked for takes the room of the status's word, and side effects that of the value too.
        is_tight = width < (WIDE if wanted or search.words else COMPACT)
        widths = {
            "run": cells("run", 3),
            "status": 1 if is_tight else 10,
            "delta": cells("delta", 8 - is_tight),
        }
        if not (is_tight and search.changes) or "value" in search.asked_columns(own):
            widths["value"] = cells("value", 8)
        room, crowded_out = width - sum(widths.values()) - 2 * len(widths) - 1, 0
        spare = [key for key, column in own.items() if column.metric and key not in chosen]
        reserved = DESCRIPTION_ROOM if search.changes else max(DESCRIPTION_ROOM, width // 2)
        for key in dict.fromkeys((*wanted, *spare)):
            left = room - 2 - (ASKED_DESCRIPTION if key in wanted else reserved)
            if len(headers[key]) <= left and (needed := cells(key)) <= left:
                widths[key], room = needed, room - needed - 2
            else:
                crowded_out += key in wanted
        widths = {key: widths[key] for key in own if key in widths}
        return cls(width, widths, columns, headers, search, crowded_out)

    def header(self) -> Line:
        line: Line = [space(1)]
        for key in (*self.widths, "description"):
            text, cells = self.headers[key], self.widths.get(key, len(self.headers[key]))
            text = cell(text * (cells > 1), cells, right=key != "status")
            line.append((text + "  ", Tone.ACCENT if key == self.search.sort else Tone.MUTED))
        crowded = f"no room for {counted(self.crowded_out, 'column')}" if self.crowded_out else ""
        return [*line, (crowded, Tone.WARNING)]

    def key_at(self, x: int) -> str:
        ends = accumulate(cells + 2 for cells in self.widths.values())
        return next((key for key, end in zip(self.widths, ends, strict=True) if x < end), "description")

    def line(self, row: HistoryRow, *, selected: bool, deltas: bool) -> Line:
        segment, run = row.segment, row.run
        line: Line = [("▌" if selected else " ", Tone.ACCENT)]
        if run is None:
            metric = one_line(segment.metric or "?", 60)
            about = f" earlier segment: {counted(len(segment.runs), 'run')} of {metric} "
            return [*line, ("─" * 4, Tone.FAINT), (about, Tone.MUTED), ("─" * 4, Tone.FAINT)]
        kept, columns = run.status in KEPT, self.columns(segment)
        tone = Tone.PLAIN if kept or selected else Tone.MUTED
        for key, cells in self.widths.items():
            column = columns.get(key)
            text, shade = column.text(row.index) if column else "–", Tone.MUTED
            if key == "status":
                # As a plain discard, a gain that was taken back would look like the referee's mistake.
                text, shade = UNDONE if run.outcome == Outcome.UNDONE else status_label(run.status)
                text = text[:cells].ljust(cells)
            elif key == "value":
                shade = Tone.STRONG if run is segment.best else tone
            elif key == "delta":
                delta = columns[key].figure(row.index) if deltas else None
                text, shade = text * (delta is not None), Tone.GOOD if kept and (delta or 0) > 0 else tone
            elif column and column.is_change:
                shade = _change_tone(column, row.index)
            line.append((" " * (cells - cell_len(text)) + text + "  ", shade))
        if run.flag:
            line.append(("⚑ review ", Tone.WARNING))
        return shortened([*line, *self._words(run, tone, self.width - width_of(line), selected)], self.width)

    def _words(self, run: Run, tone: Tone, room: int, selected: bool) -> Line:
        """The change, and beside it where the search found the run, or else why it was not kept."""
        change, words = one_line(run.description) or one_line(run.reason), self.search.words
        unseen = [word for word in words if word not in change[: max(room - 1, 0)].casefold()]
        if unseen:
            most = room * 2 // 3 if selected else room // 3
            aside = _excerpt(run, unseen[0], lead=most // 5)
        else:
            aside = "" if run.status in KEPT or words or self.search.changes else _why(run, change, room)
            most = room - LEAST_DESCRIPTION if run.outcome else max(room // 4, SHORT_REASON)
        if not aside:
            return _highlighted(change, tone, words)
        room = max(room - 3 - min(cell_len(aside), most), LEAST_DESCRIPTION)
        return [
            *shortened(_highlighted(change, tone, words), room),
            DOT,
            *_highlighted(aside, Tone.MUTED, words),
        ]


def _change_tone(column: Column, index: int) -> Tone:
    gain = (column.figure(index) or 0) * (column.direction.sign if column.direction else 0)
    return Tone.MUTED if abs(gain) < NOTABLE_PCT else Tone.GOOD if gain > 0 else Tone.WARNING


def _why(run: Run, change: str, room: int) -> str:
    """Why a run was not kept: the whole reason where both fit, or else the word for it."""
    reason = one_line(run.reason or run.error)
    reason = "" if reason == change else reason
    word = "" if run.outcome == Outcome.UNDONE else one_line(run.outcome, 30).replace("_", " ")
    fits = width_of([(change, Tone.PLAIN), DOT, (reason, Tone.PLAIN)]) <= room
    return reason if reason and (fits or not run.outcome) else word


def _excerpt(run: Run, word: str, lead: int) -> str:
    for text in (run.description, run.reason, run.flag, run.error, *run.written_notes.values()):
        if (at := (text := one_line(text, 5000)).casefold().find(word)) >= 0:
            start = text.find(" ", at - lead, at) + 1 or at if at > lead else 0
            return "…" * bool(start) + text[start : start + 300]
    return ""


def _highlighted(text: str, tone: Tone, words: Sequence[str]) -> Line:
    parts = re.split(f"({'|'.join(map(re.escape, words))})", text, flags=re.IGNORECASE) if words else [text]
    return [(part, Tone.ACCENT if at % 2 else tone) for at, part in enumerate(parts)]
