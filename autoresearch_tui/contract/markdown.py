"""The little Markdown that a contract needs: its sections, and text that cannot pass for one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_HEADING = re.compile(r"\s*(#{1,6})(?!#)(\s*)(\S.*)")
_UNDERLINE = re.compile(r"\s*(={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_OR_COMMENT = re.compile(r"`[^`]*`|<!--")
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


class MarkdownLine(NamedTuple):
    number: int
    text: str
    in_code: bool = False


@dataclass(slots=True)
class Section:
    number: int
    level: int
    lines: list[MarkdownLine] = field(default_factory=list)


@dataclass(slots=True)
class Outline:
    title: str = ""
    sections: dict[str, Section] = field(default_factory=dict)
    faults: list[MarkdownLine] = field(default_factory=list)


def outline(text: str, name_of: Callable[[str], str | None]) -> Outline:
    """The sections whose headings `name_of` knows, without comments. Sections of one name are joined."""
    result = Outline()
    lines = list(_visible_lines(text, result.faults))
    section: Section | None = None
    for line, following in zip(lines, [*lines[1:], MarkdownLine(0, "")], strict=False):
        level, heading = _heading(line, following, name_of)
        name = name_of(heading) if level else None
        if name is not None:
            section = result.sections.setdefault(name, Section(line.number, level))
        elif level and (section is None or level <= section.level):
            if level == 1 and not result.title:
                result.title = heading
            section = None
        elif section is not None and not level and not _UNDERLINE.fullmatch(line.text):
            section.lines.append(line)
    return result


def _heading(
    line: MarkdownLine, following: MarkdownLine, name_of: Callable[[str], str | None]
) -> tuple[int, str]:
    text = line.text.strip()
    if line.in_code:
        return 0, ""
    if (match := _HEADING.fullmatch(text)) and (match[2] or len(match[1]) > 1):
        return len(match[1]), match[3].rstrip("#").strip() if match[3].endswith(" #") else match[3]
    # A path or a list item above a rule is not meant as a heading.
    if _UNDERLINE.fullmatch(following.text) and re.fullmatch(r"Autoresearch\b.*|\w[^/.*`]*", text):
        return (1 if "=" in following.text else 2), text
    if text.startswith("**") and text.rstrip(":").endswith("**") and name_of(text):
        return 2, text
    return 0, ""


def _visible_lines(text: str, faults: list[MarkdownLine]) -> Iterator[MarkdownLine]:
    fence: MarkdownLine | None = None
    comment: int | None = None
    for number, rest in enumerate(text.translate(_INVISIBLE).split("\n"), 1):
        if rest.startswith("<<<<<<< "):
            faults.append(MarkdownLine(number, "This is a merge conflict. Resolve it."))
        marks = _FENCE.match(rest) if comment is None else None
        if marks and (fence is None or marks[1].startswith(fence.text)):
            fence = MarkdownLine(number, marks[1]) if fence is None else None
        elif fence is not None:
            yield MarkdownLine(number, rest, in_code=True)
        else:
            visible, position = [], 0
            while position < len(rest):
                if comment is not None:
                    end = rest.find("-->", position)
                    comment, position = (comment, len(rest)) if end < 0 else (None, end + 3)
                elif (found := _CODE_OR_COMMENT.search(rest, position)) is None:
                    visible.append(rest[position:])
                    break
                else:
                    comment = number if found[0] == "<!--" else None
                    visible.append(rest[position : found.start() if comment else found.end()])
                    position = found.end()
            yield MarkdownLine(number, "".join(visible))
    if comment is not None:
        faults.append(MarkdownLine(comment, "This comment never ends. Close it with -->."))
    if fence is not None:
        faults.append(
            MarkdownLine(fence.number, f"This block of code never ends. Close it with {fence.text}.")
        )


def escape(text: str) -> str:
    """Text that starts no heading, block of code or comment. `unescape` undoes it."""
    text = re.sub(r"<(\\*)!--", r"<\\\1!--", text.translate(_INVISIBLE))
    return re.sub(r"^([^\S\n]*)(?=[#\\<]|\*\*|===|---|```|~~~)", r"\1\\", text, flags=re.MULTILINE)


def unescape(text: str) -> str:
    text = re.sub(r"^([^\S\n]*)\\(?=[#\\<*=`~-])", r"\1", text, flags=re.MULTILINE)
    return re.sub(r"<\\(\\*)!--", r"<\1!--", text)
