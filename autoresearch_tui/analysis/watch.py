"""Keeps a Session in step with the files, and never writes."""

import os

from autoresearch_tui.analysis.ideas import IdeasFile
from autoresearch_tui.analysis.pause import PauseFiles
from autoresearch_tui.analysis.session import PACE_RUNS, Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Problem, Run
from autoresearch_tui.journal.follower import FileChangedError, FileFollower
from autoresearch_tui.journal.limits import MAX_FILE_BYTES
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.journal.reading import CHUNK_BYTES, LogStream, read_side_events
from autoresearch_tui.metric import Direction

_PREVIEW_HEAD_BYTES = 16 << 10
_PREVIEW_TAIL_BYTES = 64 << 10


class Watch:
    """`metric` and `direction` override the log's. With `once`, a torn last line is reported, not awaited."""

    def __init__(
        self,
        source: Source,
        metric: str | None = None,
        direction: Direction | None = None,
        *,
        once: bool = False,
    ) -> None:
        self.source = source
        self.refusal: UserError | None = None
        """Why the log cannot be read at all. The session shows it as a problem."""
        self._metric = metric
        self._direction = direction
        self._once = once
        self._ideas = IdeasFile(source)
        self._pause_files = PauseFiles(source)
        self._at_our_path = os.path.realpath(source.log) == os.path.realpath(source.files.log)
        folder = source.files.folder if self._at_our_path else source.log.parent
        self._events_path = folder / source.files.events.name
        self._live_path = folder / source.files.live.name
        self._runs_seen: int | None = None
        self._arrivals: tuple[float, ...] = ()
        self._start_over()

    @property
    def progress(self) -> float:
        """The share of the log that has been read, as of the last poll."""
        file = self._log.file
        return 1.0 if self.refusal or file.at_end else file.position / file.size

    def poll(self, max_bytes: int | None = None) -> bool:
        """Reads what is new, or that much of it. True if the session changed, or is a new one."""
        before = self._summary()
        try:
            self._read_log(max_bytes)
        except FileChangedError:
            self._start_over()
            self.poll(max_bytes)
            return True
        self._note_growth()
        self._read_surroundings()
        return self._summary() != before

    def preview(self) -> Session | None:
        """The first and the newest runs of a big log, at once. Its totals cover only those."""
        sketch = Watch(self.source, self._metric, self._direction)
        sketch.poll(_PREVIEW_HEAD_BYTES)
        file = sketch._log.file
        if file.size <= _PREVIEW_HEAD_BYTES + _PREVIEW_TAIL_BYTES:
            return None
        file.skip_to_tail(_PREVIEW_TAIL_BYTES)
        try:
            # The gap makes problems of its own, such as a decision without its result.
            events = [event for event in sketch._log.read() if not isinstance(event, Problem)]
            _number_across_gap(sketch.session.segment.runs, [e for e in events if isinstance(e, Run)], file)
        except (FileChangedError, UserError, OSError):
            return None
        sketch.session.fold(events)
        return sketch.session

    def _start_over(self) -> None:
        self.session = Session(self.source, self._direction)
        self._log = LogStream(self.source.log, self._metric, once=self._once)
        self._events = FileFollower(self._events_path)

    def _summary(self) -> tuple[object, ...]:
        session = self.session
        log = (session.log_exists, session.entries, session.open_problems)
        return (*log, self._events, self._events.position, session.live, session.pause, session.ideas)

    def _read_log(self, max_bytes: int | None) -> None:
        session, log = self.session, self._log
        left = max_bytes or MAX_FILE_BYTES
        try:
            while left > 0:
                events = log.read(min(left, CHUNK_BYTES))
                session.dialect, session.entries = log.parser.dialect, log.parser.entries
                if events:
                    session.fold(events)
                left = 0 if log.file.at_end else left - CHUNK_BYTES
        except UserError as error:
            self.refusal, session.log_exists, session.open_problems = error, True, [Problem(0, str(error))]
        else:
            self.refusal, session.log_exists, session.open_problems = None, log.file.exists, log.open_problems

    def _note_growth(self) -> None:
        """Outlives a rewrite of the file, which is how some tools add a row."""
        session, file = self.session, self._log.file
        if file.at_end and session.total_runs:
            if self._runs_seen is not None and session.total_runs != self._runs_seen:
                grew = session.total_runs > self._runs_seen
                self._arrivals = (*self._arrivals, file.modified)[-PACE_RUNS:] if grew else ()
            self._runs_seen = session.total_runs
        session.modified_at, session.arrivals = file.modified or None, self._arrivals

    def _read_surroundings(self) -> None:
        session = self.session
        session.pause = self._pause_files.read(session.total_runs, session.segment.runs)
        session.ideas = self._ideas.count()
        if not self._at_our_path and not session.segment.config.ours:
            return  # Our loop's state says nothing about another tool's log.
        # A loop's start and stop events both fall within the life of its live.json. Looking at that
        # file before and after them keeps a loop that is just starting or ending from seeming killed.
        live = read_live(self._live_path)
        self._read_events()
        session.live = live or read_live(self._live_path)

    def _read_events(self) -> None:
        try:
            for event in read_side_events(self._events):
                self.session.record.add(event)
        except FileChangedError:
            self.session.record.clear()
            self._events = FileFollower(self._events_path)
            self._read_events()
        except UserError:
            pass  # The runs can be shown without it.


def _number_across_gap(head: list[Run], tail: list[Run], file: FileFollower) -> None:
    """Rows without numbers of their own were counted as if there were no gap. Each line in it is a run."""
    if head and tail and tail[0].final and tail[0].number == head[-1].number + 1:
        skipped = file.count_lines(head[-1].offset, tail[0].offset) - 1
        for run in tail:
            run.number += skipped


def load_session(source: Source, metric: str | None = None, direction: Direction | None = None) -> Session:
    """Reads everything. Raises UserError if the log is there but cannot be read at all."""
    watch = Watch(source, metric, direction, once=True)
    watch.poll()
    if watch.refusal:
        raise watch.refusal
    return watch.session
