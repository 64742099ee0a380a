"""False keeps and real gains found, on a benchmark with 5% noise."""

import random

from benchmarks.compare.lab import Task, change
from benchmarks.compare.tools.base import Tool
from benchmarks.compare.values import Cost, Count, Value

GAINS_PCT = [0] * 30 + [5] * 10 + [10] * 10


def noisy_session(kind: type[Tool], seed: int) -> dict[str, Value]:
    """With one seed, every tool meets the same edits in the same order, and the same series of draws."""
    chance = random.Random(seed)
    gains = chance.sample(GAINS_PCT, len(GAINS_PCT))
    draws = [round(chance.gauss(10_000, 500)) for _ in range(10_000)]
    steps = [change(f"cost=$((cost * {100 - gain} / 100))") for gain in gains]
    with kind.session(Task(steps, start=10_000_000, draws=draws)) as tool:
        tool.run_all()
        kept = [gains[step - 1] for step in tool.kept()]
        return {
            "false keeps": Count(kept.count(0), gains.count(0), wanted=False),
            "5% gains found": Count(kept.count(5), gains.count(5)),
            "10% gains found": Count(kept.count(10), gains.count(10)),
            "noisy benchmark runs an experiment": Cost(tool.lab.benchmark_runs() / len(gains)),
        }
