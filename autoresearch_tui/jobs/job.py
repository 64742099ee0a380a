"""A job is a long piece of work that can be interrupted, and tells of its progress in typed events."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from autoresearch_tui.redaction import redact

Answer = TypeVar("Answer")


@dataclass(frozen=True, slots=True)
class JobEvent:
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", redact(self.text))


class Progressed(JobEvent):
    """A routine step. The dashboard shows these its own way, from the log and the live status."""


class Warned(JobEvent):
    """Something that the user should hear of, and that no pane shows."""


class Advised(JobEvent):
    """A way to do better, when nothing is wrong."""


class Undone(JobEvent):
    """A keep has been taken back."""


Listener = Callable[[JobEvent], object]
_FOR_DASHBOARDS = {kind.__name__: kind for kind in (Warned, Advised, Undone)}


def notice_line(event: JobEvent) -> str:
    """For dashboards in other processes. Nothing for an event that they have no use for."""
    kind = type(event).__name__
    return json.dumps([kind, event.text]) + "\n" if kind in _FOR_DASHBOARDS else ""


def read_notice(line: str) -> JobEvent | None:
    try:
        kind, text = json.loads(line)
        return _FOR_DASHBOARDS[kind](str(text))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


class Job(ABC, Generic[Answer]):
    """Making one only reads, and refuses what cannot work. Then `run` does the work, in any thread."""

    _listener: Listener | None = None

    def run(self, listener: Listener | None = None) -> Answer:
        self._listener = listener
        return self.work()

    @abstractmethod
    def work(self) -> Answer: ...

    @abstractmethod
    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        """Safe from any thread, and from a signal handler."""

    def emit(self, event: JobEvent) -> None:
        if self._listener:
            self._listener(event)

    def say(self, text: str) -> None:
        self.emit(Progressed(text))

    def advise(self, text: str) -> None:
        self.emit(Advised(text))

    def warn(self, text: str) -> None:
        self.emit(Warned(text))
