"""Flags a gain that is paid for elsewhere: in another benchmark, a secondary metric or peak memory."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from autoresearch_tui.measuring.benchmark import Reading
from autoresearch_tui.measuring.gates.case import Case, Facts, Finding, Findings
from autoresearch_tui.measuring.memory import Observations, Printout
from autoresearch_tui.measuring.methods import Method
from autoresearch_tui.metric import Direction, format_pct, format_value
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.referee.costs import Compared
from autoresearch_tui.referee.sampling import PEAK_MEMORY, Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import listed, one_line

_LEAST_SHARE = 0.05
_LEAST_SHARE_OF_RESOURCE = 0.25
_LEAST_MB = 20
_MOST_PAIRS = 16
_SECONDS = 8
_MOST_STORED = 20
_SIZE_WORDS = ("alloc", "bytes", "mem", "rss", "_mb", "_kb", "_gb")


@dataclass(frozen=True)
class Cost:
    name: str
    unit: str
    before: float
    after: float

    @property
    def factor(self) -> float:
        low, high = sorted(map(abs, (self.before, self.after)))
        return high / low if low else math.inf

    def __str__(self) -> str:
        before, after = (format_value(value, self.unit) for value in (self.before, self.after))
        size = f" ({format_pct(100 * (self.after - self.before) / abs(self.before))})" if self.before else ""
        return f"{one_line(self.name, 60)} from {before} to {after}{size}"


@dataclass(frozen=True)
class Costs(Facts):
    worse: list[Cost]
    """The worst first."""


def others(case: Case) -> tuple[Cost, ...]:
    """All else that both sides printed or used, by its median."""
    assert case.measured
    before, after = (Printout.of(case.measured.samples[side]).values for side in Side)
    names = sorted(before.keys() & after.keys())[:_MOST_STORED]
    return tuple(
        Cost(name, case.benchmark.unit_of(name), median(before[name]), median(after[name])) for name in names
    )


def costs(case: Case) -> Findings:
    """Further pairs are taken only while something looks worse and may be noise."""
    assert case.measured
    assert case.trees
    if SuspicionKind.COST in case.rig.settings.allow:
        return
    old, new = (list(case.measured.samples[side]) for side in Side)
    # An exact or slow benchmark's best seldom runs again.
    known = case.benchmark.memory.recall(Observations).printouts.get(case.old_tree)
    remembered, method = known.values if known else {}, Method(case.trees)
    pairs_left = min(_MOST_PAIRS, _SECONDS // (new[-1].seconds + (old or new)[-1].seconds))
    while True:
        before = Printout.of(old).values if old else {}
        if len(old) < 2:
            before = {
                name: [*remembered.get(name, ()), *before.get(name, ())] for name in remembered | before
            }
        compared = _compared(case, before, new, (old or new)[-1].directions)
        worse = [name for name, each in compared.items() if each.is_worse(len(compared))]
        in_doubt = [name for name, each in compared.items() if each.looks_worse and name not in worse]
        lacks_memory = PEAK_MEMORY not in before and (new[-1].peak_mb or 0) > _LEAST_MB
        if not (in_doubt or lacks_memory) or min(len(old), len(new)) >= _MOST_PAIRS:
            break
        if pairs_left < 1:
            worse += [name for name in in_doubt if compared[name].is_far_worse(len(compared))]
            break
        pairs_left, seed = pairs_left - 1, random.randrange(1 << 31)
        for side in random.sample(list(Side), 2):
            (old if side is Side.BEST else new).append(method.take(side, seed))
    found = [
        Cost(name, case.benchmark.unit_of(name), median(compared[name].before), median(compared[name].after))
        for name in worse
    ]
    if found := sorted(found, key=lambda cost: -cost.factor):
        yield Costs(found[:_MOST_STORED])
        yield Finding(Suspicion(SuspicionKind.COST, f"Something else got worse: {listed(map(str, found))}."))


def _compared(
    case: Case, before: Mapping[str, Sequence[float]], new: list[Reading], directions: Mapping[str, Direction]
) -> dict[str, Compared]:
    """What has a guardrail is left to that."""
    compared = {}
    for name, after in Printout.of(new).values.items():
        direction = directions.get(name, Direction.LOWER if name == PEAK_MEMORY else None)
        if direction and name in before and name not in case.rig.settings.guardrails:
            unit = case.benchmark.unit_of(name)
            is_size = unit.endswith("B") or any(word in name.lower() for word in _SIZE_WORDS)
            share = _LEAST_SHARE_OF_RESOURCE if is_size or is_time(name, unit) else _LEAST_SHARE
            compared[name] = Compared(
                before[name], after, direction, share, _LEAST_MB * (name == PEAK_MEMORY)
            )
    return compared
