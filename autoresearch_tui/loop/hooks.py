"""The user's own scripts, run before and after each experiment with JSON on stdin."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.callbacks import ignore
from autoresearch_tui.jobs.budget import DEFAULT_DISCARDS, Counts
from autoresearch_tui.jobs.notifier import Hook, Notifier, standing, urls
from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession

_LOOK_SECONDS = 0.5


def before_experiment(session: OpenSession, run: int) -> None:
    _call(session, session.spec.settings.before_hook, {"event": "before", "run": run})


def after_experiment(session: OpenSession, result: Result, counts: Counts) -> None:
    stalled = counts.without_gain > 0 and counts.without_gain % DEFAULT_DISCARDS == 0
    notice = "new_best" if result.status is Status.KEEP else "stall" if stalled else None
    _call(session, session.spec.settings.after_hook, {"event": "after", "notice": notice, **result.as_json()})


def after_stop(session: OpenSession, stop: Stop) -> None:
    notice = "halt" if stop.halted else None
    _call(session, session.spec.settings.after_hook, {"event": "stop", "notice": notice, **asdict(stop)})


@contextmanager
def notifying(session: OpenSession) -> Iterator[Callable[[Stop], object]]:
    """Follows the loop's files as a dashboard would, since a need can begin while the loop waits.

    Give the stop to what it yields.
    """
    files, command = session.spec.files, session.spec.settings.after_hook
    if not (command or urls()):
        yield ignore
        return
    if hook := Hook(command, files.project) if command else None:
        hook.trust()
    watch, is_over = Watch(Source(files, files.log)), threading.Event()
    notifier = Notifier(session.job.warn, hook, _terms(session))
    stops: list[Stop] = []

    def look() -> None:
        watch.poll()
        notifier.look(watch.session)

    def follow() -> None:
        while not is_over.wait(_LOOK_SECONDS):
            look()

    look()
    follower = threading.Thread(target=follow, name="attention")
    follower.start()
    try:
        yield stops.append
    finally:
        is_over.set()
        follower.join()
        look()
        if stops and not watch.session.stop_reason:  # The disk is full, or the session was deleted.
            notifier.send(session.history, time.time(), f"Halted: {stops[0].reason} {stops[0].cure}", None)
        notifier.close(wait=True)


def _terms(session: OpenSession) -> dict[str, object]:
    return {"goal": session.spec.contract.goal, "branch": session.spec.refs.branch}


def _call(session: OpenSession, command: str | None, message: dict[str, object]) -> None:
    def go_on_listening() -> bool:
        session.job.cancelled()
        return False

    if command:
        whole = {**standing(session.history), **_terms(session), **message}
        hook = Hook(command, session.spec.files.project)
        hook.run(whole, session.job.warn, cancelled=go_on_listening, owner=session.spec.owner)
