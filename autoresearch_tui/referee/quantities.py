"""Reads the whole of a printed quantity, of which a pattern may have caught only a part."""

import re

from autoresearch_tui.referee import units

WORD = r"(?:[^\W\d]|%)(?:[^\W\d]|/)*"
SPREAD = r"(?:\s*\(?(?:±|\+/?-)\s*[\d.]++(?:[eE][+-]?\d+)?+(?:\s*%)?+\)?)?"
_UNIT = re.compile(rf"{SPREAD}(\s*[(\[]?)(?!min:\s*\d)({WORD})(?![^\W\d]|=)(:?)")
_NUMBER = re.compile(
    r"(?<![\d.])(?<!\d,)(?:[1-9]\d{0,2}(?:[,_']\d{3})+|\d+)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\.?\d|,\S)"
)
_CLOCK = re.compile(r"(?<![\w:.])\d+(?:(?::[0-5]\d){2}(?:\.\d+)?|:[0-5]\d\.\d+)(?![\d:])")
_DURATION = re.compile(
    r"(?<![\w.])(?=\d)(?:(?P<h>\d+) ?(?:hours?,?|hrs?|h) ?)?(?:(?P<min>\d+) ?(?:minutes?,?|mins?|m(?!s)) ?)?"
    r"(?:(?P<s>\d+(?:\.\d+)?) ?(?:seconds?|secs?|s)(?: ?(?P<ms>\d{1,3}) ?ms)?)?(?![\w/])"
)
_REACH = 60  # Bounds the work for each match in a long line.


def duration_at(line: str, position: int) -> tuple[float, str] | None:
    """A time in several parts, such as `1 min 50 s`, in its smallest unit."""
    found = _around(_DURATION, line, position)
    parts = [(float(size), unit) for unit, size in found.groupdict().items() if size] if found else []
    if len(parts) < 2 or any(size % 1 for size, _ in parts[:-1]):
        return None
    smallest = parts[-1][1]
    return round(sum(units.convert(*part, smallest) or 0 for part in parts), 9), smallest


def caught(match: re.Match[str], group: int, value: float) -> tuple[float, str]:
    """The quantity of which this group holds `value`, and its unit."""
    line, (start, end) = match.string, match.span(group)
    last = start + len(match[group].rstrip(" .")) - 1
    if not match[0].startswith("min ") and (duration := duration_at(line, last)):  # That would be a minimum.
        return duration
    whole = _around(_CLOCK, line, last) or _around(_NUMBER, line, last)
    if whole and (whole.start() < start or whole.end() > end):
        shared = line[max(whole.start(), match.start()) : min(whole.end(), match.end())]
        if "," not in shared or "," not in match.re.pattern:  # Or the pattern picks one of several columns.
            parts = re.sub("[,_']", "", whole[0]).split(":")
            size = sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
            value, end = -size if "-" in line[start : whole.start()] else size, whole.end()
    return value, _unit_after(line, end)


def _around(pattern: re.Pattern[str], line: str, position: int) -> re.Match[str] | None:
    nearby = pattern.finditer(line, max(0, position - _REACH), position + _REACH)
    return next((found for found in nearby if found.start() <= position < found.end()), None)


def _unit_after(line: str, position: int) -> str:
    """In free text, a word counts as a unit if it is known, is a rate, or clings to the number."""
    if not (found := _UNIT.match(line, position)):
        return ""
    gap, word, colon = found.groups()
    return word if units.is_known(word) or (not colon and (not gap or "/" in word)) else ""
