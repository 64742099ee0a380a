"""The loop itself."""

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import inbox
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.ending import wrap_up
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.final_audit import audit_if_time_allows, seconds_to_reserve
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.opening import open_experiments
from autoresearch_tui.loop.progress import progress_line
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, Stopped, halt_for
from autoresearch_tui.loop.turn import AgentTurns
from autoresearch_tui.loop.undo import undo_keep


def run_loop(lab: Lab, agent: Agent, tally: Tally) -> Stop:
    brief, limits = lab.brief, lab.pulse.limits
    lab.recorder.event(
        "start",
        mode=brief.mode,
        agent=agent.name,
        branch=brief.refs.branch,
        max_runs=limits.runs,
        max_minutes=limits.minutes,
    )
    try:
        experiments = open_experiments(lab, from_memory=lab.pulse.is_taking_over)
        stop = _experiment_until_stopped(lab, experiments, AgentTurns(lab, agent, tally), tally)
        if stop is HANDED_OVER:
            experiments.save_memory()
            return stop
        if not stop.halted and stop.rule != "quit":
            audit_if_time_allows(lab)
    except Stopped as stopped:
        stop = stopped.stop
    except (UserError, OSError) as error:
        stop = halt_for(error)
    return wrap_up(lab, stop, tally)


def _experiment_until_stopped(lab: Lab, experiments: Experiments, turns: AgentTurns, tally: Tally) -> Stop:
    try:
        while (stop := next_stop(lab, experiments, tally)) is None:
            hooks.before_experiment(lab, lab.recorder.session.next_run)
            result = experiments.conduct(turns.propose)
            account_for(lab, result, tally)
            if result.halt:
                return result.halt
    except Stopped as stopped:
        return stopped.stop
    return stop


def next_stop(lab: Lab, experiments: Experiments, tally: Tally) -> Stop | None:
    """Between experiments: heeds the user, waits while paused, and says whether a rule ends the loop."""
    pulse, files = lab.pulse, lab.brief.files
    while True:
        pulse.raise_if_cancelled()
        _undo_as_asked(lab, experiments)
        left = pulse.seconds_left
        if stop := rule_reached(
            pulse.limits, tally, time_is_up=left is not None and left <= seconds_to_reserve(lab)
        ):
            return stop
        if pulse.handing_over:
            return HANDED_OVER
        if not files.pause_sentinel.exists():
            return None
        lab.say("Paused: the pause sentinel is set. `autoresearch-tui resume` goes on; `quit` ends the loop.")
        pulse.wait(
            "paused",
            "",
            lambda: (
                not files.pause_sentinel.exists() or pulse.handing_over or inbox.waiting(files.inbox, "undo")
            ),
            clock_runs=False,
        )


def account_for(lab: Lab, result: Result, tally: Tally) -> None:
    tally.count(result.status, result.outcome, result.reason, result.usage.cost_usd)
    lab.pulse.live.runs_done, lab.pulse.live.cost_usd = tally.runs, tally.cost_usd
    lab.say(progress_line(result, tally.runs, lab.pulse.limits.runs, lab.recorder.session.segment.unit))
    hooks.after_experiment(lab, result, tally)


def _undo_as_asked(lab: Lab, experiments: Experiments) -> None:
    for request in inbox.waiting(lab.brief.files.inbox, "undo"):
        request.remove()
        try:
            lab.say(undo_keep(lab.brief, lab.recorder, int(request.number("run") or 0)))
        except UserError as refusal:
            lab.say(f"Not undone. {refusal}")
            lab.pulse.tell(f"Not undone. {refusal}")
        experiments.follow_log()
