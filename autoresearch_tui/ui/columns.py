"""What can be asked of a run: each column of the history, as a figure to compare and as text to show."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice

from autoresearch_tui.analysis.activity import DAY
from autoresearch_tui.analysis.gain import value_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.metric import (
    Direction,
    format_duration,
    format_money,
    format_pct,
    format_value,
    gain_pct,
)
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.marks import change_text, local_time

SAMPLE = 30
"""How many of the newest runs decide which columns there are."""
MOST_METRICS = 40
SHORT_HEADER, LONGEST_HEADER = 14, 30
WORST = "worst side effect"
FIXED = ("run", "status", "value", "delta", "description")
_STATUS_RANKS = {status: -rank for rank, status in enumerate(Status)}
_WORD = re.compile(r"[A-Z]*[^A-Z_./ -]*[_./ -]*")


@dataclass(frozen=True)
class Column:
    key: str
    header: str
    figure: Callable[[int], float | None]
    """Of the run at that index of the segment."""
    text: Callable[[int], str]
    direction: Direction | None = None
    """Which way is better, if that is known."""
    metric: str = ""
    """The name of a secondary metric."""
    is_change: bool = False

    @property
    def name(self) -> str:
        return one_line(self.metric, 80) or self.key


def columns_of(segment: Segment, *, changes: bool = False, as_measured: bool = False) -> dict[str, Column]:
    """With `changes`, secondary metrics are in percent against the best of the run's time."""
    runs, names, scale = segment.runs, metric_names(segment), 10**segment.display_unit.places
    headers, rivals = short_names(names, segment.metric or ""), cache(partial(_rivals, segment))
    signs = {name: way.sign for name in names if (way := suggested_direction(name))}

    def value(index: int) -> float | None:
        figure = runs[index].value if as_measured else segment.value_at(index)
        return None if figure is None else figure * scale

    def level(name: str, index: int) -> float | None:
        return metrics.get(name) if (metrics := runs[index].metrics) else None

    def change(name: str, index: int) -> float | None:
        ours, theirs = level(name, index), rivals()[index].get(name)
        return None if ours is None or theirs is None else gain_pct(theirs, ours, Direction.HIGHER)

    def worst(index: int) -> tuple[float, str]:
        ours, theirs, found = runs[index].metrics or {}, rivals()[index], (0.0, "")
        for name, sign in signs.items():
            if (old := theirs.get(name)) and (loss := (old - ours.get(name, old)) / abs(old) * sign) > found[
                0
            ]:
                found = loss, name
        return found[0] * 100, found[1]

    def worst_text(index: int) -> str:
        name = worst(index)[1]
        return f"{headers[name]} {change_text(change(name, index)):>8}" if name else ""

    def duration(index: int) -> float | None:
        run, before = runs[index], runs[index - 1].timestamp if index else None
        gap = run.timestamp - before if run.timestamp and before else 0
        return run.seconds if run.seconds is not None else gap if 0 < gap <= DAY else None

    def duration_text(index: int) -> str:
        seconds = duration(index)
        return "–" if seconds is None else "≈" * (runs[index].seconds is None) + format_duration(seconds)

    def plain(
        key: str,
        figure: Callable[[int], float | None],
        show: Callable[[float | None], str] = format_value,
        direction: Direction | None = None,
    ) -> Column:
        return Column(key, key, figure, lambda index: show(figure(index)), direction)

    def secondary(name: str) -> Column:
        figure, show = partial(change if changes else level, name), change_text if changes else format_value
        key, way = f"metric {name}", suggested_direction(name)
        return Column(key, headers[name], figure, lambda index: show(figure(index)), way, name, changes)

    shown = (lambda index: segment.format(runs[index].value)) if as_measured else partial(value_text, segment)
    side_effect = Column(WORST, WORST, lambda at: worst(at)[0] or None, worst_text, Direction.LOWER, "", True)
    logged = [
        plain("time", lambda index: runs[index].timestamp, local_time),
        Column("duration", "duration", duration, duration_text),
        plain("cost", lambda index: runs[index].cost_usd, format_money),
    ]
    columns = [
        plain("run", lambda index: runs[index].number, "{}".format),
        plain("status", lambda index: _STATUS_RANKS[runs[index].status]),
        Column("value", "measured" if as_measured else "value", value, shown, segment.direction),
        plain("delta", partial(gain_of_run, segment), format_pct, Direction.HIGHER),
        *logged,
        *([side_effect] if signs else []),
        *map(secondary, names),
        plain("description", lambda index: None),
    ]
    recent = range(len(runs))[-SAMPLE:]
    lacking = [each.key for each in logged if all(each.figure(index) is None for index in recent)]
    return {column.key: column for column in columns if column.key not in lacking}


def metric_names(segment: Segment, most: int = MOST_METRICS) -> list[str]:
    """The secondary metrics that its newest runs report."""
    recent = reversed(segment.runs[-SAMPLE:])
    names = dict.fromkeys(name for run in recent for name in islice(run.metrics or (), most))
    return [name for name in names if name != segment.metric][:MOST_METRICS]


def short_names(names: list[str], beside: str) -> dict[str, str]:
    """A long name loses the words that it shares with others, for as long as the rest fits no other."""
    words = {name: [word for word in _WORD.findall(one_line(name, 200)) if word] for name in (beside, *names)}
    sharing = Counter(word for each in words.values() for word in set(each))
    short = {}
    for name in names:
        parts, others = [*words[name]], [{*each, "…"} for other, each in words.items() if other != name]
        for at, word in enumerate(parts[:-1]):
            rest = [*parts[:at], "…", *parts[at + 1 :]]
            is_long = len(re.sub("…+", "…", "".join(parts))) > SHORT_HEADER
            is_unit = len(word) <= 3 and not word[0].isdigit()
            if (
                is_long
                and not is_unit
                and sharing[word] > 1
                and not any(other.issuperset(rest) for other in others)
            ):
                parts = rest
        short[name] = one_line(re.sub("_?…+", "…", "".join(parts)), LONGEST_HEADER)
    return short


def _rivals(segment: Segment) -> list[dict[str, float]]:
    """For each run, the secondary metrics of the one that it had to beat."""
    first = segment.baseline
    kept = {first.value: first.metrics} if first else {}
    rivals = []
    for index, run in enumerate(segment.runs):
        rivals.append((run.status is not Status.BASELINE and kept.get(segment.best_before(index))) or {})
        if run.status in KEPT and run.value is not None:
            kept[run.value] = run.metrics
    return rivals
