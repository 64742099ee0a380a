"""What a reader wants to know afterwards: how long the best took, what worked and what did not."""

import heapq
import math
from dataclasses import dataclass

from autoresearch_tui.analysis.gain import kept_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import format_duration, format_money, format_pct
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.reports import facts
from autoresearch_tui.reports.gains import gain_of_run, headline_gain
from autoresearch_tui.reports.review import freshest
from autoresearch_tui.text import counted, one_line

_MOST_CAUSES = 8
_CAUSES = {
    "too_small": "too small a gain",
    "failed_check": "failed the check",
    "guardrail": "broke a guardrail",
    "holdout": "failed the holdout",
    "changed": "answered differently",
    "empty": "changed nothing",
    "repeat": "tried before",
    "looked_better": "despite a gain",
    "timeout": "timed out",
    "out_of_money": "cut short by the budget",
    Status.DISCARD: "discarded",
    Status.CRASH: "crashed",
}


@dataclass(frozen=True, slots=True)
class Story:
    """Of the last segment. Runs are given by their index in it."""

    session: Session
    keeps: list[int]
    failures: list[int]
    """Without those that were kept at a later try."""
    experiments: int
    experiments_to_best: int | None

    @classmethod
    def of(cls, session: Session) -> "Story":
        segment = session.segment
        keeps, failures, to_best = [], [], None
        for index, run in enumerate(segment.runs):
            if run is segment.baseline and not segment.tally.baseline_is_experiment:
                continue
            if run.status is Status.KEEP:
                keeps.append(index)
            elif run.status in (Status.DISCARD, Status.CRASH):
                failures.append(index)
            if run is segment.best:
                to_best = len(keeps) + len(failures)
        experiments, runs = len(keeps) + len(failures), segment.runs
        last_kept = {
            key: index for index in keeps for key in (runs[index].tree, runs[index].description) if key
        }
        failures = [
            index
            for index in failures
            if runs[index].status is Status.CRASH
            or max(last_kept.get(key, 0) for key in (runs[index].tree, runs[index].description)) <= index
        ]
        return cls(session, keeps, failures, experiments, to_best)

    def largest(self, indices: list[int], most: int) -> list[int]:
        """Those with the highest gain, in the order in which they ran."""
        return sorted(heapq.nlargest(most, indices, key=self._gain))

    def closest(self, most: int) -> tuple[str, list[int]]:
        """A heading, and the changes that worked but lost, the best first."""
        measured = [index for index in self.failures if self._was_measured(index)]
        cut = f"The {most:,} of {len(measured):,} that came closest" if len(measured) > most else "Measured"
        return f"{cut}, best first", heapq.nlargest(most, measured, key=self._gain)

    def failed(self, most: int) -> tuple[str, list[int]]:
        """A heading, and the other changes: what failed the check comes first, then crashes."""
        runs = self.session.segment.runs
        rest = [index for index in self.failures if not self._was_measured(index)]
        rest.sort(key=lambda i: (runs[i].outcome != Outcome.FAILED_CHECK, runs[i].status is not Status.CRASH))
        cut = f" ({most:,} of {len(rest):,})" if len(rest) > most else ""
        return f"Failed or not measured{cut}", rest[:most]

    def _was_measured(self, index: int) -> bool:
        run = self.session.segment.runs[index]
        broke = run.status is Status.CRASH or run.outcome == Outcome.FAILED_CHECK
        return not broke and self._gain(index) > -math.inf

    def causes(self) -> str:
        """Why experiments were not kept, the commonest first."""
        return ", ".join(
            f"{number:,} {cause}" for cause, number in causes(self.session.segment)[:_MOST_CAUSES]
        )

    def headlines(self) -> facts.Facts:
        """The gain comes first, as it was last measured."""
        rows = sorted(facts.result_facts(self.session), key=lambda row: not row[0].endswith(" gain"))
        if fresh := freshest(self.session):
            loops = ("Estimated gain", "Audited gain", "Baseline", "Best")
            rows = [
                ("Fresh gain", fresh.gain),
                ("Before and after", f"{fresh.before} and {fresh.after}: {fresh.evidence}"),
                *((f"{label} in the loop" if label in loops else label, text) for label, text in rows),
            ]
        if self.experiments_to_best:
            rows.append(("Iterations to the best", f"{self.experiments_to_best:,} of {self.experiments:,}"))
        if self.session.segment.cost_usd is None and self.experiments:
            rows.append(("Cost", "none reported"))
        if seconds := span(self.session.segment):
            rows.append(("First run to last", format_duration(seconds)))
        if len(self.session.segments) > 1 and (cost := total_cost(self.session)):
            rows.append(("Cost of all segments", format_money(cost)))
        return rows + [row for row in facts.state_facts(self.session) if row[0] == "State"]

    def _gain(self, index: int) -> float:
        gain = gain_of_run(self.session.segment, index)
        return -math.inf if gain is None else gain


def cause_of(run: Run) -> str:
    """Why the run was not kept, in a few words."""
    return _worded(run.outcome or run.status)


def causes(segment: Segment) -> list[tuple[str, int]]:
    """Each with its count, the commonest first."""
    return [(_worded(word), count) for word, count in segment.tally.causes.most_common()]


def _worded(word: str) -> str:
    return _CAUSES.get(word) or one_line(word, 40).replace("_", " ")


def total_cost(session: Session) -> float | None:
    costs = [segment.cost_usd for segment in session.segments if segment.cost_usd is not None]
    return sum(costs) if costs else None


def segment_line(segment: Segment) -> str:
    """An earlier segment in one sentence."""
    line = f"{segment.metric or 'unnamed metric'}: {counted(len(segment.runs), 'run')}, {segment.verdicts.kept:,} kept"
    if segment.baseline and segment.best:
        start, end = segment.format(segment.baseline.value), kept_text(segment)
        gain = headline_gain(segment)
        line += f", {start} to {end} ({format_pct(gain)}, {'audited' if segment.audit else 'estimated'})"
    return line


def span(segment: Segment) -> float:
    """The seconds from its first run to its last."""
    first, last = (segment.runs[0].timestamp, segment.runs[-1].timestamp) if segment.runs else (None, None)
    return max(last - first, 0) if first and last else 0
