"""Who wins a pass, and when the tournament is over."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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


def verdict(scores: dict[str, int], texts: Mapping[str, str], too_long: Collection[str]) -> tuple[str, str]:
    """The winner of a pass and, where that is not simply the version with the most points, why."""
    favourite = winner_of(scores)
    winner = winner_of(scores, too_long if len(too_long) < len(VERSIONS) else ())
    if winner != "A" and texts[winner].strip() == texts["A"].strip():
        return "A", f"{winner} is the same text as A, so A stays."
    return (
        winner,
        "" if winner == favourite else f"{favourite} is over the length limit, so the pass goes to {winner}.",
    )
