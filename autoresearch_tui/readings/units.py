"""Reads a printed quantity whole, and converts its unit: times, sizes, counts and rates."""

import re
from fractions import Fraction
from functools import lru_cache

_TIMES = (
    ("ps picosecond", Fraction(1, 10**12)),
    ("ns nsec nanosecond", Fraction(1, 10**9)),
    ("us µs μs usec µsec microsecond", Fraction(1, 10**6)),
    ("ms msec millisecond", Fraction(1, 1000)),
    ("s sec second", Fraction(1)),
    ("min minute", Fraction(60)),
    ("h hr hour", Fraction(3600)),
)
_SECONDS = {name: size for names, size in _TIMES for name in names.split()}
_PREFIXES = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_PREFIXES |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_PREFIXES |= {"kilo": 10**3, "mega": 10**6, "giga": 10**9}
_BASES = {"B": "byte", "b": "bit", "bps": "bit/s", "Hz": "/s", "": ""}
_BASES |= {name: name for name in ("byte", "bit", "op", "flop", "FLOP", "req", "tok", "token", "elem", "it")}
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


def is_known(unit: str) -> bool:
    return unit == "%" or _known(unit) is not None


def is_time(unit: str) -> bool:
    return unit in _SECONDS or _singular(unit) in _SECONDS


@lru_cache(maxsize=256)
def ratio(unit: str, target: str) -> Fraction | None:
    """How many of the target make one of the unit. None if they measure different things, for all we know."""
    if unit == target:
        return Fraction(1)
    (kind, size), (target_kind, target_size) = _parsed(unit), _parsed(target)
    return size / target_size if kind == target_kind else None


def convert(value: float, unit: str, target: str) -> float | None:
    if (factor := ratio(unit, target)) is None:
        return None
    if factor == 1:
        return value
    # Rounded, or 1.1 s would differ from 1100 ms.
    return float(f"{value * float(factor):.15g}")


def _parsed(unit: str) -> tuple[str, Fraction]:
    above, slash, below = unit.partition("/")
    kind, size = _known(above) or (_singular(above), Fraction(1))
    if slash:
        per_kind, per_size = _known(below) or (_singular(below), Fraction(1))
        return f"{kind}/{per_kind}", size / per_size
    return kind, size


def _known(unit: str) -> tuple[str, Fraction] | None:
    for name in (unit, _singular(unit)):
        if name in _SECONDS:
            return "s", _SECONDS[name]
        for prefix, size in _PREFIXES.items():
            if name and name.startswith(prefix) and (base := name.removeprefix(prefix)) in _BASES:
                return _BASES[base], Fraction(size)
    return None


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 2 else word


def duration_at(line: str, position: int) -> tuple[float, str] | None:
    """A time in several parts, such as `1 min 50 s`, in its smallest unit."""
    found = _around(_DURATION, line, position)
    parts = [(float(size), unit) for unit, size in found.groupdict().items() if size] if found else []
    if len(parts) < 2 or any(size % 1 for size, _ in parts[:-1]):
        return None
    smallest = parts[-1][1]
    return round(sum(convert(*part, smallest) or 0 for part in parts), 9), smallest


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
    return word if is_known(word) or (not colon and (not gap or "/" in word)) else ""
