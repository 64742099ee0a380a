"""Reads constraints out of a task as people write it, and notices those that it lacks."""

import re

from autoresearch_tui.workflows.autoreason.records import Terms

_AMOUNT = r"(?P<amount>\d{1,3}(?:,\d{3})+|\d{1,9})[ -](?P<unit>word|char)(?:acter)?s?\b"
_LIMITS = [
    re.compile(pattern)
    for pattern in (
        r"(?:\b(?:at most|up to|within|max(?:imum)?(?: length)?(?: of)?|limit(?:ed)?(?: it)?(?: of| to)?"
        r"|(?:no|not|never)(?: be)? (?:(?:more|longer) than|over|exceed(?:ing)?)|\d+ ?(?:-|–|to|and))"
        r"|(?<!\bno )(?<!\bnot )\b(?:under|below|(?:fewer|less|shorter) than)|<=?|≤)[.:]? ?" + _AMOUNT,
        r"(?<![\d,.])" + _AMOUNT + r",? (?:or (?:fewer|less)|at most|max|limit|tops)",
    )
]
_PART_BEFORE = re.compile(
    r"\b(?:each|every|per)\b|\b(?:with|add|include) an? \w+ of (?:between )?$"
    r"|\b(?:sentence|paragraph|line|bullet|item|section|title|heading|intro\w*)s? "
    r"(?:(?:must|should|be|of|is|are|stays?|between) )*$"
)
_PART_AFTER = re.compile(r"(?: long)?(?: for| in)? (?:each|every|per|apiece)\b")
_CUES = {
    "kind": r"plan|spec|prompt|proposal|readme|report|summary|memo|brief|policy|pitch|essay|article|guide"
    r"|manual|transcript|note|letter|e-?mail|post|abstract|announcement|runbook|rfc|design|extract",
    "boundaries": r"only|invent|source|no new|nothing new|leave out|(?:not|n't|never) (?:add|mention|change)",
    "shape": r"words?|char|page|section|paragraph|bullet|table|sentence|lines|list|length|short|heading",
    "criteria": r"must|should|so that|accept|criteri|needs? to|has to|ensure|make sure",
}
_EMPTY_WORDS = re.compile(
    "a|an|and|the|this|it|its|my|to|of|up|be|more|as|for|please|just|bit|little|make|improve|better|best|good"
    "|great|nice|nicer|fix|polish|refine|clean|tidy|enhance|rewrite|edit|review|document|doc|text|file|overall"
    "|quality|possible|you|can|much|really"
)
_FEWEST_TELLING_WORDS = 3


def with_stated_limits(terms: Terms) -> Terms:
    """A limit in words, such as "at most 300 words", is checked like one given by a flag."""
    found: dict[str, int] = {}
    stated = "\n".join([terms.task, terms.shape, *terms.criteria]).lower()
    for clause in re.split(r"[;\n]|[,.](?<!max\.) (?!max\b(?!\W*\d)|at most(?! \d))", stated):
        for limit in (match for pattern in _LIMITS for match in pattern.finditer(clause)):
            of_a_part = _PART_BEFORE.search(clause[: limit.start()]) or _PART_AFTER.match(clause, limit.end())
            if not of_a_part and (amount := int(limit["amount"].replace(",", ""))):
                found[limit["unit"]] = max(amount, found.get(limit["unit"], 0))
    limits = {
        "max_words": terms.max_words or found.get("word"),
        "max_chars": terms.max_chars or found.get("char"),
    }
    return terms.model_copy(update=limits)


def unstated(terms: Terms) -> list[str]:
    """Which of kind, boundaries, shape and criteria neither a flag nor the task speaks of."""
    given = {
        "kind": terms.kind,
        "boundaries": terms.boundaries or terms.mode == "source",
        "shape": terms.shape or terms.max_words or terms.max_chars,
        "criteria": terms.criteria,
    }
    task = terms.task.lower()
    return [name for name, cue in _CUES.items() if not given[name] and not re.search(rf"\b(?:{cue})", task)]


def is_vague(terms: Terms) -> bool:
    said = " ".join([terms.task, terms.kind, terms.boundaries, terms.shape]).lower()
    # Scripts without spaces say about a word in two characters.
    words = re.findall(r"[\u3040-\u9fff]{1,2}|\w+", said)
    telling = sum(not _EMPTY_WORDS.fullmatch(word) for word in words)
    return not terms.criteria and telling < _FEWEST_TELLING_WORDS
