"""Compares the tuner with Optuna at equal runs, on five functions without noise.

The real agents edit a real file, and a new one takes each turn. The judging is done in process: any gain is kept.
"""

import argparse
import math
import random
import statistics
import tempfile
from pathlib import Path

from autoresearch_tui.agents.base import NothingLeftToTry, Task
from autoresearch_tui.agents.optuna_tuner import OptunaTuner
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.text import one_line

SIZES = "1, 2, 4, 8, 16, 32, 64, 128"

# Each gives a file and its cost, whose least value is 1. The seed moves the best setting.


def independent(rng):
    """Six sizes, each with its own best."""
    best = [rng.randrange(8) for _ in range(6)]
    source = "".join(f"size{n} = 8  # tune: {SIZES}\n" for n in range(6))
    return source, lambda **v: 1 + sum(abs(math.log2(v[f"size{n}"]) - b) for n, b in enumerate(best))


def bowl(rng):
    """Three ranges, each with its own best."""
    a, b, c = (rng.uniform(3, 9) for _ in range(3))
    source = "".join(f"{name} = 1.0  # tune: 0..10\n" for name in "xyz")
    return source, lambda x, y, z: 1 + abs(x - a) + abs(y - b) + abs(z - c)


def switches(rng):
    """Of five switches, two pay only together, and one pays alone."""
    a, b, c, *rest = rng.sample("abcde", 5)
    source = "".join(f"{name} = False  # tune: False, True\n" for name in "abcde")
    return (
        source,
        lambda **v: 1 + (0 if v[a] and v[b] else 4 + v[a] + v[b]) + (not v[c]) + sum(map(v.get, rest)),
    )


def ridge(rng):
    """A rate and a batch size must grow together."""
    best = rng.uniform(7, 10)

    def cost(batch, rate):
        return 1 + abs(math.log2(batch) - best) + 2 * abs(math.log2(rate * 16_000 / batch))

    return "batch = 16  # tune: 16..1024 log\nrate = 0.001  # tune: 0.0001..0.1 log\n", cost


def methods(rng):
    """The best of three methods is the worst at the present block size."""
    floors = dict(zip("abc", [5, *rng.sample([1, 3], 2)], strict=True))
    blocks = {"a": 1, "b": rng.randint(5, 7), "c": rng.randint(5, 7)}
    threads = rng.randint(2, 8)

    def cost(method, block, workers):
        return floors[method] + 1.5 * abs(math.log2(block) - blocks[method]) + abs(workers - threads) / 4

    return f"method = 'a'  # tune: a, b, c\nblock = 2  # tune: {SIZES}\nworkers = 1  # tune: 1..8\n", cost


FUNCTIONS = (independent, bowl, switches, ridge, methods)


def values_of(path):
    values = {}
    exec(path.read_text(), {}, values)
    return values


def search(agent, path, source, cost, runs, first_run=1):
    """The history, until the runs are spent or the agent gives up. A cost of None is a failed check."""
    path.write_text(source)
    best = cost(**values_of(path))
    history = [Run(first_run, best, Status.BASELINE, "baseline")]
    for number in range(first_run + 1, first_run + 1 + runs):
        before = path.read_text()
        try:
            proposal = agent().propose(Task("", path.parent, number, history, lambda: [path.name]))
        except NothingLeftToTry:
            break
        value = cost(**values_of(path))
        gain = None if value is None else gain_pct(best, value, Direction.LOWER)
        if value is not None and value < best:
            best, status, outcome = value, Status.KEEP, "gain"
        else:
            path.write_text(before)
            status = Status.DISCARD
            outcome = "failed_check" if value is None else "worse" if value > best else "inconclusive"
        description = one_line(proposal.description, 300)
        history.append(Run(number, value, status, description, outcome=outcome, gain_pct=gain))
    return history


def share_found(history):
    start = history[0].value
    return (start - min(run.value for run in history)) / (start - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, nargs="+", default=[20, 60])
    args = parser.parse_args()
    print(f"Mean share of the possible gain, over {args.seeds} seeds, after {args.runs} runs")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "knobs.py")
        for function in FUNCTIONS:
            for agent in (Tuner, OptunaTuner):
                # Optuna's seed is the run's number.
                histories = [
                    search(agent, path, *function(random.Random(seed)), max(args.runs), 1 + 1000 * seed)
                    for seed in range(args.seeds)
                ]
                shares = (statistics.mean(share_found(h[: n + 1]) for h in histories) for n in args.runs)
                used = statistics.mean(len(history) - 1 for history in histories)
                columns = "".join(f"{share:6.0%}" for share in shares)
                print(f"{function.__name__:12} {agent.name:7}{columns}   stopped after {used:.0f} runs")


if __name__ == "__main__":
    main()
