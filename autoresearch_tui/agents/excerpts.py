"""Picks the lines of a source file that are worth showing, in any language."""

import re
from collections.abc import Sequence

_LOOK_UP = 200
_STILL_THE_HEAD = ("{", ")", "#", "//")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def function_at(lines: Sequence[str], name: str, line: int) -> range:
    """A function's lines, told by their indentation. `line` counts from 1, and is its first or one inside it."""
    at = min(max(line, 1), len(lines)) - 1
    word = re.escape(re.split(r"[.:]", name.partition("(")[0])[-1])
    head = re.compile(rf"(?<!\w){word}\s*[(<\[=:].*(?<!;)$")
    if lines[at].lstrip().startswith("@"):  # Python counts a function from its first decorator.
        near = range(at, min(at + _LOOK_UP, len(lines)))
    else:
        near = range(at, max(at - _LOOK_UP, -1), -1) if line > 0 else range(len(lines))
    first = next((index for index in near if head.search(lines[index].rstrip())), at)
    depth, end = _indent(lines[first]), first + 1
    for index in range(first + 1, len(lines)):
        text = lines[index].strip()
        if text and _indent(lines[index]) <= depth and not text.startswith(_STILL_THE_HEAD):
            end = index + 1 if re.match(r"\}|end\b", text) else end
            break
        if text:
            end = index + 1
    return range(min(first, at) if line > 0 else first, max(end, at + 1))


def fitting(lines: Sequence[str], wanted: range, most_chars: int) -> range:
    """As many whole lines from its start as fit."""
    for index in wanted:
        if (most_chars := most_chars - len(lines[index]) - 1) < 0:
            return range(wanted.start, index)
    return wanted


def pages(lines: Sequence[str], start: int, most_chars: int) -> list[range]:
    """The lines from `start` on, in parts. A line that is longer than a part is in none."""
    found = []
    while start < len(lines):
        if page := fitting(lines, range(start, len(lines)), most_chars):
            found.append(page)
        start = max(page.stop, start + 1)
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
