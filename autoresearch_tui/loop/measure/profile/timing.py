"""Whether a metric is one that a profile of time can explain."""

import re

from autoresearch_tui.referee.units import is_known, ratio

_WORDS = re.compile(
    r"\w*(?:time|seconds?)|timing|secs?|s|ms|[uµμ]s|ns|millis|micros|nanos|minutes|latency|duration|elapsed|took"
    r"|wall|cpu|speed|speedup|throughput|[fqrt]ps|ops|hz|cycles|instructions|p(?:50|9\d+)"
)


def is_time(name: str, unit: str) -> bool:
    """A time or a rate, by its unit or else by its name."""
    if any(part and ratio(part, "s") for part in unit.split("/")) or unit.endswith(("Hz", "bps")):
        return True
    if unit and is_known(unit):
        return False
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-zµμ]+\d*", f"{name} {unit}")
    return any(_WORDS.fullmatch(word.lower()) for word in words)
