"""Where the benchmark spends its time: a profile, as it is stored and as it is told."""

from dataclasses import asdict, dataclass
from typing import Any

from autoresearch_tui.text import one_line

MAX_HOT_SPOTS = 10
MAX_CHARS = 3600
"""Of a profile as text. Names and figures take about three characters to a token."""


@dataclass(frozen=True, slots=True)
class HotSpot:
    function: str
    file: str
    """Relative to the project."""
    line: int
    """Where the function begins."""
    share: float
    """Of the profiled time, from 0 to 1: its own, and that of the code outside the scope that it calls."""
    callers: tuple[str, ...] = ()
    """Its dearest chain of callers in the project, nearest first."""
    mostly_in: str = ""
    """The function outside the scope that takes most of its time, if one does."""
    lines: tuple[tuple[int, float], ...] = ()
    """Its dearest lines, each with its share of the profiled time."""

    @property
    def lines_text(self) -> str:
        return ", ".join(f"line {line} {share:.0%}" for line, share in self.lines)

    @property
    def is_function(self) -> bool:
        """As opposed to a module's top level, which has no place of its own in its file."""
        return self.function != "<module>"


@dataclass(frozen=True, slots=True)
class Profile:
    hot_spots: tuple[HotSpot, ...] = ()
    """Dearest first."""
    seconds: float = 0.0
    """The time of which the shares are parts."""
    output: str = ""
    """What the user's own profiler printed or, for a goal that is not time, what is left to do."""
    note: str = ""
    """One line: why there is nothing, or what is missing."""
    run: int | None = None
    """The baseline or keep whose code was profiled."""

    @property
    def is_empty(self) -> bool:
        return not (self.hot_spots or self.output)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        """For an agent or a terminal, in at most MAX_CHARS."""
        lines = [self.note] if self.note else []
        lines += map(_told, self.hot_spots)
        lines += (f"    {line}" for line in self.output.splitlines())
        told = "\n".join(lines)
        return told if len(told) <= MAX_CHARS else told[:MAX_CHARS].rpartition("\n")[0]


def _told(spot: HotSpot) -> str:
    inside = f", mostly in {one_line(spot.mostly_in, 60)}" if spot.mostly_in else ""
    callers = f"; called by {one_line(' < '.join(spot.callers), 120)}" if spot.callers else ""
    lines = f"; {spot.lines_text}" if spot.lines else ""
    place = f"{one_line(spot.file, 200)}:{spot.line}"
    return f"- {spot.share:.0%} {one_line(spot.function, 80)} ({place}){inside}{callers}{lines}"
