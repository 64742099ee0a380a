"""What a night does where another loop would stop: it waits, longer each time, and tries again."""

import time
from collections.abc import Callable

from autoresearch_tui.callbacks import never
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.stop_rules import (
    HANDED_OVER,
    MAX_CRASHES,
    MAX_IDLE_TURNS,
    Stopped,
    StopRule,
    halt,
    rule_reached,
)
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.measurer import Measurer
from autoresearch_tui.measuring.requests import Baseline, Calibrate
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import format_duration
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.calibration import QUIETER
from autoresearch_tui.text import one_line

_LONGEST_REST = 900
_REST_BEFORE_MEASURING = 5


class Night:
    def __init__(self, session: OpenSession, measurer: Measurer) -> None:
        self._session = session
        self._measurer = measurer
        self._rested_after = 0
        self._failed_trials = 0

    @property
    def is_due(self) -> bool:
        """Whether `recover` must come before another experiment."""
        budget = self._session.budget
        counts = budget.counts
        is_fruitless = counts.unmeasured >= MAX_IDLE_TURNS and counts.runs > self._rested_after
        return budget.limits.is_night and (is_fruitless or counts.broken >= MAX_CRASHES)

    def recover(self) -> None:
        """No experiment may be under way."""
        session, counts = self._session, self._session.budget.counts
        if counts.broken >= MAX_CRASHES:
            self._try_the_best()
            return
        self._rested_after = counts.runs
        why = f"{counts.unmeasured} turns in a row brought nothing to measure."
        seconds = _doubled(1, counts.unmeasured - MAX_IDLE_TURNS)
        notes = len(notes_for_turn(session.spec.files))
        _rest(
            session, why, seconds, lambda: self._is_held() or len(notes_for_turn(session.spec.files)) > notes
        )

    def _try_the_best(self) -> None:
        """Tells the agent's mistakes from a broken machine, on which every further turn would be wasted."""
        session, segment = self._session, self._session.history.segment
        try:
            metric, best = MetricSpec(segment.metric, segment.direction, segment.unit), session.recorder.best
            self._measurer.serve(Calibrate(metric, best, best))
        except UserError as error:
            why = f"The best code fails too, so the agent is not called. {one_line(error.problem, 300)}"
            if not self._failed_trials:
                session.job.warn(why)
            _rest(session, why, _doubled(_REST_BEFORE_MEASURING, self._failed_trials), self._is_held)
            self._failed_trials += 1
            if rule_reached(session.budget):
                cure = "Mend the check or benchmark, and start again."
                raise Stopped(halt(StopRule.CRASHES, why, cure)) from error
        else:
            session.job.say("The best code passes the check and the benchmark, so the night goes on.")
            session.budget.counts.broken = self._failed_trials = 0

    def _is_held(self) -> bool:
        return self._session.spec.files.pause_sentinel.exists()


def quiet_baseline(session: OpenSession, take: Callable[[], Baseline]) -> Baseline:
    """A night waits for a noisy moment to pass. What it returns is too noisy only if none did."""
    baseline, rests = take(), 0
    while session.budget.limits.is_night and (noise := baseline.calibration.too_noisy):
        if not rests:
            session.job.warn(f"The night waits for a quieter moment. {noise} {QUIETER}")
        _rest(session, "The benchmark is too noisy just now.", _doubled(_REST_BEFORE_MEASURING, rests))
        if session.job.is_handing_over:
            raise Stopped(HANDED_OVER)
        if rule_reached(session.budget):
            break
        baseline, rests = take(), rests + 1
    return baseline


def _doubled(seconds: int, times: int) -> int:
    return min(seconds << min(times, 10), _LONGEST_REST)


def _rest(session: OpenSession, why: str, seconds: int, is_woken: Callable[[], bool] = never) -> None:
    job, live = session.job, session.status.live
    job.say(f"{why} Trying again in {format_duration(seconds)}.")
    until = live.waiting_until = time.time() + seconds
    try:
        job.wait(
            Phase.RESTING,
            why,
            lambda: time.time() >= until or job.is_handing_over or is_woken() or rule_reached(job.budget),
            clock_runs=True,
        )
    finally:
        live.waiting_until = None
