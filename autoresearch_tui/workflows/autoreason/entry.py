"""A document entered for a tournament: everything is read and checked here, before anything is paid for."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.agents.base import TextAgent
from autoresearch_tui.errors import UserError
from autoresearch_tui.workflows.autoreason.documents import SourceText, read_document
from autoresearch_tui.workflows.autoreason.records import Terms
from autoresearch_tui.workflows.autoreason.scoring import VERSIONS

_BYTES_A_TOKEN = 3  # English prose has about 4. Numbers, JSON and other scripts have fewer.
_INSTRUCTION_BYTES = 2000
_REMARK_BYTES = 2000  # Of a critique or a ballot.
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


@dataclass(frozen=True, slots=True)
class Entry:
    path: Path
    text: str
    """Empty where an author is to write the first version."""
    sources: list[SourceText]
    terms: Terms
    """As typed. Answers to questions are added later."""
    writer: TextAgent
    judge: TextAgent
    writer_name: str
    judge_name: str
    judges: int
    max_passes: int
    final_judges: int
    context_tokens: int
    timeout: float
    max_cost: float | None = None

    @property
    def key(self) -> str:
        """Leaves out what may change before resuming: the agents, the limit on passes, the project's place."""
        texts = [self.path.name, self.text, *(source.text for source in self.sources)]
        return hashlib.sha256(json.dumps([texts, self.terms.model_dump(), self.judges]).encode()).hexdigest()

    def check_size(self) -> None:
        """A judge reads the most: every source, and three versions."""
        size = _INSTRUCTION_BYTES + len(VERSIONS) * len(self.text.encode())
        size += sum(len(source.text.encode()) for source in self.sources)
        what = f"{'The source with three' if self.sources else 'Three'} versions of {self.path}"
        check_fits(size, self.context_tokens, what)

    def most_calls(self, passes: int) -> int:
        """For so many passes, if no call has to be repeated."""
        return (not self.text) + passes * (3 + self.judges) + self.final_judges

    def most_tokens(self, passes: int) -> int:
        """Roughly, read and written, without what an agent's program adds to each call."""
        each_call = (
            _INSTRUCTION_BYTES + _REMARK_BYTES + sum(len(source.text.encode()) for source in self.sources)
        )
        # The critic handles one version, the reviser two, and the synthesizer and each judge three.
        versions = passes * (6 + 3 * self.judges) + 2 * self.final_judges
        return (self.most_calls(passes) * each_call + versions * len(self.text.encode())) // _BYTES_A_TOKEN


def read_entered(path: Path, draft: bool) -> str:
    text = "" if draft and not path.exists() else read_document(path)
    if draft and text.strip():
        raise UserError(f"{path} has text already.", "Leave out --draft to refine it.")
    if not draft and not text.strip():
        raise UserError(
            f"{path} is empty.", "Write a first version, or have one written with --draft --task."
        )
    return "" if draft else text


def check_fits(size: int, context_tokens: int, what: str) -> None:
    tokens = size // _BYTES_A_TOKEN
    if tokens > context_tokens:
        raise UserError(
            f"{what} would be too large for the model: about {tokens:,} tokens, where it holds "
            f"{context_tokens:,}. Nothing is cut to make it fit.",
            "Split the text, or give a larger model's size with --context-tokens.",
        )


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
