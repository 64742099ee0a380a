"""The loop itself."""

from collections.abc import Callable

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.errors import UserError
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.between import account_for, next_stop
from autoresearch_tui.loop.ending import wrap_up
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.final_audit import audit_if_time_allows
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.lanes import Lanes
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.opening import open_experiments
from autoresearch_tui.loop.recovery import reconcile
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, Stopped, halt_for
from autoresearch_tui.loop.turn import AgentTurns


def run_loop(lab: Lab, new_agent: Callable[[], Agent], tally: Tally) -> Stop:
    brief, limits = lab.brief, lab.pulse.limits
    lab.recorder.event(
        "start",
        mode=brief.mode,
        agent=lab.pulse.live.agent,
        branch=brief.refs.branch,
        max_runs=limits.runs,
        max_minutes=limits.minutes,
    )
    lab.pulse.takes = ("budget", "ask")
    try:
        start = reconcile(lab.brief, lab.recorder, lab.say)
        experiments = open_experiments(lab, start, from_memory=lab.pulse.is_taking_over)
        lab.pulse.on_poll = experiments.undo_as_asked
        if brief.settings.parallel > 1:
            stop = Lanes(lab, experiments, new_agent, tally).run()
        else:
            stop = _one_at_a_time(lab, experiments, AgentTurns(lab, new_agent(), tally), tally)
        lab.pulse.takes, lab.pulse.on_poll = (), None
        if stop is HANDED_OVER:
            experiments.save_memory()
            return stop
        if not stop.halted and stop.rule != "quit":
            audit_if_time_allows(lab, experiments.stations.first)
    except Stopped as stopped:
        stop = stopped.stop
    except (UserError, OSError, MemoryError) as error:
        stop = halt_for(error)
    return wrap_up(lab, stop, tally)


def _one_at_a_time(lab: Lab, experiments: Experiments, turns: AgentTurns, tally: Tally) -> Stop:
    try:
        while (stop := next_stop(lab, tally)) is None:
            hooks.before_experiment(lab, lab.recorder.session.next_run)
            result = experiments.conduct(turns.propose)
            account_for(lab, result, tally)
            if result.halt:
                return result.halt
    except Stopped as stopped:
        return stopped.stop
    return stop
