"""Words and times as programs and people write them."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.numbers import narrow, number
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import one_line

_VERDICTS = {
    word: status
    for status, words in {
        Status.BASELINE: "baseline base initial rebaseline re_baseline new_baseline",
        Status.KEEP: "keep kept accept accepted adopt adopted improved merged promoted committed true yes",
        Status.DISCARD: "discard discarded revert reverted reject rejected rollback rolled_back drop dropped "
        "checks_failed check_failed guard_failed guard_fail tests_failed regressed regression worse false no",
        Status.CRASH: "crash crashed error errored timeout timed_out hang hung oom fail failed failure",
        Status.PENDING: "pending running measured queued in_progress",
    }.items()
    for word in words.split()
}
# These keep their meaning after a word that says at which stage, as in `screen_discard`.
_AFTER_A_PREFIX = re.compile(
    r"((?:[^_]+_){1,2})(keep|kept|accept(?:ed)?|(?:discard|revert|reject|crash)(?:ed)?|timeout|oom)"
)
_HEDGES = frozenset({"no", "non", "not", "dont", "t", "never", "would", "maybe", "pending", "to", "or"})
_DIRECTIONS = {
    word: direction
    for direction, words in {
        Direction.LOWER: "lower low min minimize minimise minimum smaller less down decrease",
        Direction.HIGHER: "higher high max maximize maximise maximum larger bigger greater more up increase",
    }.items()
    for word in words.split()
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SEPARATORS = re.compile(r"[\W_]+")
_REMARK = re.compile(r"\s*[(:,;—]|\s+-\s")
_TIME_FORMATS = (
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y%m%d_%H%M%S",
    "%Y%m%d-%H%M%S",
    "%d.%m.%Y %H:%M:%S",
    "%d.%m.%Y %H:%M",
    "%Y-%m-%d %H:%M:%S %z",
    "%d %b %Y %H:%M:%S",
    "%b %d, %Y %H:%M:%S",
    "%a %b %d %H:%M:%S %Y",
)
_YEAR_1973, _YEAR_5138 = 1e8, 1e11


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """`metricName`, `Metric Name` and `metric-name` are all `metric_name`."""
    return _SEPARATORS.sub("_", _CAMEL_HUMP.sub("_", narrow(name[:100]))).strip("_").lower()


def text(raw: Any) -> str:
    if type(raw) is str:
        return raw
    return str(raw) if raw is not None and type(raw) in (int, float) else ""


def label(raw: Any) -> str:
    """A name or unit, fit for a title."""
    return one_line(text(raw), 200)


def quoted(raw: Any) -> str:
    """A value from a log, fit for a message."""
    return f"`{one_line(str(raw), 40)}`"


def verdict(raw: Any) -> Status:
    if type(raw) is str:
        return _verdict_of_word(raw[:60])
    if type(raw) is bool:
        return Status.KEEP if raw else Status.DISCARD
    return Status.PENDING if raw is None else Status.OTHER


def verdict_is_given(word: str) -> bool:
    return verdict(word) not in (Status.PENDING, Status.OTHER)


@lru_cache(maxsize=256)
def _verdict_of_word(word: str) -> Status:
    if not word.strip(" -"):
        return Status.PENDING
    name = key(_REMARK.split(word)[0])
    if (match := _AFTER_A_PREFIX.fullmatch(name)) and _HEDGES.isdisjoint(match[1].split("_")):
        name = match[2]
    return _VERDICTS.get(name, Status.OTHER)


def direction(raw: Any) -> Direction | None:
    if type(raw) is not str:
        return None
    return _DIRECTIONS.get(key(_REMARK.split(raw[:100])[0]).removesuffix("_better").removesuffix("_is"))


def timestamp(raw: Any) -> float | None:
    """Seconds since the epoch. A time without a zone is local."""
    if type(raw) is str:
        try:
            seconds = datetime.fromisoformat(raw).timestamp() if not raw.isdigit() else number(raw)
        except (ValueError, OverflowError, OSError):
            seconds = _unusual_time(raw.strip())
    else:
        seconds = number(raw)
    while seconds and seconds >= _YEAR_5138:
        seconds /= 1000  # From milliseconds, microseconds or nanoseconds.
    return seconds if seconds and seconds > _YEAR_1973 else None


def _unusual_time(written: str) -> float | None:
    if not 8 <= len(written) <= 40:
        return None
    local = written.upper().removesuffix("UTC").removesuffix("GMT").removesuffix("Z").rstrip()
    for shape in (None, *_TIME_FORMATS):
        try:
            moment = datetime.strptime(local, shape) if shape else datetime.fromisoformat(local)
            return (moment if len(local) == len(written) else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError, OSError):
            continue
    return number(written) if written.replace(".", "", 1).isdigit() else None
