"""The loop's link to the outside while it works: its clock, its live state and the user's requests."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import LiveState, start_time
from autoresearch_tui.journal.live_output import LiveOutput
from autoresearch_tui.loop.board import Board
from autoresearch_tui.loop.limits import Limits
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.stops import Stop, Stopped, quit_requested
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.text import one_line

_TICK = 0.05
_REQUESTS = ("quit", "skip", "budget", "ask", "answer", "undo")


class Pulse:
    def __init__(self, files: SessionFiles, limits: Limits, mode: str, agent: str) -> None:
        self._files = files
        self.limits = limits
        """As the user has last set them."""
        self.live = LiveState(mode=mode, agent=agent, replies=True)
        self.takes: Collection[str] = ()
        """What the job can do now, of `budget` and `ask`. Any job can quit, skip or be answered."""
        self.on_poll: Callable[[], object] | None = None
        """Carries out undos, which need the log."""
        self._output = LiveOutput(files.live_output)
        self._board = Board(self.live)
        self._run_of_thread: dict[int, int] = {}
        self._lane_of_run: dict[int, int] = {}
        self.handing_over = False
        self._requested: Stop | None = None
        self._skipped: set[float | None] = set()
        self._answers: dict[float | None, bool | None] = {}
        """For each run that waits for one."""
        self._clock_started = time.monotonic()
        self._inherited_seconds: float | None = None
        self._published = 0.0
        self._last_written: LiveState | None = None
        self._ended = False
        self._lock = threading.RLock()

    @property
    def is_taking_over(self) -> bool:
        return self._inherited_seconds is not None

    @property
    def run(self) -> int:
        """The run that the calling thread works on."""
        return self._run_of_thread.get(threading.get_ident(), self.live.run)

    @property
    def is_in_view(self) -> bool:
        return self.run == self.live.run

    def take_over(self, seconds_used: float) -> None:
        self._inherited_seconds = seconds_used

    def begin(self) -> None:
        if not self.is_taking_over:
            for stale in inbox.waiting(self._files.inbox, *_REQUESTS):
                if stale.kind != "undo" or stale.data.get(
                    "waits"
                ):  # The first release promised such an undo.
                    stale.carry_out(_refuse_stale)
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
                if request.kind != "undo" or (request.data.get("waits") and not self.on_poll):
                    request.carry_out(self._heed)
                elif self.on_poll:
                    self.on_poll()
            self._publish_if_due()
        return self._requested is not None or (run or self.run) in self._skipped

    def raise_if_cancelled(self, run: int | None = None) -> None:
        if self.cancelled(run):
            if self._requested:
                raise Stopped(self._requested)
            self._skipped.discard(run or self.run)
            raise _skipped()

    @contextmanager
    def working_on(self, run: int, lane: int) -> Iterator[None]:
        self._run_of_thread[threading.get_ident()], self._lane_of_run[run] = run, lane
        if not self.live.lanes:
            self.live.run = run
            self._output.start_over()
        try:
            yield
        finally:
            with self._lock:
                was_skipped = run in self._skipped
                self._skipped.discard(run)
                del self._run_of_thread[threading.get_ident()], self._lane_of_run[run]
                self._board.clear(lane)
        if was_skipped:  # Taken by another lane's thread, after this one last looked.
            raise _skipped()

    def wait(self, phase: str, detail: str | None, until: Callable[[], object], *, clock_runs: bool) -> None:
        self.enter(phase, detail)
        self._publish()
        while not until():
            if self.cancelled() and not until():  # An answer outranks a quit that follows it.
                self.raise_if_cancelled()
            began = time.monotonic()
            time.sleep(_TICK)
            if not (clock_runs or self._board.others_are_busy(self.run)):
                self._clock_started += time.monotonic() - began

    def wait_for_answer(self, question: str) -> bool:
        live, run = self.live, self.run
        self._answers[run] = None
        try:
            self.wait(
                "asking",
                question,
                lambda: self._answers[run] is not None or not live.asks_before_keep,
                clock_runs=False,
            )
        finally:
            with self._lock:
                answer = self._answers.pop(run)
        return answer is not False

    def enter(self, phase: str, detail: str | None = None) -> None:
        self._show(self.run, phase, detail)

    def tell(self, detail: str, run: int | None = None) -> None:
        self._show(run or self.run, None, detail)

    def relay(self, source: str, line: str, run: int) -> None:
        """Adds a line to the live output."""
        self._output.add(source, f"#{run} {line}" if self.live.lanes else line)

    def progress(self, progress: Progress) -> None:
        if self.is_in_view:
            live = self.live
            live.pairs, live.gain_pct, live.evidence = progress.pairs, progress.gain_pct, progress.evidence
            self._publish_if_due()

    def _show(self, run: int, phase: str | None, detail: str | None) -> None:
        with self._lock:
            was = self.live.phase
            self._board.show(self._lane_of_run.get(run), run, phase, detail)
            if self.live.phase == was:
                self._publish_if_due()
            else:  # Other processes allow or refuse requests by the phase, so it is never left stale.
                self._publish()

    def _heed(self, request: inbox.Request) -> str:
        run, live = request.number("run"), self.live
        if request.kind == "quit":
            self.request_stop(quit_requested("asked for with `quit`"))
        elif self._requested:
            raise UserError("The loop is ending, so nothing has changed.", "Try again once it has.")
        elif request.kind == "skip":
            if run not in self._lane_of_run:
                raise UserError(f"Run {run} is not under way, so nothing is skipped.")
            self._skipped.add(run)
        elif request.kind == "answer":
            if self._answers.get(run, False) is not None:
                raise UserError(f"Run {run} waits for no answer any more.")
            self._answers[run] = bool(request.data.get("keep"))
        elif request.kind not in self.takes:
            raise UserError(
                f"The running job cannot do this now (it is {live.phase}), so nothing has changed.",
                "Try again once it has moved on or ended.",
            )
        elif request.kind == "ask":
            live.asks_before_keep = bool(request.data.get("on"))
        elif request.kind == "budget":
            runs, limits = request.number("runs"), self.limits
            self.limits = replace(
                limits,
                runs=limits.runs if runs is None else int(runs),
                minutes=request.number("minutes") or limits.minutes,
                cost_usd=request.number("cost_usd") or limits.cost_usd,
            )
        return ""

    def _publish_if_due(self) -> None:
        if time.monotonic() - self._published >= _TICK:
            self._publish()

    def _publish(self) -> None:
        with self._lock:
            if self._ended:
                return
            self._published = time.monotonic()
            self._output.flush()
            live, limits = self.live, self.limits
            live.max_runs, live.max_minutes, live.max_cost_usd = limits.runs, limits.minutes, limits.cost_usd
            if live != self._last_written:  # A quiet loop wakes no dashboard.
                live.seconds_left, live.updated_at = self.seconds_left, time.time()
                self._last_written = replace(live)
                lanes = tuple(lane._replace(detail=_short(lane.detail, 120)) for lane in live.lanes)
                replace(live, detail=_short(live.detail, 200), lanes=lanes).write(self._files.live)


def _skipped() -> Rejected:
    return Rejected("skipped", "Skipped by the user.")


def _refuse_stale(_: inbox.Request) -> str:
    raise UserError("The loop ended before it took this, so nothing has changed.")


def _short(detail: str, length: int) -> str:
    return one_line(redact(detail), length)
