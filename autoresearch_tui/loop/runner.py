"""The loop itself."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.final_audit import audit_if_time_allows, seconds_to_reserve
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.opening import open_experiments
from autoresearch_tui.loop.progress import progress_line
from autoresearch_tui.loop.stops import Stop, Stopped, halt_for
from autoresearch_tui.loop.turn import AgentTurns
from autoresearch_tui.reports.markdown import summary_markdown


def run_loop(lab: Lab, agent: Agent) -> Stop:
    brief, tally = lab.brief, Tally()
    lab.recorder.event(
        "start",
        mode=brief.mode,
        agent=agent.name,
        branch=brief.refs.branch,
        max_runs=brief.limits.runs,
        max_minutes=brief.limits.minutes,
    )
    try:
        stop = _experiment_until_stopped(lab, agent, tally)
        if not stop.halted and stop.rule != "quit":
            audit_if_time_allows(lab)
    except Stopped as stopped:
        stop = stopped.stop
    except (UserError, OSError) as error:
        stop = halt_for(error)
    return _wrap_up(lab, stop, tally)


def _experiment_until_stopped(lab: Lab, agent: Agent, tally: Tally) -> Stop:
    experiments = open_experiments(lab)
    turns = AgentTurns(lab, agent, tally)
    pulse, limits = lab.pulse, lab.brief.limits
    while True:
        left = pulse.seconds_left
        if stop := rule_reached(
            limits, tally, time_is_up=left is not None and left <= seconds_to_reserve(lab)
        ):
            return stop
        if lab.brief.files.pause_sentinel.exists():
            lab.say(
                "Paused: the pause sentinel is set. `autoresearch-tui resume` goes on; `quit` ends the loop."
            )
            pulse.wait_while_paused()
            lab.say("Resumed.")
        try:
            pulse.raise_if_cancelled()
            result = experiments.conduct(turns.propose)
        except Stopped as stopped:
            return stopped.stop
        turns.forget_notes()
        tally.count(result)
        pulse.live.runs_done, pulse.live.cost_usd = tally.runs, tally.cost_usd
        lab.say(progress_line(result, tally.runs, limits.runs, lab.recorder.session.segment.unit))
        if result.halt:
            return result.halt


def _wrap_up(lab: Lab, stop: Stop, tally: Tally) -> Stop:
    brief, limits = lab.brief, lab.brief.limits
    # On a full disk the user still gets the reason, and the next start rebuilds the rest.
    with suppress(OSError):
        lab.recorder.event("stop", rule=stop.rule, reason=stop.reason, cure=stop.cure, halted=stop.halted)
        lab.pulse.end()
        session = lab.recorder.session
        if session.total_runs:
            lab.recorder.refresh_derived()
            minutes = lab.pulse.seconds_used / 60
            summary = summary_markdown(
                session,
                stop.rule,
                stop.reason,
                stop.cure,
                brief.mode,
                tally.runs,
                limits.runs,
                minutes,
                limits.minutes,
            )
            brief.files.summaries.mkdir(exist_ok=True)
            path = brief.files.summaries / f"summary-{datetime.now():%Y-%m-%dT%H-%M-%S-%f}"[:-3]
            write_atomically(path.with_suffix(".md"), summary)
            return replace(stop, summary=str(path.with_suffix(".md")))
    return stop
