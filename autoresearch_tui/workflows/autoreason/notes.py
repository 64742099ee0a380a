"""Takes the document out of a writer's reply. Notes on what changed would tell the judges who wrote it."""

import re
from collections.abc import Sequence

from autoresearch_tui.workflows.autoreason.scoring import Unusable

_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.DOTALL)
_FENCED = re.compile(r"(`{3,}|~{3,})(?:markdown|md|text|txt|json)?\n(.*)\n\1", re.DOTALL)
_GREETING = re.compile(
    r"(?:(?:sure|certainly|okay|of course)\b\W*)?(?:(?:here(?: is|['’]s)|below is|i(?: have|['’]ve)?) .*"
    r"(?:revis|rewrit|merg|synthes|combin|improv|updat|draft|version|document).*"
    r"|(?:revised|merged|synthesi[sz]ed|improved|updated|final) (?:version|document|text|draft):?)",
    re.IGNORECASE,
)
_FAREWELL = re.compile(
    r"(?:notes?:\W*)?(?:let me know if|i hope this|i(?: have|['’]ve)? (?:also )?(?:revised|merged|rewrote|addressed)"
    r"|this (?:revision|(?:revised|merged) \w+|synthesis) (?:addresses|fixes|combines|keeps|takes))",
    re.IGNORECASE,
)
_NOTES_TITLE = re.compile(
    r"(?:(?:key|main|major|specific) )?(?:(?:changes|edits|revisions|fixes|improvements) (?:i )?(?:made|applied)"
    r"|changes (?:from|and|to address) .{1,60}|what (?:i |was )?changed(?: and why)?"
    r"|(?:change|revision|merge|synthesis|editor['’]s) (?:notes?|summary|rationale)"
    r"|(?:summary|list|explanation|notes) o[fn] (?:the )?(?:changes|revisions?|edits)"
    r"|(?:problems|issues|criticisms) (?:addressed|fixed)|response to (?:the )?critique"
    r"|(?P<maybe>changes|change ?log|revisions|edits|fixes))",
    re.IGNORECASE,
)
_TELLTALES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:fix|address|answer|resolv)\w*:? (?:problem|criticism|critique)s? ?#?\d",
        r"\b(?:the critique|the critic\b|critique (?:point|item|#?\d))",
        r"\bproblems? #?\d+\W+(?:is |was )?(?:fixed|addressed|resolved)",
        r"\bversions? [XY]\b",
        r"(?:[\[(]|<!-- ?)(?:changed|revised|added|fixed|fixes|addresses|change note)\b ?:",
    )
]
_ASIDE = re.compile(r" ?[*_]*(?:\([^()\n]*\)|\[[^\[\]\n]*\](?!\()|<!--.*?-->)[*_]*")
_RULE = re.compile(r"\s*([-*_=])\1{2,}\s*")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s|\s+\S|\|")


def document_in(reply: str, tag: str, given: Sequence[str]) -> str:
    """`given` are the texts that the writer worked from: what they hold is content, however it looks."""
    text = reply if any(_THINKING.match(old) for old in given) else _THINKING.sub("", reply)
    before, closed, _ = text.rpartition(f"</{tag}>")
    if not closed and f"<{tag}>" in text:
        raise Unusable("breaks off before the end of the document")
    if closed:
        text = before.rpartition(f"<{tag}>")[2]
    known = {line.strip() for old in given for line in old.split("\n")}
    lines = _trimmed(_without_sections(text.split("\n"), known, tagged=bool(closed)), known)
    text = "\n".join(lines)
    if (fenced := _FENCED.fullmatch(text)) and not any(old.lstrip().startswith(fenced[1]) for old in given):
        lines = fenced[2].split("\n")
    for telltale in _TELLTALES:
        if not any(telltale.search(old) for old in given):
            lines = [kept for line in lines if (kept := _without(telltale, line)) is not None]
    if not (text := "\n".join(_trimmed(lines, known))):
        raise Unusable("holds no document")
    return text + "\n"


def _title(line: str) -> str:
    return line.partition(":")[0].strip(" \t#*_>[]()").lower()


def _level(line: str) -> int:
    """Of a Markdown heading; 0 for any other line."""
    return len(line) - len(line.lstrip("#"))


def _without_sections(lines: list[str], known: set[str], tagged: bool) -> list[str]:
    known_titles = set(map(_title, known))
    kept: list[str] = []
    at = 0
    while at < len(lines):
        title = _title(lines[at])
        if title not in known_titles and (notes := _NOTES_TITLE.fullmatch(title)):
            end = _section_end(lines, at, leading=not any(line.strip() for line in kept), known=known)
            # A plan may well gain a section on changes, but hardly as an afterword outside the tags.
            if not notes["maybe"] or (not tagged and end == len(lines)):
                if end == len(lines):
                    while kept and (not kept[-1].strip() or _RULE.fullmatch(kept[-1])):
                        kept.pop()
                at = end
                continue
        kept.append(lines[at])
        at += 1
    return kept


def _section_end(lines: list[str], start: int, leading: bool, known: set[str]) -> int:
    level = _level(lines[start]) or 6
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if 0 < _level(line) <= level or (leading and _RULE.fullmatch(line)):
            return at
        new_paragraph = line.strip() and not lines[at - 1].strip() and not _LIST_ITEM.match(line)
        if new_paragraph and (leading or line.strip() in known):
            return at
    return len(lines)


def _trimmed(lines: list[str], known: set[str]) -> list[str]:
    """Without the talk and the blank lines at either end, or the rules that set that talk apart."""
    lines = list(lines)
    for end, is_talk in ((0, _GREETING.fullmatch), (-1, _FAREWELL.match)):
        talked = False
        while lines:
            line = lines[end].strip()
            if line and line not in known and is_talk(line.strip("*_# ")):
                talked = True
            elif talked and _RULE.fullmatch(line):
                talked = False
            elif line or lines[end].strip(" \t"):  # A form feed is content.
                break
            del lines[end]
    return lines


def _without(telltale: re.Pattern[str], line: str) -> str | None:
    """The line without the asides and sentences that give it away. None if that was all of it."""
    if not telltale.search(line):
        return line
    line = _ASIDE.sub(lambda aside: "" if telltale.search(aside[0]) else aside[0], line)
    line = " ".join(part for part in re.split(r"(?<=[.!?]) ", line) if not telltale.search(part))
    return line if any(character.isalpha() for character in line) else None
