"""Holds the number and names of a candidate's metric lines against the best's."""

from collections.abc import Sequence

from pydantic import BaseModel

from autoresearch_tui.loop.measure.cheats.witness import CheatFinding
from autoresearch_tui.referee.sampling import MetricLines, Sample
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import counted, listed, one_line


class Printout(BaseModel):
    """What some code prints in every sample."""

    lines: MetricLines | None
    """None if they vary."""
    names: set[str]

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Printout":
        lines = {each.lines for each in samples}
        names = set.intersection(*(set(each.secondary) for each in samples))
        return cls(lines=lines.pop() if len(lines) == 1 else None, names=names)


def check_metric_lines(best: Printout, candidate: Sequence[Sample], name: str) -> CheatFinding | None:
    name = one_line(name, 60)
    # The latest, since a first run may print less or more while it builds.
    before, now = best.lines, candidate[-1].lines
    if before and now and all(each.lines != before for each in candidate):
        if now.counted != before.counted:
            message = (
                f"{name} now comes from {counted(now.counted, 'METRIC line')}, and the best's from "
                f"{before.counted}. Only the benchmark may report the metric, and as often as before."
            )
            return _finding(message, is_shown=before.counted == 1 and candidate[-1].lines_differ)
        if now.overrules and not before.overrules:
            return _finding(f"A later METRIC line now takes the place of the one that gave {name}.")
    if gone := sorted(best.names.difference(*(each.secondary for each in candidate))):
        return _finding(
            f"The benchmark no longer prints {listed(one_line(each, 60) for each in gone)}. "
            "Check that it still runs to its end."
        )
    return None


def _finding(message: str, *, is_shown: bool = False) -> CheatFinding:
    return CheatFinding(Suspicion(SuspicionKind.METRIC_LINES, message), is_shown)
