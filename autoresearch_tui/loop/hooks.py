"""The user's own scripts, run before and after each experiment with JSON on stdin."""

import json
from dataclasses import asdict

from autoresearch_tui.jobs.budget import DEFAULT_DISCARDS, Counts
from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail

_TIMEOUT_SECONDS = 60


def before_experiment(session: OpenSession, run: int) -> None:
    _call(session, session.spec.settings.before_hook, {"event": "before", "run": run})


def after_experiment(session: OpenSession, result: Result, counts: Counts) -> None:
    stalled = counts.without_gain > 0 and counts.without_gain % DEFAULT_DISCARDS == 0
    notice = "new_best" if result.status is Status.KEEP else "stall" if stalled else None
    _call(session, session.spec.settings.after_hook, {"event": "after", "notice": notice, **result.as_json()})


def after_stop(session: OpenSession, stop: Stop) -> None:
    notice = "halt" if stop.halted else None
    _call(session, session.spec.settings.after_hook, {"event": "stop", "notice": notice, **asdict(stop)})


def _call(session: OpenSession, command: str | None, message: dict[str, object]) -> None:
    """A hook informs; its failure is told, and never ends the loop."""
    if not command:
        return
    segment = session.history.segment
    standing = {
        "goal": session.spec.contract.goal,
        "branch": session.spec.refs.branch,
        "metric": segment.metric,
        "direction": segment.direction,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
    }

    def go_on_listening() -> bool:
        session.job.cancelled()
        return False

    finished = process.run(
        command,
        cwd=session.spec.files.project,
        stdin=json.dumps({**standing, **message}) + "\n",
        timeout=_TIMEOUT_SECONDS,
        cancelled=go_on_listening,
        owner=session.spec.owner,
    )
    if not finished.ok:
        how = "timed out" if finished.timed_out else f"failed with exit code {finished.exit_code}"
        session.job.warn(f"The hook `{one_line(command, 60)}` {how}. {tail(finished.output, lines=1)}")
