"""Notices a benchmark tool's results in what a command prints, so that those are measured."""

import re
from contextlib import suppress

from autoresearch_tui.referee.benchmark_tools.suite import GEOMEAN, Suite, primary_of, read_suite
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import strip_escapes
from autoresearch_tui.workflows.plan.plan import Measure


class TimesATool(Exception):
    """A tool fills the time that it is given, so its duration says nothing of the code's speed."""

    def __init__(self, instead: Measure) -> None:
        self.instead = instead


def check_not_timing_a_tool(measure: Measure, output: str) -> None:
    """`measure time` passes the output on behind a bar."""
    if not measure.untimed:
        return
    text = re.sub(r"(?m)^\| ", "", output)
    try:
        primary = primary_of(read_suite(text), None)
    except MetricError as error:  # The next dry run shows what is wrong with them.
        raise TimesATool(Measure(measure.untimed, "", recipe=measure.recipe)) from error
    if primary:
        score = primary[1]
        raise TimesATool(Measure(measure.untimed, "", score.unit, score.direction, measure.recipe))


def scores_in(output: str) -> Suite:
    """Each benchmark, after their mean if there are several. Empty if one has failed."""
    with suppress(MetricError):
        suite = read_suite(strip_escapes(output))
        mean = primary_of(suite, GEOMEAN) if len(suite) > 1 else None
        return {GEOMEAN: mean[1], **suite} if mean else suite
    return {}
