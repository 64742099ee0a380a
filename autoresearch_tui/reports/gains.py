"""The gains that are shown. A search for security flaws has none: finding more is not better code."""

from autoresearch_tui.analysis.segment import Segment

FOUND_METRIC = "findings_found"


def counts_flaws(segment: Segment) -> bool:
    return segment.config.ours and segment.metric == FOUND_METRIC


def logged_gain(segment: Segment) -> float | None:
    return None if counts_flaws(segment) else segment.gain_pct


def gain_of_run(segment: Segment, index: int) -> float | None:
    return None if counts_flaws(segment) else segment.delta_pct(index)
