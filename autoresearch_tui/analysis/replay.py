"""A log read once, and its session as it stood after any run."""

from bisect import bisect_right
from collections import deque
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, fields
from typing import TypeVar

from autoresearch_tui.analysis.ideas import IdeasFile
from autoresearch_tui.analysis.segment import Segment, Votes
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.tally import RunTally
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Config, Decision, Event, Run, SideEvent
from autoresearch_tui.journal.follower import FileChangedError, FileFollower
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.journal.reading import LogStream, read_side_events

CHECKPOINTS = 32
"""A step folds only the runs since the checkpoint before it."""
_Whole = TypeVar("_Whole", bound=Session | Segment)


class _Past(Session):
    def fork(self) -> "_Past":
        """A session that can go on by itself. The two share their runs and their record."""
        twins = {segment: _with_own_totals(segment) for segment in {*self.segments, self._newest}}
        twin = _with_own_totals(self)
        twin.segments = [twins[segment] for segment in self.segments]
        twin._newest, twin._by_number = twins[self._newest], None
        return twin


def _with_own_totals(original: _Whole) -> _Whole:
    twin = copy(original)
    for name, value in vars(original).items():
        if isinstance(value, RunTally):
            setattr(twin, name, value.copy())
        elif isinstance(value, list | deque | Votes):
            setattr(twin, name, copy(value))
    return twin


@dataclass(frozen=True)
class _Amendment:
    """A run as it was before and after a later step, such as an undo, changed its verdict."""

    position: int
    run: Run
    before: Run
    after: Run


class Replay:
    """Positions count the runs of all segments from 0. Only the session last asked for is valid."""

    def __init__(self, source: Source) -> None:
        """Reads the whole log. Raises UserError if it cannot be read at all."""
        self.source = source
        self.runs: list[Run] = []
        self._log = LogStream(source.log, once=True)
        self._events = self._read_log()
        self._ends = self._find_steps()
        self._stride = len(self.runs) // CHECKPOINTS + 1
        self._checkpoints: list[_Past] = []
        self._amendments: list[_Amendment] = []
        self._whole = self._fold_all()
        self._whole.ideas = IdeasFile(source).count()
        self._starts = [0]
        for segment in self._whole.segments:
            self._starts.append(self._starts[-1] + len(segment.runs))
        ours = self._whole.segment.config.ours
        self._side_events = _read_side_events(source) if ours else []
        self._running = ours and read_live(source.log.with_name(source.files.live.name)) is not None

    def last_of(self, segment: int | None) -> int:
        """The position of that segment's last run; None is the last segment. -1 for a log without runs."""
        return self._starts[-1 if segment is None else min(segment + 1, len(self._starts) - 1)] - 1

    def first_of_segment_at(self, position: int) -> int:
        return self._starts[max(bisect_right(self._starts, position) - 1, 0)]

    def at(self, position: int) -> Session:
        """With all that was logged before the next run."""
        is_last = position >= len(self.runs) - 1
        folded = len(self.runs) if is_last else position // self._stride * self._stride
        self._rewind_verdicts(folded)
        if is_last:
            session = self._whole.fork()
        else:
            session = self._checkpoints[position // self._stride].fork()
            session.fold(self._between(folded, position + 1))
            # One event a line, except that a flawed line which can still be used gives two.
            session.entries = min(self._ends[position + 1], self._whole.entries)
            session.ideas = self._whole.ideas
        self._tell_side_events(session, None if is_last else self.runs[position + 1])
        return session

    def _read_log(self) -> list[Event]:
        try:
            events = self._log.read()
            while not self._log.file.at_end:
                events += self._log.read()
        except FileChangedError as error:
            raise UserError(f"{self.source.log} was replaced while it was read.", "Try again.") from error
        return events

    def _find_steps(self) -> list[int]:
        """How many events the first 0, 1, 2 … runs take up. A header goes with the run after it."""
        ends: list[int] = []
        header = None
        for index, event in enumerate(self._events):
            if isinstance(event, Run):
                self.runs.append(event)
                ends.append(index if header is None else header)
                header = None
            elif isinstance(event, Config) and header is None:
                header = index
        return [0, *ends[1:], len(self._events)]

    def _between(self, start: int, end: int) -> list[Event]:
        return self._events[self._ends[start] : self._ends[end]]

    def _fold_all(self) -> _Past:
        session = _Past(self.source)
        session.dialect, session.log_exists = self._log.parser.dialect, self._log.file.exists
        late = self._late_decisions()
        steps = len(self._ends) - 1
        stops = sorted(
            {*range(0, steps, self._stride), *late, *(position + 1 for position in late)} - {steps}
        )
        for start, end in zip(stops, [*stops[1:], steps], strict=True):
            if start % self._stride == 0:
                self._checkpoints.append(session.fork())
            revised = [(run, copy(run)) for run in late.get(start, ())]
            session.fold(self._between(start, end))
            self._amendments += [_Amendment(start, run, before, copy(run)) for run, before in revised]
        session.entries, session.open_problems = self._log.parser.entries, self._log.open_problems
        return session

    def _late_decisions(self) -> dict[int, list[Run]]:
        """For each step, the earlier runs that it decides on."""
        late: dict[int, list[Run]] = {}
        by_number: dict[int, Run] = {}
        position = -1
        for event in self._events:
            if isinstance(event, Run):
                by_number[event.number] = event
                position += 1
            elif isinstance(event, Decision) and by_number[event.run] is not self.runs[position]:
                late.setdefault(position, []).append(by_number[event.run])
        return late

    def _rewind_verdicts(self, steps: int) -> None:
        """All sessions share the runs, so these are put as they stood after that many steps."""
        undone = [(each.run, each.before) for each in reversed(self._amendments) if each.position >= steps]
        done = [(each.run, each.after) for each in self._amendments if each.position < steps]
        for run, state in undone + done:
            for field in fields(Run):
                setattr(run, field.name, getattr(state, field.name))

    def _tell_side_events(self, session: Session, following: Run | None) -> None:
        record = session.record
        record.clear()
        for event in self._side_events:
            happened = following is None or (event.timestamp or 0) < (following.timestamp or 0)
            if happened or event.kind == "calibration":
                record.add(event)
        # A start without its stop means a killed loop only at the end of a log that no loop is writing.
        latest = record.last_start_or_stop
        if latest and latest.kind == "start" and (following or self._running):
            record.last_start_or_stop = None


def _read_side_events(source: Source) -> list[SideEvent]:
    with suppress(UserError, FileChangedError):
        events = read_side_events(FileFollower(source.log.with_name(source.files.events.name)))
        return [event for event in events if event.kind != "note"]
    return []
