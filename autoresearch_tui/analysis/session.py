"""Everything known about one log and the loop that writes it."""

import os
from collections import deque
from collections.abc import Iterable
from typing import Literal

from autoresearch_tui.analysis.loop_record import LoopRecord
from autoresearch_tui.analysis.pause import Pause, PauseState
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.dialects.native import NATIVE
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Config, Decision, Event, Problem, Run, Status
from autoresearch_tui.journal.fields import text
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.metric import Direction
from autoresearch_tui.phases import Phase

__all__ = ["Segment", "Session", "State"]

State = Literal["idle", "running", "paused", "stopped"]

MAX_PROBLEMS = 1000
RECENT_DECISIONS = 50
PACE_RUNS = 21
_STATUS_OF_ACTION = {"baseline": Status.BASELINE, "keep": Status.KEEP, "discard": Status.DISCARD}
_UNDECIDED = frozenset({Status.PENDING, Status.OTHER})
_KILLED = ("The loop was killed before it could finish.", "Start it again to go on from the last run.")


class Session:
    """Only Watch changes a session. Nothing here costs more for a longer log."""

    def __init__(self, source: Source, direction: Direction | None = None) -> None:
        self.source = source
        self.log_exists = False
        self.dialect = NATIVE
        self.entries = 0
        """Lines of the log that are not blank."""
        self.total_runs = 0
        self.modified_at: float | None = None
        self.arrivals: tuple[float, ...] = ()
        """When the latest runs were seen to arrive, while the log was being followed."""
        self.next_run = 1
        self.segments: list[Segment] = []
        self.decision_count = 0
        self.stop_count = 0
        self.live: LiveState | None = None
        self.pause: Pause | None = None
        self.ideas: int | None = None
        self.record = LoopRecord()
        self.open_problems: list[Problem] = []
        self._direction = direction
        self._configs = 0
        self._newest = Segment(Config(), 0, self.record, direction)
        self._by_number: dict[int, tuple[Segment, Run]] | None = None
        self._decisions: deque[Decision | Run] = deque(maxlen=RECENT_DECISIONS)
        self._stop: Decision | None = None
        self._problems: list[Problem] = []
        self._problem_count = 0

    @property
    def segment(self) -> Segment:
        """The last segment with runs, or else an empty one from the header."""
        return self.segments[-1] if self.segments else self._newest

    @property
    def name(self) -> str:
        return self.segment.config.name or self.source.files.project.name

    @property
    def created_at(self) -> float | None:
        first = self.segments[0] if self.segments else self._newest
        return first.config.created_at or (first.runs[0].timestamp if first.runs else None)

    @property
    def problems(self) -> list[Problem]:
        """The first MAX_PROBLEMS, and any that the end of the file has."""
        return self._problems + self.open_problems

    @property
    def problem_count(self) -> int:
        return self._problem_count + len(self.open_problems)

    @property
    def recent_decisions(self) -> list[Decision]:
        """Oldest first. Where a log has no decision events, each row's verdict is one."""
        return [item if isinstance(item, Decision) else _decision_of(item) for item in self._decisions]

    @property
    def branch(self) -> str | None:
        return self.record.branch

    @property
    def paused(self) -> bool:
        return self.pause is not None

    @property
    def is_ours(self) -> bool:
        """Whether the runs come from this tool, which makes none during a pause."""
        if self.live or self.segment.config.ours:
            return True
        return not self.log_exists and os.path.lexists(self.source.files.settings)

    @property
    def pause_state(self) -> PauseState | None:
        if self.pause is None:
            return None
        if self.live:
            return "holding" if self.live.phase == Phase.PAUSED else "requested"
        if self.pause.is_held or self.is_ours:
            return "holding"
        # The experiment that was under way may end.
        return "ignored" if self.pause.runs_since > 1 else "requested"

    @property
    def state(self) -> State:
        if self.paused:
            return "paused"
        if self.live:
            return "running"
        return "stopped" if self._stopped() else "idle"

    @property
    def stop_reason(self) -> str | None:
        stopped = self._stopped()
        return stopped[0] if stopped else None

    @property
    def stop_cure(self) -> str:
        stopped = self._stopped()
        return stopped[1] if stopped else ""

    @property
    def halted(self) -> bool:
        """Whether it stands at a safety stop, or was killed."""
        event = self.record.last_start_or_stop
        if self._stopped() is None:
            return False
        return event is None or event.kind == "start" or bool(event.data.get("halted"))

    def _stopped(self) -> tuple[str, str] | None:
        """The reason and cure of the stop that the session now stands at."""
        if self.live:
            return None
        event = self.record.last_start_or_stop
        if event and event.kind == "stop" and not self._has_run_after(event.timestamp):
            get = event.data.get
            return text(get("reason")) or text(get("rule")) or "The loop stopped.", text(get("cure"))
        if self._stop and (not event or (self._stop.timestamp or 0) >= (event.timestamp or 0)):
            return self._stop.reason or "The loop stopped.", ""
        return _KILLED if event and event.kind == "start" else None

    def _has_run_after(self, moment: float | None) -> bool:
        runs = self.segment.runs
        return bool(runs and moment and (runs[-1].timestamp or 0) > moment)

    def fold(self, events: Iterable[Event]) -> None:
        """Takes in the log's next events."""
        touched = {self._newest}
        for event in events:
            if isinstance(event, Run):
                self._add_run(event)
            elif isinstance(event, Decision):
                self._add_decision(event, touched)
            elif isinstance(event, Config):
                self.segment.settle()
                self._newest = Segment(event, self._configs, self.record, self._direction, self.segment)
                self._configs += 1
                touched.add(self._newest)
            elif isinstance(event, Problem):
                self._problem_count += 1
                if len(self._problems) < MAX_PROBLEMS:
                    self._problems.append(event)
        for segment in touched:
            segment.settle()

    def _add_run(self, run: Run) -> None:
        segment = self._newest
        if not segment.runs:
            self.segments.append(segment)
        segment.runs.append(run)
        self.total_runs += 1
        if run.number >= self.next_run:
            self.next_run = run.number + 1
        self._stop = None
        if self._by_number is not None:
            self._by_number[run.number] = segment, run
        segment.note_flag(run)
        if run.final and run.status not in _UNDECIDED:
            self.decision_count += 1
            self._decisions.append(run)

    def _add_decision(self, decision: Decision, touched: set[Segment]) -> None:
        segment, run = self._find(decision.run)
        self.decision_count += 1
        self._decisions.append(decision)
        if decision.action == "stop":
            self.stop_count += 1
            self._stop = decision
            run.reason = run.reason or decision.reason
            return
        if run.status is not Status.CRASH:
            run.status = _STATUS_OF_ACTION[decision.action]
        run.reason, run.outcome, run.flag = decision.reason, decision.outcome, decision.flag
        run.unsure_loss, run.difference = decision.unsure_loss, decision.difference
        # A gain judged in one direction is a loss in the other.
        run.gain_pct = decision.gain_pct if self._direction in (None, segment.config.direction) else None
        segment.revise(run)
        touched.add(segment)
        segment.note_flag(run)

    def run_of(self, decision: Decision) -> Run | None:
        """For one of the recent decisions. None if its run is much older."""
        latest = (
            run for segment in self.segments[:-3:-1] for run in segment.runs[: -2 * RECENT_DECISIONS : -1]
        )
        return next((run for run in latest if run.number == decision.run), None)

    def _find(self, number: int) -> tuple[Segment, Run]:
        """The run of a decision: nearly always the last, so most logs never need an index."""
        segment = self.segments[-1]
        if segment.runs[-1].number == number:
            return segment, segment.runs[-1]
        if self._by_number is None:
            self._by_number = {run.number: (each, run) for each in self.segments for run in each.runs}
        return self._by_number[number]


def _decision_of(run: Run) -> Decision:
    action = Status.DISCARD if run.status is Status.CRASH else run.status
    return Decision(run.number, action.value, run.reason or run.description, run.timestamp, run.outcome)
