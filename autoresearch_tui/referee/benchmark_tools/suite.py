"""The benchmarks of one run, each under a name of its own, in seconds or as a rate."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from statistics import geometric_mean, median
from typing import NamedTuple

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee import units
from autoresearch_tui.referee.benchmark_tools import exported, printed
from autoresearch_tui.referee.benchmark_tools.timing import Timing
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import numbered, one_line

GEOMEAN = "geomean"
MAX_TEXT = 16 << 20
_LEAD = 64 << 10  # What may stand between the start of a tool's output and its sign.
_LONGEST_NAME = 100
_SIGNS = (*(each.sign for each in printed.FORMATS), *(each.sign for each in exported.FORMATS))


class Score(NamedTuple):
    value: float
    unit: str

    @property
    def direction(self) -> Direction:
        return Direction.LOWER if self.unit == "s" else Direction.HIGHER


Suite = dict[str, Score]


class ToolOutput:
    """Holds output, fed in whole lines, from a little before the first sign of a tool."""

    def __init__(self) -> None:
        self._blocks: deque[str] = deque()
        self._size = 0
        self._has_sign = False

    def feed(self, block: str, *, is_wanted: bool = True) -> None:
        """Where no tool is wanted, only the end is held, for an error to show."""
        if self._has_sign and self._size > MAX_TEXT:
            return
        self._blocks.append(block)
        self._size += len(block) + 1
        self._has_sign = self._has_sign or (is_wanted and any(sign in block for sign in _SIGNS))
        while not self._has_sign and self._size - len(self._blocks[0]) > _LEAD:
            self._size -= len(self._blocks.popleft()) + 1

    @property
    def text(self) -> str:
        return "\n".join(self._blocks)

    def check_whole(self) -> None:
        if self._size > MAX_TEXT:
            raise MetricError(
                f"The benchmark printed over {MAX_TEXT >> 20} MB from its first result on, so some may be "
                "missed. Make it quieter, or use `--results FILE`."
            )


def read_suite(text: str, folder: str = "") -> Suite:
    """Empty if no tool's results are in the text. `folder` is where it ran, which names leave out."""
    timings = exported.read_exported(text) or printed.read_printed(text)
    repeats: dict[tuple[str, str, int], list[Score]] = {}
    for index, each in enumerate(timings):
        name = each.name.replace(f"{folder}/", "") if folder else each.name
        repeats.setdefault((name, each.group, 0 if each.may_repeat else index), []).append(_score(each))
    groups = Counter(name for name, _ in {key[:2] for key in repeats})
    suite: Suite = {}
    names: dict[str, Iterator[str]] = {}
    for (name, group, _), scores in repeats.items():
        plain = metric_name(f"{group}/{name}" if groups[name] > 1 else name)
        choices = names.setdefault(plain, numbered(plain))
        free = next(each for each in choices if each not in suite and each != GEOMEAN)
        suite[free] = Score(median(score.value for score in scores), scores[0].unit)
    return suite


def metric_name(name: str) -> str:
    """As it can be written in a contract, a guardrail and a shell without quotes."""
    plain = re.sub(r"[^\w./+-]+", "_", name).strip("_").lstrip("./") or "benchmark"
    half = _LONGEST_NAME // 2
    return plain if len(plain) <= _LONGEST_NAME else f"{plain[:half]}..{plain[-half:]}"


def primary_of(suite: Suite, metric: str | None) -> tuple[str, Score] | None:
    """The benchmark of this name. Without a name: the only one, or else the geometric mean of all."""
    name = metric_name(metric) if metric else next(iter(suite)) if len(suite) == 1 else GEOMEAN
    counted = suite if name == GEOMEAN else {name: suite[name]} if name in suite else {}
    if not counted:
        return None
    if zero := next((each for each, score in counted.items() if not score.value), None):
        raise MetricError(
            f"The benchmark {zero} reads 0, which measures nothing. Give it more work, or leave it out."
        )
    if len(counted) == 1:
        return name, next(iter(counted.values()))
    unit = "s" if any(score.unit == "s" for score in counted.values()) else "ops/s"
    values = (score.value if score.unit == unit else 1 / score.value for score in counted.values())
    return name, Score(float(f"{geometric_mean(values):.12g}"), unit)


def _score(timing: Timing) -> Score:
    unit = "ops/s" if timing.unit.startswith("ops/") else "s"
    value = units.convert(timing.value, timing.unit.removesuffix("/op"), unit)
    if value is None or not (value == 0 or 1e-100 < value < 1e100):
        said = one_line(f"{timing.name} reads {timing.value} {timing.unit}", 200)
        raise MetricError(f"The benchmark {said}, which is no time or rate.")
    return Score(value, unit)
