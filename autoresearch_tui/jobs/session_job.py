"""A job on a session's files. It shows in live.json, and does or refuses each request in the inbox."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Budget, Limits, cost_unknown
from autoresearch_tui.jobs.job import Answer, Job, JobEvent, notice_line
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.jobs.status import TICK, LiveStatus
from autoresearch_tui.jobs.stop_rules import Stop, Stopped, quit_requested
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.system.process import kept_awake

_AMENDMENTS = ("undo", "unflag", "allow")
_REQUESTS = ("quit", "skip", "budget", "ask", "answer", *_AMENDMENTS)
_PATIENCE_OF_A_SUCCESSOR = 600


class SessionJob(Job[Answer]):
    def __init__(self, files: SessionFiles, limits: Limits, mode: Mode, agent: str = "") -> None:
        self.files = files
        self.status = LiveStatus(files, Budget(limits), mode, agent)
        self.takes: Collection[str] = ()
        """What the job can do now, of `budget` and `ask`. Any job can quit, skip or be answered."""
        self.amend_as_asked: Callable[[], object] | None = None
        """Carries out the requests that change the session's record or rules."""
        self.can_count_cost = True
        self.is_taking_over = False
        self.is_handing_over = False
        self._has_held = False
        self._unwritten = ""
        self._requested: Stop | None = None
        self._skipped: set[float | None] = set()
        self._answers: dict[float | None, bool | None] = {}
        """For each run that waits for one."""

    @property
    def budget(self) -> Budget:
        return self.status.budget

    @contextmanager
    def holding_session(self) -> Iterator[None]:
        with (
            session_locked(self.files, _PATIENCE_OF_A_SUCCESSOR if self.is_taking_over else 0.5),
            kept_awake(),
        ):
            if not self.is_taking_over:
                for stale in inbox.waiting(self.files.inbox, *_REQUESTS):
                    stale.carry_out(_refuse_stale)
            self.budget.start_clock()
            try:
                self.status.open()
                self._pass_on_notices(afresh=not (self.is_taking_over or self._has_held))
                self._has_held = True
                yield
            finally:
                self.status.close()

    def emit(self, event: JobEvent) -> None:
        with self.status.lock:
            self._unwritten += notice_line(event)
            if self._unwritten and self.status.is_open:
                self._pass_on_notices()
        super().emit(event)

    def _pass_on_notices(self, *, afresh: bool = False) -> None:
        """To dashboards in other processes. The file is only written while the session is ours."""
        with suppress(OSError):
            if afresh:
                self.files.notices.unlink(missing_ok=True)
            if self._unwritten:
                with self.files.notices.open("a") as file:
                    file.write(self._unwritten)
        self._unwritten = ""

    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        self.request_stop(quit_requested(how))

    def request_stop(self, stop: Stop) -> None:
        self._requested = self._requested or stop

    def cancelled(self, run: int | None = None) -> bool:
        """Whether to give up on a run, by default the present one. Polling also publishes the live status."""
        with self.status.lock:
            for request in inbox.waiting(self.files.inbox, *_REQUESTS):
                if request.kind not in _AMENDMENTS or not self.amend_as_asked:
                    request.carry_out(self._heed)
                else:
                    self.amend_as_asked()
            self.status.publish_if_due()
        return self._requested is not None or (run or self.status.run) in self._skipped

    def raise_if_cancelled(self, run: int | None = None) -> None:
        if self.cancelled(run):
            if self._requested:
                raise Stopped(self._requested)
            self._skipped.discard(run or self.status.run)
            raise _skipped()

    @contextmanager
    def working_on(self, run: int, worker: int) -> Iterator[None]:
        self.status.begin_run(run, worker)
        try:
            yield
        finally:
            with self.status.lock:
                was_skipped = run in self._skipped
                self._skipped.discard(run)
                self.status.end_run()
        if was_skipped:  # Taken by another worker's thread, after this one last looked.
            raise _skipped()

    def wait(
        self, phase: Phase, detail: str | None, until: Callable[[], object], *, clock_runs: bool
    ) -> None:
        self.status.enter(phase, detail)
        self.status.publish()
        while not until():
            if self.cancelled() and not until():  # An answer outranks a quit that follows it.
                self.raise_if_cancelled()
            began = time.monotonic()
            time.sleep(TICK)
            if not (clock_runs or self.status.others_are_busy()):
                self.budget.give_back(time.monotonic() - began)

    def wait_for_answer(self, question: str) -> bool:
        live, run = self.status.live, self.status.run
        self._answers[run] = None
        try:
            self.wait(
                Phase.ASKING,
                question,
                lambda: self._answers[run] is not None or not live.asks_before_keep,
                clock_runs=False,
            )
        finally:
            with self.status.lock:
                answer = self._answers.pop(run)
        return answer is not False

    def _heed(self, request: inbox.Request) -> str:
        run, live = request.number("run"), self.status.live
        if request.kind == "quit":
            self.interrupt("asked for with `quit`")
        elif self._requested:
            raise UserError("The loop is ending, so nothing has changed.", "Try again once it has.")
        elif request.kind == "skip":
            if not self.status.is_under_way(run):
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
            if request.number("max_cost") and (self.budget.counts.is_cost_unknown or not self.can_count_cost):
                raise cost_unknown()
            runs, limits = request.number("max_runs"), self.budget.limits
            self.budget.limits = replace(
                limits,
                max_runs=limits.max_runs if runs is None else int(runs),
                max_minutes=request.number("max_minutes") or limits.max_minutes,
                max_cost=request.number("max_cost") or limits.max_cost,
            )
        return ""


def _skipped() -> Rejected:
    return Rejected(Outcome.SKIPPED, "Skipped by the user.")


def _refuse_stale(_: inbox.Request) -> str:
    raise UserError("The loop ended before it took this, so nothing has changed.")
