"""What a marker allows: a list of choices or a range of numbers."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

NUMBER = r"(?:0[xX][0-9a-fA-F]+|(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
STRING = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)"""

_SIGNED = re.compile(rf"[-+]?{NUMBER}")
_RANGE = re.compile(rf"([-+]?{NUMBER})\s*\.\.(?!\.)\s*([-+]?{NUMBER})\s*(log|\[log\])?", re.IGNORECASE)
_CHOICE = re.compile(rf"(?:{STRING}|\([^()]*\)|\[[^\[\]]*\]|\{{[^{{}}]*\}}|[^,])+")
_KEYWORDS = {"none", "null", "nil", "nullptr", "undefined", "true", "false"}
_MOST_STEPS = 8
_FINEST_SHARE = 1 / 128


class BadMarker(Exception):
    """Says what is wrong with a marker. The caller knows the file and line."""


def number(text: str) -> Decimal | None:
    if len(text) > 40 or not _SIGNED.fullmatch(text):
        return None
    return Decimal(int(text, 16)) if "x" in text.lower() else Decimal(text)


def is_whole(text: str) -> bool:
    """Whether a number is written as an integer, which `1.0` and `1e3` are not."""
    return "x" in text.lower() or not re.search("[.eE]", text)


def is_quoted(text: str) -> bool:
    return re.fullmatch(STRING, text) is not None


@dataclass(frozen=True, slots=True)
class Choices:
    options: tuple[str, ...]
    numeric: bool = False
    with_quotes: bool = False
    """The options replace a string's quotes too, as they must where `None` stands beside `"auto"`."""

    def allows(self, value: Decimal) -> bool:
        return any(number(option) == value for option in self.options)


@dataclass(frozen=True, slots=True)
class Range:
    low: Decimal
    high: Decimal
    log: bool
    whole: bool

    def allows(self, value: Decimal) -> bool:
        return self.low <= value <= self.high

    @property
    def options(self) -> tuple[str, ...]:
        """The ends and a few round numbers between them."""
        inner = self._ratios() if self.log else self._steps()
        values = {self.low, self.high, *(self._rounded(value) for value in inner)}
        return tuple(self._written(value) for value in sorted(values) if self.allows(value))

    def between(self, one: Decimal, other: Decimal) -> str | None:
        """The middle of two values, unless they are too close to be worth a run."""
        if not (self.allows(one) and self.allows(other)):
            return None
        if abs(self._position(one) - self._position(other)) < _FINEST_SHARE:
            return None
        middle = self._rounded((one * other).sqrt() if self.log else (one + other) / 2)
        return self._written(middle) if min(one, other) < middle < max(one, other) else None

    def nearest(self, value: Decimal) -> str:
        """A number in the range, without digits too fine to be worth a run."""
        return self._written(min(max(self._rounded(value), self.low), self.high))

    def _position(self, value: Decimal) -> Decimal:
        if self.log:
            return (value / self.low).ln() / (self.high / self.low).ln()
        return (value - self.low) / (self.high - self.low)

    def _steps(self) -> list[Decimal]:
        least = (self.high - self.low) / _MOST_STEPS
        step = next(s for m in (1, 2, 5, 10) if (s := Decimal(m).scaleb(least.adjusted())) >= least)
        first = math.ceil(self.low / step)
        return [step * (first + count) for count in range(_MOST_STEPS + 1)]

    def _ratios(self) -> list[Decimal]:
        if self.whole and int(self.low).bit_count() == int(self.high).bit_count() == 1:
            values = [Decimal(2**power) for power in range(int(self.high).bit_length())]
        else:
            decades = range(self.low.adjusted(), self.high.adjusted() + 1)
            digits = (1, 2, 5) if len(decades) <= 3 else (1, 3) if len(decades) <= 5 else (1,)
            values = [Decimal(digit).scaleb(decade) for decade in decades for digit in digits]
        values = [value for value in values if self.allows(value)]
        return values[:: max(1, math.ceil((len(values) - 1) / _MOST_STEPS))]

    def _rounded(self, value: Decimal) -> Decimal:
        if self.whole:
            return Decimal(round(value))
        scale = value if self.log else self.high - self.low
        place = Decimal(1).scaleb(scale.adjusted() - (2 if self.log else 3))
        return round(value / place) * place

    def _written(self, value: Decimal) -> str:
        if self.whole:
            return str(int(value))
        # Always with a point and never with an exponent: YAML reads 1e-05 as a string.
        text = f"{value.normalize():f}"
        return text if "." in text else f"{text}.0"


def parse_space(text: str) -> Choices | Range:
    """Reads what follows `tune:`."""
    if found := _RANGE.fullmatch(text):
        return _parse_range(found[1], found[2], log=bool(found[3]))
    options = _split(text)
    if len(options) == 1 and text[0] + text[-1] in ("[]", "()", "{}"):
        return parse_space(text[1:-1].strip())
    bare = [option for option in options if not is_quoted(option)]
    if any(re.search(r"\d\s*\.\.|^\.\.\.$|…", option) for option in bare):
        raise BadMarker("a range is two numbers with two dots between them, and at most `log` after them")
    if len(set(options)) < 2:
        raise BadMarker("it needs two or more choices with commas between them, or a range")
    numbers = [option for option in bare if number(option) is not None]
    for option in bare:
        if re.fullmatch("0[0-9]{2}", option):
            raise BadMarker("commas separate the choices, so write 1000 for 1,000")
        if numbers and re.match(rf"[-+]?{NUMBER}\s+[(A-Za-z0-9]", option):
            raise BadMarker(f"`{option}` is not a number like the other choices")
    constants = [option for option in bare if option in numbers or option.lower() in _KEYWORDS]
    if bare and bare == constants and bare != options:
        return Choices(tuple(options), with_quotes=True)
    unquoted = (option[1:-1] if is_quoted(option) else option for option in options)
    return Choices(tuple(dict.fromkeys(unquoted)), numeric=numbers == options)


def _split(text: str) -> list[str]:
    return [option for part in _CHOICE.findall(text) if (option := part.strip())]


def _parse_range(first: str, last: str, *, log: bool) -> Range:
    low, high = number(first), number(last)
    if low is None or high is None:
        raise BadMarker("its numbers are too long")
    if low >= high:
        raise BadMarker("a range goes from the smaller number to the larger")
    if log and low <= 0:
        raise BadMarker("a `log` range must start above zero")
    return Range(low, high, log, whole=is_whole(first) and is_whole(last))
