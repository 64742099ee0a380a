"""The benchmarks of one run, each under a name of its own, in seconds or as a rate."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import geometric_mean, median
from typing import NamedTuple

from autoresearch_tui.metric import Direction
from autoresearch_tui.readings import units
from autoresearch_tui.readings.benchmark_tools import exported, printed
from autoresearch_tui.readings.benchmark_tools.timing import ALLOCS, BYTES, Timing
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import listed, numbered, one_line

GEOMEAN = "geomean"
MAX_TEXT = 16 << 20
_LEAD = 64 << 10  # What may stand between the start of a tool's output and its sign.
_LONGEST_NAME = 100
_ALLOCATION_UNITS = {BYTES: "B", ALLOCS: "allocs"}
_SIGNS = (*(each.sign for each in printed.FORMATS), *(each.sign for each in exported.FORMATS))


class Score(NamedTuple):
    value: float
    unit: str

    @property
    def direction(self) -> Direction:
        return Direction.HIGHER if self.unit == "ops/s" else Direction.LOWER


@dataclass
class Suite:
    benchmarks: dict[str, Score] = field(default_factory=dict)
    allocations: dict[str, Score] = field(default_factory=dict)
    """Named after their benchmark, and no part of the mean."""
    left_out: tuple[str, ...] = ()
    """The benchmarks that gave no time or rate."""

    def __bool__(self) -> bool:
        return bool(self.benchmarks)

    @property
    def scores(self) -> dict[str, Score]:
        return self.benchmarks | self.allocations

    @property
    def notice(self) -> str:
        return f"Left out, for giving no time or rate: {listed(self.left_out)}." if self.left_out else ""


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
    by_tool = exported.read_exported(text)
    timings = [each for found in by_tool.values() for each in found] + printed.read_printed(text, by_tool)
    repeats: dict[tuple[str, str, int], list[Timing]] = {}
    for index, each in enumerate(timings):
        name = each.name.replace(f"{folder}/", "") if folder else each.name
        if each.unit:
            repeats.setdefault((name, each.group, 0 if each.may_repeat else index), []).append(each)
    groups = Counter(name for name, _ in {key[:2] for key in repeats})
    untimed = {each.name for each in timings if not each.unit}
    suite = Suite(left_out=tuple(sorted(map(metric_name, untimed))))
    names: dict[str, Iterator[str]] = {}
    for (name, group, _), same in repeats.items():
        plain = metric_name(f"{group}/{name}" if groups[name] > 1 else name)
        choices = names.setdefault(plain, numbered(plain))
        free = next(each for each in choices if each not in suite.benchmarks and each != GEOMEAN)
        scores = [_score(each) for each in same]
        suite.benchmarks[free] = Score(median(score.value for score in scores), scores[0].unit)
        for key, unit in _ALLOCATION_UNITS.items():
            if sizes := [size for each in same if 0 <= (size := each.allocations.get(key, -1)) < 1e100]:
                suite.allocations[f"{free}.{key}"] = Score(median(sizes), unit)
    return suite


def metric_name(name: str) -> str:
    """As it can be written in a contract, a guardrail and a shell without quotes."""
    plain = re.sub(r"[^\w./+-]+", "_", redact(name)).strip("_").lstrip("./") or "benchmark"
    half = _LONGEST_NAME // 2
    return plain if len(plain) <= _LONGEST_NAME else f"{plain[:half]}..{plain[-half:]}"


def primary_of(suite: Suite, metric: str | None) -> tuple[str, Score] | None:
    """The benchmark of this name. Without a name: the only one, or else the geometric mean of all."""
    if metric in suite.allocations:
        return metric, suite.allocations[metric]
    timed = suite.benchmarks
    name = metric_name(metric) if metric else next(iter(timed)) if len(timed) == 1 else GEOMEAN
    counted = timed if name == GEOMEAN else {name: timed[name]} if name in timed else {}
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
