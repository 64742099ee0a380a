"""Writes live.json and the live output. Of several workers, the one nearest a verdict speaks for the job."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Budget
from autoresearch_tui.journal.live import LiveOutput, LiveState, Mode, Worker, start_time
from autoresearch_tui.phases import EXPERIMENT_PHASES, Phase
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.text import one_line

TICK = 0.05
_LOGGED_AS = {
    Phase.PROPOSING: "agent",
    Phase.CHECKING: "check",
    Phase.MEASURING: "measuring",
    **dict.fromkeys((Phase.EXAMINING, Phase.HOLDOUT), "gates"),
    **dict.fromkeys((Phase.WAITING, Phase.QUEUED, Phase.ASKING), "waiting"),
}
"""Any other phase, such as a set-up, is part of the one that needs it."""


class LiveStatus:
    def __init__(self, files: SessionFiles, budget: Budget, mode: Mode, agent: str) -> None:
        self._files = files
        self.budget = budget
        self.live = LiveState(mode=mode, agent=agent)
        self.lock = threading.RLock()
        self.is_open = False
        self._output = LiveOutput(files.live_output)
        self._run_of_thread: dict[int, int] = {}
        self._worker_of_run: dict[int, int] = {}
        self._laps: dict[int, list[tuple[str, float]]] = {}
        self._published = 0.0
        self._last_written: LiveState | None = None

    def open(self) -> None:
        self.is_open, self._last_written = True, None
        self.publish()

    def close(self) -> None:
        with self.lock:
            if self.is_open:
                self.is_open = False
                self._files.live.unlink(missing_ok=True)

    def pass_to(self, pid: int) -> None:
        """Names the successor as the running loop, so that the session is never seen without one."""
        self.live.pid, self.live.pid_started = pid, start_time(pid) or 0.0
        self.enter(Phase.PREPARING, "going on in the background")
        self.publish()
        self.is_open = False

    @property
    def run(self) -> int:
        """The run that the calling thread works on."""
        return self._run_of_thread.get(threading.get_ident(), self.live.run)

    @property
    def is_in_view(self) -> bool:
        return self.run == self.live.run

    def is_under_way(self, run: float | None) -> bool:
        return run in self._worker_of_run

    def others_are_busy(self) -> bool:
        return any(worker.run not in (0, self.run) for worker in self.live.workers)

    def begin_run(self, run: int, worker: int) -> None:
        self._run_of_thread[threading.get_ident()], self._worker_of_run[run] = run, worker
        self._laps[run] = []
        if not self.live.workers:
            self.live.run = run
            self._output.start_over()

    def end_run(self) -> None:
        worker = self._worker_of_run.pop(self._run_of_thread.pop(threading.get_ident()))
        if self.live.workers:
            self._set(worker, Worker())

    def enter(self, phase: Phase, detail: str | None = None) -> None:
        """None leaves the detail as it is."""
        if phase in _LOGGED_AS:
            self.time_as(_LOGGED_AS[phase])
        self._show(self.run, phase, detail)

    def time_as(self, name: str) -> None:
        """From now on, the time of the calling thread's run goes to this phase of the log."""
        if self.is_under_way(run := self.run):
            self._laps.setdefault(run, []).append((name, time.monotonic()))

    def take_phases(self, run: int) -> dict[str, float]:
        """The seconds that a run, which ends now, has spent in each."""
        seconds: dict[str, float] = {}
        for (name, began), (_, ended) in pairwise([*self._laps.pop(run, ()), ("", time.monotonic())]):
            seconds[name] = seconds.get(name, 0) + ended - began
        return seconds

    def tell(self, detail: str, run: int | None = None) -> None:
        self._show(run or self.run, None, detail)

    def relay(self, source: str, line: str, run: int) -> None:
        """Adds a line to the live output."""
        self._output.add(source, f"#{run} {line}" if self.live.workers else line)

    def progress(self, progress: Progress) -> None:
        if self.is_in_view:
            live = self.live
            live.pairs, live.gain_pct, live.evidence = progress.pairs, progress.gain_pct, progress.evidence
            self.publish_if_due()

    def publish_if_due(self) -> None:
        if time.monotonic() - self._published >= TICK:
            self.publish()

    def publish(self) -> None:
        # In place, the agent or the benchmark may lock the checkout. That is mended once it has ended.
        with self.lock, suppress(PermissionError):
            if not self.is_open:
                return
            self._published = time.monotonic()
            self._output.flush()
            live, limits, counts = self.live, self.budget.limits, self.budget.counts
            live.max_runs, live.max_minutes, live.max_cost = (
                limits.max_runs,
                limits.max_minutes,
                limits.max_cost,
            )
            live.runs_done, live.cost_usd = counts.runs, counts.cost_usd
            live.course = self.budget.course.title if self.budget.course else ""
            if live != self._last_written:  # A quiet loop wakes no dashboard.
                live.seconds_left, live.updated_at = self.budget.seconds_left, time.time()
                self._last_written = replace(live)
                workers = tuple(each._replace(detail=_short(each.detail, 120)) for each in live.workers)
                replace(live, detail=_short(live.detail, 200), workers=workers).write(self._files.live)

    def _show(self, run: int, phase: Phase | None, detail: str | None) -> None:
        with self.lock:
            live, was, index = self.live, self.live.phase, self._worker_of_run.get(run)
            if index is None or not live.workers:
                self._headline(run, phase, detail)
            else:
                now = live.workers[index]
                # While its measurer gets ready, a worker still says what it is trying.
                if detail is None or (phase and phase not in EXPERIMENT_PHASES):
                    detail = now.detail
                self._set(index, Worker(run, phase or now.phase, detail))
            if live.phase == was:
                self.publish_if_due()
            else:  # Other processes allow or refuse requests by the phase, so it is never left stale.
                self.publish()

    def _set(self, index: int, worker: Worker) -> None:
        live = self.live
        live.workers = (*live.workers[:index], worker, *live.workers[index + 1 :])
        if busy := [worker for worker in live.workers if worker.run]:
            front = max(busy, key=_nearness)
            has_moved = (front.run, front.phase) != (live.run, live.phase)
            self._headline(front.run, front.phase if has_moved else None, front.detail)

    def _headline(self, run: int, phase: str | None, detail: str | None) -> None:
        live = self.live
        live.run, live.phase = run, phase or live.phase
        live.detail = live.detail if detail is None else detail
        if phase not in (None, Phase.EXAMINING, Phase.ASKING):
            live.pairs, live.gain_pct, live.evidence, live.pair_gains_pct = 0, None, 0.0, ""


def _nearness(worker: Worker) -> tuple[int, int]:
    return EXPERIMENT_PHASES.index(worker.phase) if worker.phase in EXPERIMENT_PHASES else -1, -worker.run


def _short(detail: str, length: int) -> str:
    return one_line(detail, length)
