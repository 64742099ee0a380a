"""The loop itself. Each worker has a step, which fills in a run's result, and runs it until a rule says stop."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.handover import hand_over
from autoresearch_tui.jobs.status import TICK
from autoresearch_tui.jobs.stop_rules import (
    HANDED_OVER,
    Stop,
    Stopped,
    StopRule,
    Violation,
    halt_for,
    quit_requested,
    ralph_halt,
    rule_reached,
    target_reached,
)
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.agent.course import set_course
from autoresearch_tui.loop.audit_job import seconds_to_reserve
from autoresearch_tui.loop.job import LoopJob
from autoresearch_tui.loop.night import Night
from autoresearch_tui.loop.record.ending import wrap_up
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Rejected, Trait, having
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.base import saved_notice

Step = Callable[[Result], object]
"""May raise Rejected, which ends the run, or Stopped, which ends the loop."""
AfterRun = Callable[[Result], Stop | None]

_LETS_OTHERS_FINISH = (StopRule.EXHAUSTED, StopRule.TIME_BUDGET, StopRule.HANDED_OVER)


def run_loop(
    job: LoopJob, session: OpenSession, work: Callable[[], Stop], *, branch: str | None = None
) -> Stop:
    """Logs the start and the stop of `work`, however it ends. A loop with a branch of keeps gets a summary."""
    limits, live = job.budget.limits, job.status.live
    facts = {"mode": live.mode, "agent": live.agent, "branch": branch}
    if (
        branch
        and not session.history.total_runs
        and (base := session.spec.repository.current_branch()) != branch
    ):
        facts["base_branch"] = base
    session.recorder.event("start", **facts, max_runs=limits.max_runs, max_minutes=limits.max_minutes)
    with hooks.notifying(session) as tell_of:
        try:
            stop = work()
        except Stopped as stopped:
            stop = stopped.stop
        except (UserError, OSError, MemoryError) as error:
            stop = halt_for(error)
        if stop.rule is not StopRule.HANDED_OVER:
            tell_of(stop := wrap_up(session, job.reword(stop), summarise=branch is not None))
            return stop
    hand_over(job, *job.succession(), session.spec.repository.private_folder / "handover.json")
    return stop


class Scheduler:
    """Gives each idle worker the next run. Workers take turns under the session's lock, and wait without it."""

    def __init__(
        self, session: OpenSession, after: AfterRun | None = None, night: Night | None = None
    ) -> None:
        """`after` may run experiments itself, so it follows only the runs of a sole worker."""
        self._session, self._after, self._night = session, after, night
        self._futures: dict[Future[Stop | None], Result] = {}
        self.running = self._futures.values()
        """A live view of the runs that are under way in threads."""
        self._begun_before_verdict: set[Future[Stop | None]] = set()
        self._winding_down: Stop | None = None
        self._ending: Stop | None = None

    def run(self, steps: Sequence[Step]) -> Stop:
        """`steps` has one for each worker."""
        session = self._session
        with ThreadPoolExecutor(len(steps), "worker") as pool, session.lock.held():
            try:
                while True:
                    if not self.running:
                        if stop := self._ending or self._winding_down or self._between_runs():
                            return stop
                        self._start(steps, pool)
                    while 0 < len(self.running) < len(steps) and self._may_start_another():
                        self._start(steps, pool)
                    with session.lock.released():
                        done = wait(list(self._futures), TICK, FIRST_COMPLETED).done
                    for future in done:
                        del self._futures[future]
                        self._heed(future.result(), is_outdated=future in self._begun_before_verdict)
            except Stopped as stopped:
                self._end_others(stopped.stop)
                return stopped.stop
            except BaseException:
                self._end_others(quit_requested("another worker failed"))
                raise

    def _between_runs(self) -> Stop | None:
        """While every worker is idle: heeds the user, waits while paused, and says whether a rule ends the loop."""
        session = self._session
        while True:
            session.job.raise_if_cancelled()
            if stop := self._rule_reached():
                return stop
            if session.job.is_handing_over:
                return HANDED_OVER
            if wait_while_paused(session):
                continue
            if not (self._night and self._night.is_due):
                return None
            self._night.recover()

    def _may_start_another(self) -> bool:
        job, files = self._session.job, self._session.spec.files
        if self._ending or self._winding_down or (self._night and self._night.is_due):
            return False
        is_held = job.cancelled() or job.is_handing_over or files.pause_sentinel.exists()
        runs = job.budget.runs_left
        return not is_held and not self._rule_reached() and (runs is None or len(self.running) < runs)

    def _rule_reached(self) -> Stop | None:
        self._session.budget.reserve_seconds = seconds_to_reserve(self._session)
        budget = self._session.budget
        return target_reached(budget.limits, self._session.history.segment) or rule_reached(budget)

    def _start(self, steps: Sequence[Step], pool: ThreadPoolExecutor) -> None:
        session = self._session
        worker = min(set(range(len(steps))) - {other.worker for other in self.running})
        result = Result(
            max([session.history.next_run, *(other.run + 1 for other in self.running)]), worker=worker
        )
        hooks.before_experiment(session, result.run)
        if len(steps) == 1:  # It needs no thread, and nobody is there to wait for.
            self._ending = run_step(session, steps[worker], result, self._after)
        else:
            self._futures[pool.submit(self._work, steps[worker], result)] = result

    def _work(self, step: Step, result: Result) -> Stop | None:
        with self._session.lock.held():
            try:
                stop = run_step(self._session, step, result)
            except Stopped as stopped:
                return stopped.stop
            if stop:  # At once, so that no other worker records a keep after it.
                self._end_others(stop)
            return stop

    def _heed(self, stop: Stop | None, *, is_outdated: bool) -> None:
        # A verdict may give the agent more to try, so only a turn begun after the last can find nothing left.
        if stop is None:
            self._begun_before_verdict = set(self._futures)
            if self._winding_down and self._winding_down.rule is StopRule.EXHAUSTED:
                self._winding_down = None
        elif stop.rule not in _LETS_OTHERS_FINISH:
            self._ending = self._ending or stop
            self._end_others(stop)
        elif not (stop.rule is StopRule.EXHAUSTED and is_outdated):
            self._winding_down = stop

    def _end_others(self, stop: Stop) -> None:
        if self.running:
            self._session.job.request_stop(stop)


