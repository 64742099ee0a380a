"""The units that can be converted into one another: times, sizes, counts and their rates."""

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


def is_known(unit: str) -> bool:
    return unit == "%" or _known(unit) is not None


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
