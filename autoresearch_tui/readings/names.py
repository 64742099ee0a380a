"""What a metric's name and unit say of it: which way is better, and whether it is a time."""

import re
from functools import lru_cache
from typing import Literal

from autoresearch_tui.metric import Direction
from autoresearch_tui.readings import units

_TIMES = (
    "time runtime walltime cputime timing duration latency elapsed took wall millis micros nanos cycles "
    "instructions p50 p90 p95 p99 p999"
)
_SPEEDS = "speed speedup throughput fps qps rps tps ops iops hz"
_SIZES = "bits bytes kb mb gb kib mib gib"
_HIGHER = "accuracy acc auc f1 precision recall bleu rouge reward sharpe coverage passed passing elo score"
_LOWER = (
    "loss bpb bpc perplexity ppl error errors mae mse rmse mape wer cost size memory rss allocs allocations "
    "warnings failures failing failed"
)
_DIRECTIONS = dict.fromkeys(f"{_HIGHER} {_SPEEDS}".split(), Direction.HIGHER)
_DIRECTIONS |= dict.fromkeys(f"{_LOWER} {_TIMES} {_SIZES}".split(), Direction.LOWER)
# With one of these, a name may mean the opposite of its other words, as `bytes_saved` does.
_TURNS = re.compile(
    r"sav(?:ed|ings?)|reduc\w+|drop|improve\w*|gain|inv(?:erse)?|neg(?:ative)?|free|left|fixed"
)
_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\W\dA-Z_]+\d*")
_MEMORY = re.compile(r"mem|memory|heap|v?ram|(?:max)?rss|m?alloc(?:s|ated|ations?)?")
_REPEATS = re.compile(r"(?:loop|iteration|iter|run|sample|round|repeat|repetition|case|epoch|step)s?|of|cnt")
Tally = Literal["coverage", "errors", "size"]
_TALLIES: dict[Tally, str] = {
    "coverage": "cov coverage covered uncovered",
    "errors": "lint errors warnings violations findings types mypy",
    "size": "size bytes bundle lines loc sloc",
}


@lru_cache(maxsize=1024)
def suggested_direction(name: str | None, unit: str = "") -> Direction | None:
    """None where no word tells, or where the words disagree."""
    words = _words(name or "")
    if any(map(_TURNS.fullmatch, words)):
        return None
    if "speedup" in words:  # Whatever it is that was sped up.
        return Direction.HIGHER
    told = _told(words) | _told(_words(unit))
    return told.pop() if len(told) == 1 else None


def is_time(name: str, unit: str) -> bool:
    """A time or a rate, by its unit or else by its name."""
    if any(map(units.is_time, unit.split("/"))) or unit.endswith(("Hz", "bps")):
        return True
    if unit and units.is_known(unit):
        return False
    timed = f"{_TIMES} {_SPEEDS} cpu".split()
    return any(
        word in timed or word.endswith(("time", "seconds")) or _is_time_unit(word)
        for word in _words(f"{name} {unit}")
    )


def is_memory(name: str, unit: str) -> bool:
    """Bytes alone may be the size of a file."""
    words = _words(f"{name} {unit}")
    is_peak = "peak" in words and not set(_SIZES.split()).isdisjoint(words)
    return is_peak or unit == "B/op" or any(map(_MEMORY.fullmatch, words))


def tally_of(name: str, unit: str) -> Tally | None:
    """What the metric counts in the code, if it is one of these."""
    words = set() if keeps_answers(name, unit) else set(_words(f"{name} {unit}"))
    return next((tally for tally, signs in _TALLIES.items() if words.intersection(signs.split())), None)


def is_in_points(name: str, unit: str) -> bool:
    """A percentage of a percentage would be misread: from 80% to 84% is 4 points, and 5%."""
    is_percentage = unit == "%" or not {"pct", "percent"}.isdisjoint(_words(f"{name} {unit}"))
    return is_percentage and tally_of(name, unit) == "coverage"


def keeps_answers(name: str, unit: str) -> bool:
    """Whether the goal is the same work for less. With a loss or a score, the answers are what should change."""
    return is_time(name, unit) or is_memory(name, unit)


def counts_repeats(word: str) -> bool:
    """Whether a number beside this word says how often something ran, as in `5000 loops, best of 5`."""
    return bool(_REPEATS.fullmatch(word.lower()))


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(re.sub(r"iB\b", "B", text[:200]).replace("/s", " per s"))]


def _is_time_unit(word: str) -> bool:
    """`min` and `h` mean other things in a name."""
    return word not in ("min", "h") and units.is_time(word)


def _is_rate(words: list[str]) -> bool:
    if "per" in words[:-1]:
        return units.is_time(words[words.index("per") + 1])
    return words[-1:] == ["s"] and bool(words[:-1]) and words[-2] in f"{_SIZES} ops tok tokens req".split()


def _told(words: list[str]) -> set[Direction]:
    """Of `a_per_b` only `a` tells, and an amount per time is a speed."""
    above = words[: words.index("per")] if "per" in words else words
    if _is_rate(words):
        counted = (word for word in above if word not in _SIZES.split())
        return {_DIRECTIONS[word] for word in counted if word in _DIRECTIONS} or {Direction.HIGHER}
    times = {Direction.LOWER for word in above if _is_time_unit(word)}
    return times | {_DIRECTIONS[word] for word in above if word in _DIRECTIONS}
