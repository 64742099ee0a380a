"""Several experiments at once. Each worker is the ordinary experiment, in a thread and a worktree of its own."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.jobs.status import TICK
from autoresearch_tui.jobs.stop_rules import Stop, Stopped, StopRule, quit_requested
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.night import Night
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.runner import next_stop, rule_now, run_step
from autoresearch_tui.loop.session import OpenSession

_LETS_OTHERS_FINISH = (StopRule.EXHAUSTED, StopRule.TIME_BUDGET, StopRule.HANDED_OVER)


class Workers:
    def __init__(
        self, session: OpenSession, experiments: Experiments, new_agent: Callable[[], Agent], night: Night
    ) -> None:
        self._session = session
        self._night = night
        self._running: dict[Future[Stop | None], Result] = {}
        self._steps = [
            experiments.step_of(new_agent(), worker, self._running.values())
            for worker in range(session.spec.settings.parallel)
        ]
        self._next_run = session.history.next_run
        self._first_run_after_verdict = self._next_run
        self._winding_down: Stop | None = None
        self._ending: Stop | None = None

    def run(self) -> Stop:
        session = self._session
        with ThreadPoolExecutor(len(self._steps), "worker") as pool, session.lock.held():
            try:
                while True:
                    if not self._running and (stop := self._ending or self._winding_down or self._rest()):
                        return stop
                    while self._may_start():
                        self._start(pool)
                    with session.lock.released():
                        done = wait(list(self._running), TICK, FIRST_COMPLETED).done
                    for future in done:
                        self._finish(future)
            except BaseException:
                session.job.request_stop(quit_requested("another worker failed"))
                raise

    def _rest(self) -> Stop | None:
        try:
            return next_stop(self._session, self._night)
        except Stopped as stopped:
            return stopped.stop

    def _may_start(self) -> bool:
        job, files = self._session.job, self._session.spec.files
        runs, busy = job.budget.runs_left, len(self._running)
        if self._ending or self._winding_down or busy == len(self._steps):
            return False
        # These are heeded once every worker is idle.
        held = job.cancelled() or job.is_handing_over or files.pause_sentinel.exists() or self._night.is_due
        return not held and not rule_now(self._session) and (runs is None or busy < runs)

    def _start(self, pool: ThreadPoolExecutor) -> None:
        worker = min(set(range(len(self._steps))) - {result.worker for result in self._running.values()})
        result = Result(self._next_run, worker=worker)
        self._next_run += 1
        hooks.before_experiment(self._session, result.run)
        self._running[pool.submit(self._work, result)] = result

    def _work(self, result: Result) -> Stop | None:
        with self._session.lock.held():
            try:
                stop = run_step(self._session, self._steps[result.worker], result)
            except Stopped as stopped:
                return stopped.stop
            if stop:  # At once, so that no other worker records a keep after it.
                self._session.job.request_stop(stop)
            return stop

    def _finish(self, future: Future[Stop | None]) -> None:
        run = self._running.pop(future).run
        stop = future.result()
        # A verdict may give the agent more to try, so only a turn begun after the last can find nothing left.
        if stop is None:
            self._first_run_after_verdict = self._next_run
            if self._winding_down and self._winding_down.rule == StopRule.EXHAUSTED:
                self._winding_down = None
        elif stop.rule == StopRule.EXHAUSTED and run < self._first_run_after_verdict:
            return
        elif stop.rule in _LETS_OTHERS_FINISH:
            self._winding_down = stop
        else:
            self._ending = self._ending or stop
            self._session.job.request_stop(stop)
