"""The terminal: results go to stdout, messages and questions to stderr, and an app takes all of it."""

import gc
import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import redact_data
from autoresearch_tui.text import printable

if TYPE_CHECKING:
    from pathlib import Path

    from autoresearch_tui.jobs.stop_rules import Stop
    from autoresearch_tui.journal.discovery import Source
    from autoresearch_tui.loop.job import LoopJob
    from autoresearch_tui.metric import Direction
    from autoresearch_tui.ui.themed_app import ThemedApp

_T = TypeVar("_T")


def show(text: str) -> None:
    print(printable(text))


def show_json(value: object) -> None:
    print(json.dumps(redact_data(value), indent=2, sort_keys=True, allow_nan=False))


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


def open_app(
    source: "Source",
    *,
    fullscreen: bool = False,
    metric: str | None = None,
    direction: "Direction | None" = None,
    launch: "LoopJob | None" = None,
    projects: "Path | None" = None,
) -> "Stop | None":
    gc.disable()  # Start-up makes next to no garbage. The app collects again after its first frame.
    from autoresearch_tui.ui.app import DashboardApp

    commands = [(command.usage, command.summary) for command in COMMANDS]
    app = DashboardApp(
        source,
        commands=commands,
        fullscreen=fullscreen,
        metric=metric,
        direction=direction,
        launch=launch,
        projects=projects,
    )
    run_app(app, "dashboard", "The session's files are unharmed.")
    if app.driver.error:
        raise app.driver.error
    return app.stop


def agrees(question: str) -> bool:
    """Asked on stderr, so that it is never part of a result. The end of input is a no."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
