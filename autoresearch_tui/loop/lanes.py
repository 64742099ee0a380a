"""Several experiments at once. Each lane is the ordinary experiment, in a thread and a worktree of its own."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.between import account_for, next_stop, rule_now
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, Stopped, quit_requested
from autoresearch_tui.loop.turn import AgentTurns

_TICK = 0.05
_LETS_OTHERS_FINISH = ("exhausted", "time_budget", HANDED_OVER.rule)


class Lanes:
    def __init__(
        self, lab: Lab, experiments: Experiments, new_agent: Callable[[], Agent], tally: Tally
    ) -> None:
        self._lab = lab
        self._experiments = experiments
        self._tally = tally
        self._running: dict[Future[Stop | None], Result] = {}
        self._turns = [
            AgentTurns(lab, new_agent(), tally, lane, self._running.values())
            for lane in range(lab.brief.settings.parallel)
        ]
        self._next_run = lab.recorder.session.next_run
        self._first_run_after_verdict = self._next_run
        self._winding_down: Stop | None = None
        self._ending: Stop | None = None

    def run(self) -> Stop:
        lab = self._lab
        with ThreadPoolExecutor(len(self._turns), "lane") as pool, lab.ledger.held():
            try:
                while True:
                    if not self._running and (stop := self._ending or self._winding_down or self._rest()):
                        return stop
                    while self._may_start():
                        self._start(pool)
                    with lab.ledger.released():
                        done = wait(list(self._running), _TICK, FIRST_COMPLETED).done
                    for future in done:
                        self._finish(future)
            except BaseException:
                lab.pulse.request_stop(quit_requested("another lane failed"))
                raise

    def _rest(self) -> Stop | None:
        try:
            return next_stop(self._lab, self._tally)
        except Stopped as stopped:
            return stopped.stop

    def _may_start(self) -> bool:
        pulse, files = self._lab.pulse, self._lab.brief.files
        runs, busy = pulse.limits.runs, len(self._running)
        if self._ending or self._winding_down or busy == len(self._turns):
            return False
        # These are heeded once every lane is idle.
        held = pulse.cancelled() or pulse.handing_over or files.pause_sentinel.exists()
        return (
            not held
            and not rule_now(self._lab, self._tally)
            and (runs is None or self._tally.runs + busy < runs)
        )

    def _start(self, pool: ThreadPoolExecutor) -> None:
        lane = min(set(range(len(self._turns))) - {result.lane for result in self._running.values()})
        result = Result(self._next_run, lane=lane)
        self._next_run += 1
        hooks.before_experiment(self._lab, result.run)
        self._running[pool.submit(self._work, result)] = result

    def _work(self, result: Result) -> Stop | None:
        with self._lab.ledger.held():
            try:
                self._experiments.conduct(self._turns[result.lane].propose, result)
            except Stopped as stopped:
                return stopped.stop
            account_for(self._lab, result, self._tally)
            if result.halt:  # At once, so that no other lane records a keep after it.
                self._lab.pulse.request_stop(result.halt)
            return result.halt

    def _finish(self, future: Future[Stop | None]) -> None:
        run = self._running.pop(future).run
        stop = future.result()
        # A verdict may give the agent more to try, so only a turn begun after the last can find nothing left.
        if stop is None:
            self._first_run_after_verdict = self._next_run
            if self._winding_down and self._winding_down.rule == "exhausted":
                self._winding_down = None
        elif stop.rule == "exhausted" and run < self._first_run_after_verdict:
            return
        elif stop.rule in _LETS_OTHERS_FINISH:
            self._winding_down = stop
        else:
            self._ending = self._ending or stop
            self._lab.pulse.request_stop(stop)
