"""Results go to stdout; progress and messages go to stderr."""

import json
import sys
from contextlib import suppress

from autoresearch_tui.text import printable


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


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))
