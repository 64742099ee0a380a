"""The loop's link to the outside while it works: its clock, its live state and the user's requests."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import LiveState, start_time
from autoresearch_tui.journal.live_output import LiveOutput
from autoresearch_tui.loop.limits import Limits
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.stops import Stop, Stopped, quit_requested
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.text import one_line

_TICK = 0.05
_REQUESTS = ("quit", "skip", "budget", "ask", "answer")


class Pulse:
    def __init__(self, files: SessionFiles, limits: Limits, mode: str, agent: str) -> None:
        self._files = files
        self.limits = limits
        """As the user has last set them."""
        self.live = LiveState(mode=mode, agent=agent)
        self.output = LiveOutput(files.live_output)
        self.handing_over = False
        self._requested: Stop | None = None
        self._skipped: set[float | None] = set()
        self._answers: dict[float | None, bool] = {}
        self._clock_started = time.monotonic()
        self._inherited_seconds: float | None = None
        self._published = 0.0
        self._last_written: LiveState | None = None
        self._ended = False
        self._lock = threading.RLock()

    @property
    def is_taking_over(self) -> bool:
        return self._inherited_seconds is not None

    def take_over(self, seconds_used: float) -> None:
        self._inherited_seconds = seconds_used

    def begin(self) -> None:
        if not self.is_taking_over:
            for stale in inbox.waiting(self._files.inbox, *_REQUESTS):
                stale.remove()
        self.start_clock()
        self._publish()

    def end(self) -> None:
        with self._lock:
            if not self._ended:
                self._ended = True
                self._files.live.unlink(missing_ok=True)

    def pass_to(self, pid: int) -> None:
        """Names the successor as the running loop, so that the session is never seen without one."""
        self.live.pid, self.live.pid_started = pid, start_time(pid) or 0.0
        self.enter("preparing", "going on in the background")
        self._publish()
        self._ended = True

    def start_clock(self) -> None:
        self._clock_started = time.monotonic() - (self._inherited_seconds or 0)

    @property
    def seconds_used(self) -> float:
        return time.monotonic() - self._clock_started

    @property
    def seconds_left(self) -> float | None:
        minutes = self.limits.minutes
        return None if minutes is None else max(0.0, minutes * 60 - self.seconds_used)

    def request_stop(self, stop: Stop) -> None:
        """Safe from any thread, and from a signal handler."""
        self._requested = self._requested or stop

    def cancelled(self, run: int | None = None) -> bool:
        """Whether to give up on a run, by default the present one. Polling also publishes the live state."""
        with self._lock:
            for request in inbox.waiting(self._files.inbox, *_REQUESTS):
                self._heed(request)
                request.remove()
            self._publish_if_due()
        return self._requested is not None or (run or self.live.run) in self._skipped

    def raise_if_cancelled(self, run: int | None = None) -> None:
        if self.cancelled(run):
            if self._requested:
                raise Stopped(self._requested)
            self._skipped.discard(run or self.live.run)
            raise Rejected("skipped", "Skipped by the user.")

    def leave_run(self) -> None:
        """A skip that came too late must not hit whatever follows."""
        self._skipped.discard(self.live.run)

    def wait(self, phase: str, detail: str, until: Callable[[], object], *, clock_runs: bool) -> None:
        self.enter(phase, detail)
        self._publish()
        while not until():
            self.raise_if_cancelled()
            began = time.monotonic()
            time.sleep(_TICK)
            if not clock_runs:
                self._clock_started += time.monotonic() - began

    def wait_for_answer(self, question: str) -> bool:
        live = self.live
        self.wait(
            "asking",
            question,
            lambda: live.run in self._answers or not live.asks_before_keep,
            clock_runs=False,
        )
        return self._answers.pop(live.run, True)

    def enter(self, phase: str, detail: str | None = None) -> None:
        live = self.live
        live.phase = phase
        if phase != "asking":
            live.pairs, live.gain_pct, live.evidence, live.pair_gains_pct = 0, None, 0.0, ""
        self.tell(live.detail if detail is None else detail)

    def tell(self, detail: str) -> None:
        self.live.detail = detail
        self._publish_if_due()

    def progress(self, progress: Progress) -> None:
        live = self.live
        live.pairs, live.gain_pct, live.evidence = progress.pairs, progress.gain_pct, progress.evidence
        self._publish_if_due()

    def _heed(self, request: inbox.Request) -> None:
        if request.kind == "quit":
            self.request_stop(quit_requested("asked for with `quit`"))
        elif request.kind == "skip" and self.live.in_experiment:
            self._skipped.add(request.number("run"))
        elif request.kind == "ask":
            self.live.asks_before_keep = bool(request.data.get("on"))
        elif request.kind == "answer":
            self._answers[request.number("run")] = bool(request.data.get("keep"))
        elif request.kind == "budget":
            runs, limits = request.number("runs"), self.limits
            self.limits = replace(
                limits,
                runs=limits.runs if runs is None else int(runs),
                minutes=request.number("minutes") or limits.minutes,
                cost_usd=request.number("cost_usd") or limits.cost_usd,
            )

    def _publish_if_due(self) -> None:
        if time.monotonic() - self._published >= _TICK:
            self._publish()

    def _publish(self) -> None:
        with self._lock:
            if self._ended:
                return
            self._published = time.monotonic()
            self.output.flush()
            live, limits = self.live, self.limits
            live.max_runs, live.max_minutes, live.max_cost_usd = limits.runs, limits.minutes, limits.cost_usd
            if live != self._last_written:  # A quiet loop wakes no dashboard.
                live.seconds_left, live.updated_at = self.seconds_left, time.time()
                self._last_written = replace(live)
                replace(live, detail=one_line(redact(live.detail), 200)).write(self._files.live)
