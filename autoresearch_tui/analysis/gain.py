"""The gain of a whole segment: the one figure that every screen, report and prompt quotes."""

from dataclasses import dataclass
from typing import Literal

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.tally import moved
from autoresearch_tui.journal.events import Run
from autoresearch_tui.readings.names import is_in_points
from autoresearch_tui.text import listed

Basis = Literal["audited", "paired", "logged"]


@dataclass(frozen=True, slots=True)
class Gain:
    pct: float | None
    basis: Basis
    """`paired` where the paired gains lead elsewhere than the logged values do."""
    value: float | None
    """The latest keep's value on the baseline's scale, so that the two differ by `pct`."""
    from_zero: bool = False
    """The baseline is 0, whether measured or a placeholder, and no percentage can be taken from it."""
    since: Run | None = None
    """The keep that `pct` is then counted from."""
    unsure: str = ""

    @classmethod
    def of(cls, segment: Segment) -> "Gain":
        baseline, audit = segment.baseline, segment.audit
        if audit and audit.improvement_pct is not None:
            best = segment.best.value if segment.best else None
            if segment.paired and segment.direction and baseline and baseline.value and best is not None:
                best = moved(baseline.value, audit.improvement_pct, segment.direction, best)
            return cls(audit.improvement_pct, "audited", best)
        value, latest = segment.kept_level, segment.latest_keep
        basis: Basis = "paired" if latest and value != latest.value else "logged"
        if segment.unsure:
            return cls(None, basis, value, unsure=segment.unsure)
        if not baseline or baseline.value != 0 or not value:
            return cls(segment.gain_pct, basis, value)
        since = segment.tally.first_nonzero_best
        if since is None or since is latest or value == since.value:
            return cls(None, basis, value, from_zero=True)
        return cls(segment.gain_between(since.value, value), basis, value, from_zero=True, since=since)

    @property
    def caveat(self) -> str:
        """Why the gain is missing, or is not counted from the baseline."""
        if self.unsure:
            return f"no gain shown: {self.unsure} unsure"
        if self.since:
            return f"since run {self.since.number}: the baseline is 0"
        return "no percentage: the baseline is 0" if self.from_zero else ""


def gain_in_points(segment: Segment) -> float | None:
    """None unless the metric is one whose gain is told that way."""
    start, end = segment.baseline.value if segment.baseline else None, Gain.of(segment).value
    if (
        start is None
        or end is None
        or not segment.direction
        or not is_in_points(segment.metric or "", segment.unit)
    ):
        return None
    return segment.direction.sign * round(end - start, 9)


def flagged_share(segment: Segment) -> float | None:
    """How much of the way from baseline to best the flagged keeps went, from 0 to 1, by their own gains."""
    if not (places := segment.flagged_places):
        return 0.0
    start = segment.baseline.value if segment.baseline else None
    end = segment.level_before(len(segment.runs))
    if start is None or end is None or start == end:
        return None
    steps = ((segment.level_before(at), segment.level_before(at + 1)) for at in places)
    moves = (after - before for before, after in steps if before is not None and after is not None)
    return min(max(sum(moves) / (end - start), 0.0), 1.0)


def flagged_text(segment: Segment) -> str:
    """What goes beside a total. Empty if no keep is flagged."""
    if not (keeps := segment.flagged_keeps):
        return ""
    share = flagged_share(segment)
    if len(keeps) == segment.verdicts.kept:
        part = "all"
    else:
        part = "part" if share is None else f"about {min(max(share, 0.01), 0.99):.0%}"
    numbers = listed((str(run.number) for run in keeps), 12)
    return f"{part} of the gain rests on flagged run{'s' * (len(keeps) > 1)} {numbers}"


def kept_text(segment: Segment) -> str:
    """The value of the present code, as it goes with the gain."""
    latest = segment.latest_keep
    return _marked(segment, Gain.of(segment).value, latest.value if latest else None)


def kept_label(segment: Segment) -> str:
    return "Latest keep" if segment.has_slipped else "Best"


def best_text(segment: Segment) -> str:
    return segment.format(segment.best.value) if segment.best and segment.has_slipped else kept_text(segment)


def value_text(segment: Segment, index: int) -> str:
    return _marked(segment, segment.value_at(index), segment.runs[index].value)


def _marked(segment: Segment, value: float | None, logged: float | None) -> str:
    """`≈` marks a value that is worked out from a gain, and was logged as another."""
    text = segment.format(value)
    return text if text == segment.format(logged) else f"≈{text}"
