"""Tells a user who is away what begins to need them, and how a loop ended: by `after_hook`, and through Apprise."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from autoresearch_tui.analysis.activity import Activity
from autoresearch_tui.analysis.attention import NeedKind, attention
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.callbacks import Say
from autoresearch_tui.redaction import NOTIFY_VARIABLE, redact_data
from autoresearch_tui.reports.facts import result_facts
from autoresearch_tui.reports.gains import headline_gain
from autoresearch_tui.system import process
from autoresearch_tui.system.extras import how_to_install
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.repository import cache_folder, digest

_HOOK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Hook:
    command: str
    project: Path

    @property
    def is_trusted(self) -> bool:
        """Settings may come with a clone, and opening a dashboard must not run them."""
        return os.path.lexists(_mark(self))

    def trust(self) -> None:
        _is_first(self)

    def distrust(self) -> None:
        _mark(self).unlink(missing_ok=True)

    def run(self, message: Mapping[str, object], warn: Say, **options: Any) -> None:
        """A hook informs; its failure is told, and ends nothing."""
        line = json.dumps(redact_data(message)) + "\n"
        finished = process.run(self.command, cwd=self.project, stdin=line, timeout=_HOOK_SECONDS, **options)
        if not finished.ok:
            how = "timed out" if finished.timed_out else f"failed with exit code {finished.exit_code}"
            warn(f"The hook `{one_line(self.command, 60)}` {how}. {tail(finished.output, lines=1)}")


def standing(session: Session) -> dict[str, object]:
    """What every message to a hook holds."""
    segment = session.segment
    return {
        "goal": session.name,
        "branch": session.branch,
        "metric": segment.metric,
        "direction": segment.direction,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
        "gain_pct": headline_gain(segment),
    }


class Notifier:
    """Follows one log. It sends from a thread, so that a slow service holds up nothing."""

    def __init__(self, warn: Say, hook: Hook | None, facts: Mapping[str, object] | None = None) -> None:
        """`facts` replace those that the log gives the hook."""
        self._warn, self._hook, self._facts = warn, hook, facts or {}
        self._seen: set[object] | None = None
        self._sender = ThreadPoolExecutor(1, "notifier")
        if urls() and not find_spec("apprise"):
            warn(_without_apprise())

    def look(self, session: Session) -> None:
        """What holds at the first look is no news."""
        first = next((run for segment in session.segments for run in segment.runs), None)
        origin = (session.source.log.resolve(), first and (first.timestamp, first.commit, first.value))
        news = {(origin, key): (text, message) for key, text, message in _news(session)}
        for key, (text, message) in news.items():
            if self._seen is not None and key not in self._seen:
                self.send(session, key, text, message)
        self._seen = {*(self._seen or ()), *news}

    def send(self, session: Session, key: object, text: str, message: Mapping[str, object] | None) -> None:
        if (hook := self._hook) and message and hook.is_trusted:
            whole = {**standing(session), **self._facts, **message}
            self._once((key, hook), lambda: hook.run(whole, self._warn))
        if urls():
            figures = (f"{label}: {one_line(value)}" for label, value in result_facts(session))
            title, body = f"autoresearch: {one_line(session.name, 80)}", "\n".join([one_line(text), *figures])
            self._once((key, urls()), lambda: [self._warn(fault) for fault in push(title, body)])

    def close(self, *, wait: bool) -> None:
        self._sender.shutdown(wait)

    def _once(self, key: object, send: Callable[[], object]) -> None:
        self._sender.submit(lambda: _is_first(key) and send())


def _news(session: Session) -> Iterator[tuple[object, str, Mapping[str, object] | None]]:
    """For each: what tells it from any other, its text, and the hook's message."""
    now, event = time.time(), session.record.last_start_or_stop
    was_killed = session.halted and event is not None and event.kind == "start"
    for need in attention(session, Activity.of(session, now), now):
        if need.kind is not NeedKind.HALT or was_killed:
            message = {"event": "attention", "notice": None, "kind": need.kind, "message": need.message}
            yield (len(session.segments), need.kind, need.since), need.message, message
    if (reason := session.stop_reason) and not was_killed:
        # A loop of ours tells its hook itself. Another tool's says only why it stopped.
        stop = {"rule": None, "reason": reason, "cure": "", "halted": False, "summary": ""}
        word = "Halted" if event and session.halted else "Stopped"
        key = ("stop", event.timestamp if event else session.stop_count)
        told = None if event else {"event": "stop", "notice": None, **stop}
        yield key, f"{word}: {reason} {session.stop_cure}", told


def _mark(key: object) -> Path:
    return cache_folder() / "notified" / digest(key)


def _is_first(key: object) -> bool:
    """Of the loop and the dashboards that see the same thing, only one makes its file."""
    with suppress(OSError):  # Better twice than never.
        _mark(key).parent.mkdir(parents=True, exist_ok=True)
        try:
            _mark(key).touch(exist_ok=False)
        except FileExistsError:
            return False
    return True


def urls() -> list[str]:
    return os.environ.get(NOTIFY_VARIABLE, "").split()


def push(title: str, body: str) -> list[str]:
    """Sends to each URL, and returns the faults. They name a URL by its place, since all of it is secret."""
    if not find_spec("apprise"):
        return [_without_apprise()]
    from apprise import Apprise

    faults = []
    for place, url in enumerate(urls(), 1):
        service, name = Apprise(), f"URL {place} of {NOTIFY_VARIABLE}"
        if not service.add(url):
            faults.append(f"{name} is not one that Apprise can use. Check its spelling.")
        elif not service.notify(body, title, body_format="text"):
            faults.append(f"A notice to {name} was not delivered. Check the URL and the network.")
    return faults


def _without_apprise() -> str:
    return f"{NOTIFY_VARIABLE} is set, but nothing can be sent without Apprise. {how_to_install('notify')}"
