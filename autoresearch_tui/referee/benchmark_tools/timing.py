"""One benchmark's result, as its tool gives it."""

from typing import NamedTuple

from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import one_line


class Timing(NamedTuple):
    name: str
    value: float
    unit: str
    """A time, a time for each `op`, or `ops` in a time."""
    group: str = ""
    """What tells it from others of its name, such as its package."""
    may_repeat: bool = False
    """Whether its name and group, seen again, are the same benchmark."""


def failed(tool: str, said: str) -> MetricError:
    return MetricError(f"A benchmark failed, as {tool} reports: {one_line(said, 200)}")
