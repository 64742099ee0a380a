"""Results go to stdout; progress and messages go to stderr."""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import printable

if TYPE_CHECKING:
    from autoresearch_tui.ui.themed_app import ThemedApp

_T = TypeVar("_T")


def show(text: str) -> None:
    print(printable(text))


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, sort_keys=True, allow_nan=False))


def say(text: str) -> None:
    with suppress(OSError):  # A terminal or pipe that has gone must not end a loop.
        print(printable(text), file=sys.stderr, flush=True)


def fail(problem: str, cure: str = "") -> int:
    say(f"error: {problem.rstrip()}\n{cure}".rstrip())
    return 1


def run_app(app: "ThemedApp[_T]", name: str, way_round: str) -> _T | None:
    """The one place that starts a full-screen app."""
    answer = app.run()
    if app.return_code:
        raise UserError(f"The {name} failed, as shown above.", way_round)
    return answer


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))
