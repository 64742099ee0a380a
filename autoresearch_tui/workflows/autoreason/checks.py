"""What code can tell about a version: its length, and whether its facts are in the source."""

import re
import unicodedata
from collections.abc import Iterable

from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.autoreason.records import Terms

_LINK = re.compile(r"(?:\bhttps?://|\bwww\.|\bmailto:)[^\s<>\"”`\]]+|(?<=\]\()[^\s()#][^\s()]*")
_NUMBERING = re.compile(r"^[ \t>*_]*(?:\d{1,3}[.)]|#+ \d{1,2}(?:\.\d{1,2})*\.?)(?=[\s*])", re.MULTILINE)
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*")
_QUOTATION = re.compile(
    r"(?<!\w)\"((?:[^\"\n]|\n(?!\n))+)\"(?!\s*:)|[“„«]([^“”«»]+)[”“»]|^ {0,3}>(.+)", re.MULTILINE
)
_OMISSION = re.compile(r"\.\.\.|\[[^\]]*\]")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MOST_LISTED = 12


def word_count(text: str) -> int:
    """Bullets, rules and other marks that stand alone are no words."""
    return sum(any(map(str.isalnum, word)) for word in text.split())


def too_long(text: str, terms: Terms) -> list[str]:
    sizes = ((word_count(text), terms.max_words, "word"), (len(text.strip()), terms.max_chars, "character"))
    return [
        f"It has {counted(size, unit)}, over the limit of {most:,}."
        for size, most, unit in sizes
        if most and size > most
    ]


def unsupported(text: str, support: Iterable[str]) -> list[str]:
    """A sentence for each kind of fact that the text has and the supporting texts lack."""
    known = unicodedata.normalize("NFKC", "\n\n".join(support))
    text = unicodedata.normalize("NFKC", text)
    words, links = _words(known), set(_links(known))
    numbers = {_value(number) for number in _numbers(known)}
    numbers |= {str(value) for value, word in enumerate(_SPELLED) if f" {word} " in words}
    quotations = ("".join(groups).strip() for groups in _QUOTATION.findall(text))
    missing = {
        "Numbers": [number for number in _numbers(text) if _value(number) not in numbers],
        "Quotations": [f"“{said}”" for said in quotations if not _is_quoted_from(said, words)],
        "Links": [link for link in _links(text) if link not in links and not _is_named(link, known)],
    }
    return [
        f"{kind} not found in the source: {listed(dict.fromkeys(found), _MOST_LISTED)}."
        for kind, found in missing.items()
        if found
    ]


def _links(text: str) -> list[str]:
    return [link.rstrip(".,;:!?)*_'/") for link in _LINK.findall(text)]


def _is_named(link: str, known: str) -> bool:
    """A path or a bare address in the source may be turned into a link."""
    address = re.escape(re.sub("^(?:https?://|mailto:)", "", link))
    return bool(re.search(rf"(?<![\w./-]){address}(?![\w/-]|\.\w)", known))


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(_NUMBERING.sub(" ", _LINK.sub(" ", text)))


def _value(number: str) -> str:
    """The same for 1,200.50 and 1200.5."""
    whole, _, fraction = number.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".rstrip(".")


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def _is_quoted_from(quotation: str, words: str) -> bool:
    parts = _OMISSION.split(quotation)
    return all(_words(part) in words for part in parts if "needs_source" not in part)
