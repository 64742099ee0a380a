"""Holds the number and names of a candidate's metric lines against the best's."""

from collections.abc import Sequence

from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.memory import Observations, Printout
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import counted, listed, one_line


def metric_lines(case: Case) -> Findings:
    assert case.measured
    before, after = (case.measured.samples[side] for side in Side)
    usual = (
        Printout.of(before)
        if before
        else case.benchmark.memory.recall(Observations).printouts.get(case.old_tree)
    )
    if usual and not case.rig.settings.wall_time:
        yield _compare(usual, after, case.metric.name or "")


def _compare(best: Printout, candidate: Sequence[Sample], name: str) -> Finding | None:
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


def _finding(message: str, *, is_shown: bool = False) -> Finding:
    return Finding(Suspicion(SuspicionKind.METRIC_LINES, message), is_shown)
