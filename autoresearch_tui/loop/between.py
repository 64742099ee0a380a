"""What happens between experiments."""

from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.final_audit import seconds_to_reserve
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.progress import progress_line
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import HANDED_OVER, Stop


def next_stop(lab: Lab, tally: Tally) -> Stop | None:
    """Between experiments: heeds the user, waits while paused, and says whether a rule ends the loop."""
    pulse, files = lab.pulse, lab.brief.files
    while True:
        pulse.raise_if_cancelled()
        if stop := rule_now(lab, tally):
            return stop
        if pulse.handing_over:
            return HANDED_OVER
        if not files.pause_sentinel.exists():
            return None
        lab.say("Paused: the pause sentinel is set. `autoresearch-tui resume` goes on; `quit` ends the loop.")
        pulse.wait(
            "paused",
            "",
            lambda: not files.pause_sentinel.exists() or pulse.handing_over,
            clock_runs=False,
        )


def rule_now(lab: Lab, tally: Tally) -> Stop | None:
    left = lab.pulse.seconds_left
    return rule_reached(
        lab.pulse.limits, tally, time_is_up=left is not None and left <= seconds_to_reserve(lab)
    )


def account_for(lab: Lab, result: Result, tally: Tally) -> None:
    tally.count(result.status, result.outcome, result.reason, result.usage.cost_usd)
    lab.pulse.live.runs_done, lab.pulse.live.cost_usd = tally.runs, tally.cost_usd
    lab.say(progress_line(result, tally.runs, lab.pulse.limits.runs, lab.recorder.session.segment.unit))
    hooks.after_experiment(lab, result, tally)
