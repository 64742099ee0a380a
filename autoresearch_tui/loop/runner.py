"""The loop itself. It takes a step, which fills in a run's result, and what to do after each run."""

import time
from collections.abc import Callable

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.handover import hand_over
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.jobs.stop_rules import (
    HANDED_OVER,
    Stop,
    Stopped,
    StopRule,
    halt_for,
    ralph_halt,
    rule_reached,
)
from autoresearch_tui.journal.live import Mode, Phase
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.agent.course import set_course
from autoresearch_tui.loop.job import LoopJob
from autoresearch_tui.loop.measure.audit import seconds_to_reserve
from autoresearch_tui.loop.night import Night
from autoresearch_tui.loop.record.ending import wrap_up
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Trait, having
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.base import saved_notice

Step = Callable[[Result], object]
"""May raise Rejected, which ends the run, or Stopped, which ends the loop."""
AfterRun = Callable[[Result], Stop | None]


def run_loop(
    job: LoopJob, session: OpenSession, work: Callable[[], Stop], *, branch: str | None = None
) -> Stop:
    """Logs the start and the stop of `work`, however it ends. A loop with a branch of keeps gets a summary."""
    limits, live = job.budget.limits, job.status.live
    facts = {"mode": live.mode, "agent": live.agent, "branch": branch}
    session.recorder.event("start", **facts, max_runs=limits.runs, max_minutes=limits.minutes)
    try:
        stop = work()
    except Stopped as stopped:
        stop = stopped.stop
    except (UserError, OSError, MemoryError) as error:
        stop = halt_for(error)
    if stop.rule is not StopRule.HANDED_OVER:
        return wrap_up(session, job.reword(stop), summarise=branch is not None)
    hand_over(job, *job.succession(), session.spec.repository.private_folder / "handover.json")
    return stop


def run_steps(
    session: OpenSession, step: Step, after: AfterRun | None = None, night: Night | None = None
) -> Stop:
    """One run after another. parallel.py does the same with several at once."""
    try:
        while (stop := next_stop(session, night)) is None:
            result = Result(session.history.next_run)
            hooks.before_experiment(session, result.run)
            if stop := run_step(session, step, result, after):
                break
    except Stopped as stopped:
        return stopped.stop
    return stop


def run_step(session: OpenSession, step: Step, result: Result, after: AfterRun | None = None) -> Stop | None:
    conduct(session, step, result)
    if not result.is_logged:
        session.job.say(result.reason)
        return None
    budget = session.budget
    budget.counts.count(result.outcome, result.reason, result.usage.cost_usd, is_free=result.is_free)
    session.job.say(result.line(budget.counts.runs, budget.limits.runs, session.history.segment.unit))
    budget.counts.agent_has_answered |= bool(result.usage.output_tokens)
    set_course(session)
    hooks.after_experiment(session, result, budget.counts)
    return result.halt or (after(result) if after else None)


def conduct(session: OpenSession, step: Step, result: Result) -> None:
    """Runs the step, and records its result."""
    began = time.monotonic()
    try:
        with session.job.working_on(result.run, result.worker):
            step(result)
    except Rejected as rejection:
        result.outcome, result.reason = rejection.outcome, one_line(redact(rejection.reason))
        result.error, result.halt = rejection.error, rejection.halt
    except Stopped:
        if result.attempt:
            session.job.warn(saved_notice(session.spec.refs.withdraw(result.run, result.attempt)))
        raise
    if session.spec.mode is Mode.RALPH and result.outcome in having(Trait.BREACH):
        result.halt = ralph_halt(result.outcome, result.reason)
    result.seconds = time.monotonic() - began
    session.recorder.result(result)


def next_stop(session: OpenSession, night: Night | None = None) -> Stop | None:
    """Between runs: heeds the user, waits while paused, and says whether a rule ends the loop."""
    while True:
        session.job.raise_if_cancelled()
        if stop := rule_now(session):
            return stop
        if session.job.is_handing_over:
            return HANDED_OVER
        if wait_while_paused(session):
            continue
        if not (night and night.is_due):
            return None
        night.recover()


def rule_now(session: OpenSession) -> Stop | None:
    session.budget.reserve_seconds = seconds_to_reserve(session)
    return rule_reached(session.budget)


def wait_while_paused(session: OpenSession) -> bool:
    job, sentinel = session.job, session.spec.files.pause_sentinel
    if not sentinel.exists():
        return False
    job.say("Paused: the pause sentinel is set. `autoresearch-tui resume` goes on; `quit` ends the loop.")
    job.wait(Phase.PAUSED, "", lambda: not sentinel.exists() or job.is_handing_over, clock_runs=False)
    return True
