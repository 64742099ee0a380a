"""Which way is better, for a log that does not say."""

from dataclasses import dataclass

from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.metric_names import suggested_direction
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome

_VOTES_TO_OUTWEIGH_A_NAME = 3


@dataclass(slots=True)
class Votes:
    """A keep votes for the way that it moved from the keep before, and a discard for the other way."""

    lower: int = 0
    higher: int = 0
    reference: float | None = None

    def add(self, run: Run) -> None:
        value, status = run.value, run.status
        if value is None:
            return
        if self.reference is None:
            self.reference = run.before
        judged_by_value = status in (Status.KEEP, Status.DISCARD) and run.outcome != Outcome.FAILED_CHECK
        if judged_by_value and self.reference is not None and value != self.reference:
            for_lower = (value < self.reference) == (status is Status.KEEP)
            weight = 2 if status is Status.KEEP else 1  # A discard often has other causes than its value.
            self.lower += weight * for_lower
            self.higher += weight * (not for_lower)
        if status in KEPT or self.reference is None:
            self.reference = value


def infer_direction(votes: Votes, metric: str | None) -> tuple[Direction | None, bool]:
    """The likelier direction, and whether it is a close call."""
    suggested = suggested_direction(metric)
    fewer, more = sorted((votes.lower, votes.higher))
    if fewer == more:
        return suggested, False
    leader = Direction.LOWER if votes.lower > votes.higher else Direction.HIGHER
    if more < 2 * fewer:
        return suggested or leader, suggested is not leader
    return leader, suggested not in (None, leader) and more - fewer < _VOTES_TO_OUTWEIGH_A_NAME
