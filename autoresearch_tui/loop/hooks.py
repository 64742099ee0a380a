"""The user's own scripts, run before and after each experiment with JSON on stdin."""

import json
from dataclasses import asdict

from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import DEFAULT_DISCARDS, Tally
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import Stop
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail

_TIMEOUT_SECONDS = 60


def before_experiment(lab: Lab, run: int) -> None:
    _call(lab, lab.brief.settings.before_hook, {"event": "before", "run": run})


def after_experiment(lab: Lab, result: Result, tally: Tally) -> None:
    stalled = tally.without_gain > 0 and tally.without_gain % DEFAULT_DISCARDS == 0
    notice = "new_best" if result.status is Status.KEEP else "stall" if stalled else None
    _call(lab, lab.brief.settings.after_hook, {"event": "after", "notice": notice, **result.as_json()})


def after_stop(lab: Lab, stop: Stop) -> None:
    notice = "halt" if stop.halted else None
    _call(lab, lab.brief.settings.after_hook, {"event": "stop", "notice": notice, **asdict(stop)})


def _call(lab: Lab, command: str | None, message: dict[str, object]) -> None:
    """A hook informs; its failure is told, and never ends the loop."""
    if not command:
        return
    segment = lab.recorder.session.segment
    standing = {
        "goal": lab.brief.contract.goal,
        "branch": lab.brief.refs.branch,
        "metric": segment.metric,
        "direction": segment.direction,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
    }

    def go_on_listening() -> bool:
        lab.pulse.cancelled()
        return False

    finished = process.run(
        command,
        cwd=lab.brief.files.project,
        stdin=json.dumps({**standing, **message}) + "\n",
        timeout=_TIMEOUT_SECONDS,
        cancelled=go_on_listening,
        owner=lab.brief.owner,
    )
    if not finished.ok:
        how = "timed out" if finished.timed_out else f"failed with exit code {finished.exit_code}"
        lab.say(f"The hook `{one_line(command, 60)}` {how}. {tail(finished.output, lines=1)}")
