"""Whether a loop is alive: the time since its log last grew, against its usual pace."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from autoresearch_tui.analysis.session import PACE_RUNS, Session
from autoresearch_tui.text import counted

Level = Literal["active", "late", "quiet"]

MINUTE, HOUR, DAY = 60, 3600, 86_400
_LATE_PACES, _QUIET_PACES = 3, 10
_SOONEST_LATE, _SOONEST_QUIET = MINUTE, 10 * MINUTE
_ASSUMED_PACE = 5 * MINUTE


@dataclass(frozen=True, slots=True)
class Activity:
    level: Level
    age: float | None
    """Seconds since the last run. None before the first."""
    pace: float | None
    """The usual seconds from one run to the next, if the log tells."""

    @classmethod
    def of(cls, session: Session, now: float) -> "Activity":
        last = _last_run_at(session)
        pace = _pace(run.timestamp for run in session.segment.runs[-PACE_RUNS:]) or _pace(session.arrivals)
        # A loop that has just been started again is not late by the days that it stood still.
        since = max(last or 0, session.live.pid_started if session.live else 0)
        level = level_after(now - since, pace) if since else "quiet"
        return cls(level, None if last is None else max(now - last, 0), pace)

    @property
    def summary(self) -> str:
        if self.age is None:
            return ""
        usually = f", usually every {rough_duration(self.pace)}" if self.pace else ""
        return f"last run {rough_duration(self.age)} ago{usually}"


def level_after(seconds: float, pace: float | None) -> Level:
    pace = pace or _ASSUMED_PACE
    if seconds > max(_QUIET_PACES * pace, _SOONEST_QUIET):
        return "quiet"
    return "late" if seconds > max(_LATE_PACES * pace, _SOONEST_LATE) else "active"


def rough_duration(seconds: float) -> str:
    if seconds < 2 * MINUTE:
        return f"{max(round(seconds), 1)}s"
    if seconds < 2 * DAY:
        return f"{round(seconds / MINUTE)} min" if seconds < 2 * HOUR else f"{round(seconds / HOUR)} hours"
    days = seconds / DAY
    if days < 60:
        return counted(round(days), "day")
    return counted(round(days / 30.4), "month") if days < 730 else counted(round(days / 365.25), "year")


def _last_run_at(session: Session) -> float | None:
    if not session.segment.runs:
        return None
    if session.arrivals:
        return session.arrivals[-1]
    # A copy or checkout renews the file's time, so the row's comes first. But no row is newer than its file.
    times = (session.segment.runs[-1].timestamp, session.modified_at)
    return min(filter(None, times), default=None)


def _pace(times: Iterable[float | None]) -> float | None:
    """Rows that were written together, and breaks of over a day, say nothing of it."""
    gaps = [new - old for old, new in pairwise(sorted(filter(None, times))) if 0 < new - old <= DAY]
    return median(gaps) if gaps[1:] else None
