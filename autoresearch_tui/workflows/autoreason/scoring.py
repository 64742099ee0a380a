"""From the judges' replies to a result: each one's ranking, who wins a pass, and when it is over."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile

VERSIONS = ("A", "B", "AB")
"""The incumbent, its revision and their merger, in the order that breaks ties."""
STREAK_TO_STOP = 2
_DECORATION = re.compile(r"[*_`#\"'“”‘’${}]|</?(?:b|strong|em|code)>|\\(?:boxed|text\w*|[()\[\]])")
_KEYWORD = re.compile(
    r"\b(?:rankings?|rank order|ranked|rank)\b(?P<aside>(?: ?\([^)]*\)|,? (?:from )?\w+ to \w+|,? \w+ first)?)"
    r"(?: is| are| as)? ?[:=>—–-]*",
    re.IGNORECASE,
)
_OPENS_LINE = re.compile(r"[\W\d]*(?:(?:my|the|final|overall|revised|corrected|updated) )*", re.IGNORECASE)
_BRACKETED = re.compile(r"\(([^()]*)\)")
_PLACE = re.compile(
    r"\b(?:\d(?:st|nd|rd)?\b[.):]?|(?:versions?|then|and|best|first|second|third|middle|last|worst|place)\b)",
    re.IGNORECASE,
)
_LABELS = re.compile(r"(?:[xyz]{1,3}\b|[\s,、;:>→≻»|\[\]()\-—–•]|<[xyz]>)*", re.IGNORECASE)
_BACKWARDS = re.compile(r"\b(?:worst|weakest)\b(?: first|(?! last).*\b(?:best|strongest))")
_LONGEST_LINE = 2000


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


class Unusable(Exception):
    """The reply is not what was asked for. The message completes "The reply ..."."""


def read_ranking(reply: str, labels: Sequence[str]) -> list[str]:
    """The labels, best first. The last ranking counts, because a judge may change its mind."""
    plain = _DECORATION.sub("", unicodedata.normalize("NFKC", reply)).replace("=>", ">")
    lines = [" ".join(line[-_LONGEST_LINE:].split()) for line in plain.splitlines() if line.strip()]
    for at in reversed(range(len(lines))):
        for keyword in reversed(list(_KEYWORD.finditer(lines[at]))):
            rest = lines[at][keyword.end() :]
            named = _named(rest) if re.search(r"\w", rest) else _listed(lines[at + 1 :])
            named = [label for label in named if label in labels]
            if sorted(named) == sorted(labels):
                return named[::-1] if _BACKWARDS.search(keyword["aside"].lower()) else named
            # Prose may speak of a ranking, but a broken verdict must not let an earlier one stand in for it.
            if named and _OPENS_LINE.fullmatch(lines[at][: keyword.start()]):
                raise Unusable(f"does not rank each of {', '.join(labels)} once, without ties")
    raise Unusable("has no RANKING line")


def _named(text: str) -> list[str]:
    """The labels with which the text begins."""
    text = _PLACE.sub(" ", text)
    if text.count("/") == 2:  # A single one marks a tie.
        text = text.replace("/", " ")
    text = _BRACKETED.sub(lambda aside: aside[0] if _LABELS.fullmatch(aside[1]) else " ", text)
    run = _LABELS.match(text)
    assert run
    named = re.findall("[XYZ]", run[0].upper())
    # In "Y, X, Z - Y is the clearest", the last label begins a comment.
    in_comment = text[run.end() : run.end() + 1].isalpha() and named and named[-1] in named[:-1]
    return named[:-1] if in_comment else named


def _listed(lines: list[str]) -> list[str]:
    """A ranking beneath its keyword: on one line, or one label a line."""
    named: list[str] = []
    for line in lines[:6]:
        found = _named(line)
        if not found and re.search(r"\w", line):
            break
        # "X is clear" and "Version X:" open an assessment in the order shown, not a ranking.
        if len(found) == 1 and not re.match(
            r"\W*(\d|best|first|second|third|middle|last|worst)", line.lower()
        ):
            found = found if re.fullmatch(r"\W*(version )?[xyz][\s,\]]*", line.lower()) else []
        named += found
    return named
