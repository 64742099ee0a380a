"""Numbers as programs and people write them."""

import math
import re
from collections.abc import Iterable
from typing import Any

from autoresearch_tui.metric import MAX_VALUE

_WRITTEN = re.compile(
    r"""['~≈<>≤≥*\s]*(?P<sign>[-+−–]?)[$€£¥]?\s?
    (?P<digits>\d{1,3}(?:[ '’_\u00a0\u202f]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)
    (?P<exponent>[eE][-+]?\d+)?
    (?:(?P<scale>[kKM])(?![^\W\d]))?
    (?:(?:\s*(?P<unit>%|[^\W\d][^\s\d]*+))?(?:[*€$£]*|[\s/±(].*))""",
    re.VERBOSE | re.DOTALL,
)
_SCALES = {None: 1.0, "k": 1e3, "K": 1e3, "M": 1e6}
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(?:\d?{re.escape(mark)}\d{{2,3}})*{re.escape(mark)}\d{{3}}")
    for mark in ".,"
}
_ONE_MARK_AND_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACING = re.compile(r"[^\d.,]")
_LONGEST = 200
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_MISSING = frozenset({"", "-", "--", "–", "—", "?", "n/a", "na", "none", "null", "pending", "tbd"})


def narrow(text: str) -> str:
    """The text with ASCII for the full-width forms that Chinese and Japanese keyboards type."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def number(raw: Any, *, bare: bool = False) -> float | None:
    """A finite number from a JSON number or from text. With `bare`, the text may hold nothing else."""
    kind = type(raw)
    if kind is float or kind is int:
        return float(raw) if -MAX_VALUE <= raw <= MAX_VALUE else None
    if kind is not str:
        return None
    value, unit = quantity(raw)
    return None if bare and (unit or " " in raw.strip()) else value


def is_missing(raw: Any) -> bool:
    """Whether this is a way of saying that there is no value."""
    return raw is None or (type(raw) is str and raw.strip().lower() in _MISSING)


def is_out_of_range(raw: Any) -> bool:
    """Whether this is NaN, infinite or beyond the limit."""
    try:
        return not abs(float(raw)) <= MAX_VALUE
    except OverflowError:
        return True
    except (TypeError, ValueError):
        return False


def whole_number(raw: Any) -> int | None:
    value = number(raw.lstrip("#") if type(raw) is str else raw)
    return int(value) if value is not None and value.is_integer() and 0 <= value < 1e15 else None


def numbers_in(raw: Any) -> dict[str, float] | None:
    """The numeric members of a JSON object."""
    if not raw or type(raw) is not dict:
        return None
    return {name: value for name, item in raw.items() if (value := number(item)) is not None} or None


def what_a_value_must_be(raw: Any) -> str:
    too_big = type(raw) is int or (type(raw) is float and math.isfinite(raw))
    return f"a number within the limit of ±{MAX_VALUE:g}" if too_big else "a finite number"


def quantity(text: str, decimal_mark: str = "") -> tuple[float | None, str]:
    """The number and unit in text like `68.6%`, `12 tps`, `~970K` or `1.234,5`."""
    if decimal_mark != ",":
        try:
            return number(float(text)), ""
        except ValueError:
            pass
    match = _WRITTEN.fullmatch(narrow(text[:_LONGEST]).rstrip())
    if not match:
        return None, ""
    digits = _SPACING.sub("", match["digits"])
    mark = _decimal_mark(digits) or decimal_mark or "."
    grouping = "," if mark == "." else "."
    whole, _, fraction = digits.partition(mark)
    if grouping in whole and not _GROUPED[grouping].fullmatch(whole):
        return None, ""
    try:
        value = float(f"{whole.replace(grouping, '')}.{fraction}{match['exponent'] or ''}")
    except ValueError:
        return None, ""
    sign = 1 if match["sign"] in "+" else -1
    return number(sign * value * _SCALES[match["scale"]]), match["unit"] or ""


def has_doubtful_comma(text: str) -> bool:
    """Whether this is like `1,234`, which is either above a thousand or below two."""
    match = _WRITTEN.fullmatch(text[:_LONGEST]) if "," in text else None
    return bool(match and "," in match["digits"] and not _decimal_mark(match["digits"]))


def decimal_mark_of(cells: Iterable[str]) -> str:
    """The decimal mark that most of these cells prove, or nothing."""
    matches = (_WRITTEN.fullmatch(cell) for cell in cells if len(cell) < 25)
    marks = [_decimal_mark(match["digits"]) for match in matches if match]
    points, commas = marks.count("."), marks.count(",")
    return "" if points == commas else "." if points > commas else ","


def _decimal_mark(digits: str) -> str:
    """The decimal mark that these digits alone prove, or nothing."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0 or _ONE_MARK_AND_THREE_DIGITS.fullmatch(digits):
        return ""
    mark = digits[last]
    return mark if digits.count(mark) == 1 else {".": ",", ",": "."}[mark]


def tokens_in(raw: Any) -> int | None:
    """A count, or the sum of those under `input` and `output`."""
    if type(raw) is dict:
        return (whole_number(raw.get("input")) or 0) + (whole_number(raw.get("output")) or 0)
    return None if raw is None else whole_number(raw)
