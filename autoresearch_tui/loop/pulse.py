"""The loop's link to the outside while it works: its clock, its live state and requests to stop."""

import time

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.loop.limits import Limits
from autoresearch_tui.loop.stops import Stop, Stopped, quit_requested
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.text import one_line

_TICK = 0.05


class Pulse:
    def __init__(self, files: SessionFiles, limits: Limits, mode: str, agent: str) -> None:
        self._files = files
        self._limits = limits
        self.live = LiveState(mode=mode, agent=agent, max_runs=limits.runs)
        self._requested: Stop | None = None
        self._clock_started = time.monotonic()
        self._published = 0.0
        self._unpublished = False

    def begin(self) -> None:
        for stale in inbox.waiting(self._files.inbox, "quit"):
            stale.remove()
        self.start_clock()
        self._publish()

    def end(self) -> None:
        self._files.live.unlink(missing_ok=True)

    def start_clock(self) -> None:
        self._clock_started = time.monotonic()

    @property
    def seconds_used(self) -> float:
        return time.monotonic() - self._clock_started

    @property
    def seconds_left(self) -> float | None:
        minutes = self._limits.minutes
        return None if minutes is None else max(0.0, minutes * 60 - self.seconds_used)

    def request_stop(self, stop: Stop) -> None:
        """Safe from any thread, and from a signal handler."""
        self._requested = self._requested or stop

    def cancelled(self) -> bool:
        """Polled while a process runs, which also lets the live state catch up."""
        for request in inbox.waiting(self._files.inbox, "quit"):
            self.request_stop(quit_requested("asked for with `quit`"))
            request.remove()
        if self._unpublished:
            self._changed()
        return self._requested is not None

    def raise_if_cancelled(self) -> None:
        if self.cancelled() and self._requested:
            raise Stopped(self._requested)

    def wait_while_paused(self) -> None:
        self.enter("paused", "")
        self._publish()
        began = time.monotonic()
        try:
            while self._files.pause_sentinel.exists():
                self.raise_if_cancelled()
                time.sleep(_TICK)
        finally:
            self._clock_started += time.monotonic() - began

    def enter(self, phase: str, detail: str | None = None) -> None:
        live = self.live
        live.phase, live.pairs, live.gain_pct, live.evidence = phase, 0, None, 0.0
        self.tell(live.detail if detail is None else detail)

    def tell(self, detail: str) -> None:
        self.live.detail = one_line(detail, 200)
        self._changed()

    def progress(self, progress: Progress) -> None:
        live = self.live
        live.pairs, live.gain_pct, live.evidence = progress.pairs, progress.gain_pct, progress.evidence
        self._changed()

    def _changed(self) -> None:
        self._unpublished = True
        if time.monotonic() - self._published >= _TICK:
            self._publish()

    def _publish(self) -> None:
        self.live.seconds_left, self.live.updated_at = self.seconds_left, time.time()
        self._published, self._unpublished = time.monotonic(), False
        self.live.write(self._files.live)
