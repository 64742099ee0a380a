"""The parts of a prompt, and how they are fitted into a host's limit."""

import re
from collections.abc import Mapping
from enum import StrEnum


class PromptSection(StrEnum):
    TASK = "Your task"
    NOTES = "Notes from the user, which come first"
    CONTRACT = "The contract"
    COMMANDS = "The commands that judge your change"
    STANDING = "Where things stand"
    PROFILE = "Where to look"
    RECENT = "Recent runs, newest first"
    MISSES = "The nearest misses, which your files do not hold"
    WORKED = "What worked"
    FAILED = "Earlier ideas that failed: do not repeat them"
    BACKLOG = "Ideas backlog"
    LESSONS = "Notes and lessons from the worklog"


# Most useful first, each with the bytes that it gets before any gets more.
_SHARES = {
    PromptSection.TASK: 1_000,
    PromptSection.NOTES: 2_000,
    PromptSection.STANDING: 1_000,
    PromptSection.CONTRACT: 2_500,
    PromptSection.RECENT: 1_500,
    PromptSection.PROFILE: 800,
    PromptSection.FAILED: 800,
    PromptSection.WORKED: 500,
    PromptSection.BACKLOG: 500,
    PromptSection.LESSONS: 500,
}
_NEWEST_LAST = (PromptSection.FAILED, PromptSection.WORKED, PromptSection.BACKLOG, PromptSection.LESSONS)
_LEAST_BYTES = 200
_CUT = "(cut short)"
_REST = "\nThis briefing is shortened. `autoresearch-tui context` prints all of it.\n"


def joined(sections: Mapping[PromptSection, str]) -> str:
    return "\n\n".join(f"# {title}\n\n{body}" for title, body in sections.items() if body) + "\n"


def fitted(sections: Mapping[PromptSection, str], limit: int) -> str:
    """At most `limit` bytes of UTF-8. A section without a share is shown whole or not at all."""
    if _size(text := joined(sections)) <= limit:
        return text
    shown = dict.fromkeys([*_SHARES, *sections], "")
    whole = {section: sections.get(section, "") for section in shown}
    for section, most in [*_SHARES.items(), *dict.fromkeys(shown, limit).items()]:
        room = min(most, limit - _size(joined(shown | {section: " "}) + _REST))
        if _size(whole[section]) <= room:
            shown[section] = whole[section]
        elif section in _SHARES and room >= _LEAST_BYTES:
            shown[section] = shortened(whole[section], room, keep_end=section in _NEWEST_LAST)
    return joined(shown) + _REST


def shortened(text: str, limit: int, *, keep_end: bool = False) -> str:
    """At most `limit` bytes, in whole lines unless that would waste most of them."""
    data, room = text.encode(errors="replace"), limit - len(_CUT) - 1
    if len(data) <= limit:
        return text
    part = (data[-room:] if keep_end else data[:room]).decode(errors="ignore")
    lines = part.partition("\n")[2] if keep_end else part.rpartition("\n")[0]
    part = lines if 2 * len(lines) > len(part) else part
    fences = list(re.finditer(r"(?m)^```.*\n?", part))
    if len(fences) % 2:  # An open one would turn all that follows into code.
        part = part[fences[0].end() :] if keep_end else part[: fences[-1].start()]
    return f"{_CUT}\n{part}" if keep_end else f"{part.rstrip()}\n{_CUT}"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
