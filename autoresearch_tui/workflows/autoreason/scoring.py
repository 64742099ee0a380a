"""Who wins a pass, and when the tournament is over."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

VERSIONS = ("A", "B", "AB")
"""The incumbent, its revision and their merger, in the order that breaks ties."""
STREAK_TO_STOP = 2


def borda(rankings: Iterable[Sequence[str]], versions: Sequence[str] = VERSIONS) -> dict[str, int]:
    """One point for the last place on a ballot, and one more for each place above it."""
    scores = dict.fromkeys(versions, 0)
    for ranking in rankings:
        for points, version in enumerate(reversed(ranking), 1):
            scores[version] += points
    return scores


def winner_of(scores: dict[str, int], barred: Collection[str] = ()) -> str:
    return max((version for version in VERSIONS if version not in barred), key=scores.__getitem__)


def has_quorum(valid: int, judges: int) -> bool:
    return 2 * valid > judges


def streak(winners: Sequence[str]) -> int:
    """How many of the latest passes the incumbent has won."""
    return len(list(takewhile("A".__eq__, reversed(winners))))


def has_converged(winners: Sequence[str]) -> bool:
    return streak(winners) >= STREAK_TO_STOP