def run_step(session: OpenSession, step: Step, result: Result, after: AfterRun | None = None) -> Stop | None:
    conduct(session, step, result)
    if not result.is_logged:
        session.job.say(result.reason)
        return None
    budget = session.budget
    budget.counts.count(result.outcome, result.reason, result.usage.cost_usd, is_free=result.is_free)
    session.job.say(result.line(budget.counts.runs, budget.limits.max_runs, session.history.segment))
    budget.counts.agent_has_answered |= bool(result.usage.output_tokens)
    set_course(session, result)
    hooks.after_experiment(session, result, budget.counts)
    return result.halt or (after(result) if after else None)


def conduct(session: OpenSession, step: Step, result: Result) -> None:
    """Runs the step, and records its result."""
    began = time.monotonic()
    session.spec.learn_secrets()  # A .env may have changed.
    try:
        with session.job.working_on(result.run, result.worker):
            step(result)
    except Rejected as rejection:
        result.outcome, result.reason = rejection.outcome, one_line(rejection.reason)
        result.error = rejection.error
        result.halt = rejection.halt if isinstance(rejection, Violation) else None
    except Stopped:
        if result.attempt:
            session.job.warn(saved_notice(session.spec.refs.withdraw(result.run, result.attempt)))
        raise
    if session.spec.mode is Mode.RALPH and result.outcome in having(Trait.BREACH):
        result.halt = ralph_halt(result.outcome, result.reason)
    result.phases = session.status.take_phases(result.run)
    result.seconds = time.monotonic() - began
    session.recorder.result(result)


def wait_while_paused(session: OpenSession) -> bool:
    job, sentinel = session.job, session.spec.files.pause_sentinel
    if not sentinel.exists():
        return False
    job.say("Paused: the pause sentinel is set. `autoresearch-tui resume` goes on; `quit` ends the loop.")
    job.wait(Phase.PAUSED, "", lambda: not sentinel.exists() or job.is_handing_over, clock_runs=False)
    return True
