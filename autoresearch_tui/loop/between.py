"""What happens between experiments."""

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import inbox
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.final_audit import seconds_to_reserve
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.progress import progress_line
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import HANDED_OVER, Stop
from autoresearch_tui.loop.undo import undo_keep


def next_stop(lab: Lab, experiments: Experiments, tally: Tally) -> Stop | None:
    """Between experiments: heeds the user, waits while paused, and says whether a rule ends the loop."""
    pulse, files = lab.pulse, lab.brief.files
    while True:
        pulse.raise_if_cancelled()
        _undo_as_asked(lab, experiments)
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
            lambda: (
                not files.pause_sentinel.exists() or pulse.handing_over or inbox.waiting(files.inbox, "undo")
            ),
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


def _undo_as_asked(lab: Lab, experiments: Experiments) -> None:
    for request in inbox.waiting(lab.brief.files.inbox, "undo"):
        request.remove()
        try:
            lab.say(undo_keep(lab.brief, lab.recorder, int(request.number("run") or 0)))
        except UserError as refusal:
            lab.say(f"Not undone. {refusal}")
            lab.pulse.tell(f"Not undone. {refusal}")
        experiments.follow_log()
