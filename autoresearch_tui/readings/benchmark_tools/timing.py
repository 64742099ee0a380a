"""One benchmark's result, as its tool gives it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import one_line

BYTES, ALLOCS = "bytes_per_op", "allocs_per_op"


class Timing(NamedTuple):
    name: str
    value: float
    unit: str
    """A time, a time for each `op`, or `ops` in a time. Empty for a benchmark that gives none of these."""
    group: str = ""
    """What tells it from others of its name, such as its package."""
    may_repeat: bool = False
    """Whether its name and group, seen again, are the same benchmark."""
    allocations: Mapping[str, float] = MappingProxyType({})
    """BYTES and ALLOCS, where the tool gives them."""


def failed(tool: str, said: str) -> MetricError:
    return MetricError(f"A benchmark failed, as {tool} reports: {one_line(said, 200)}")


def unreadable(line: str, cure: str = "Have the tool print it plainly, or leave it out.") -> MetricError:
    return MetricError(f'The result "{one_line(line, 200)}" cannot be read. {cure}')
