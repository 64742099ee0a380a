"""What a job tells whoever runs it. The type says what happened; the text is only ever shown."""

import json
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class JobEvent:
    text: str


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
