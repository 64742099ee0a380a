"""The gains that are shown. A search for security flaws has none: finding more is not better code."""

from autoresearch_tui.analysis.gain import Gain
from autoresearch_tui.analysis.segment import Segment

FOUND_METRIC = "findings_found"


def counts_flaws(segment: Segment) -> bool:
    return segment.config.ours and segment.metric == FOUND_METRIC


def headline_gain(segment: Segment) -> float | None:
    return None if counts_flaws(segment) else Gain.of(segment).pct


def logged_gain(segment: Segment) -> float | None:
    """Only for the JSON keys that have always meant this."""
    return None if counts_flaws(segment) else segment.logged_gain_pct


def gain_of_run(segment: Segment, index: int) -> float | None:
    return None if counts_flaws(segment) else segment.delta_pct(index)
