"""Replays `--stop-early` over every ordered pair of real loss curves: one as the best, one as the candidate.

The file has the columns recipe, repeat, step and val_loss. Time is counted in steps.
"""

import argparse
import csv
import math
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.early_stop import GRACE, why_hopeless


class Replay(NamedTuple):
    pairs: int
    winners: int
    stopped: int
    winners_stopped: int
    saved: float


def read_curves(path):
    curves = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            curves[row["recipe"], row["repeat"]].append((float(row["step"]), float(row["val_loss"])))
    return list(curves.values())


def stopped_at(curve, best):
    """The rule sees the run point by point, as in the loop."""
    seen = (curve[:length] for length in range(1, len(curve)))
    return next((so_far[-1][0] for so_far in seen if why_hopeless(so_far, best, Direction.LOWER)), None)


def replay(pairs):
    count = winners = stopped = winners_stopped = saved = steps = 0
    for curve, best in pairs:
        wins, step = curve[-1][1] < best[-1][1], stopped_at(curve, best)
        count, winners, steps = count + 1, winners + wins, steps + curve[-1][0]
        if step is not None:
            stopped, winners_stopped, saved = stopped + 1, winners_stopped + wins, saved + curve[-1][0] - step
    return Replay(count, winners, stopped, winners_stopped, saved / steps)


def diverging(curve):
    return [(step, math.nan if step > curve[-1][0] / 3 else value) for step, value in curve]


def stalling(curve):
    floor = next(value for step, value in curve if step >= curve[-1][0] / 10)
    return [(step, max(value, floor)) for step, value in curve]


def higher(curve):
    return [(step, value * 1.2) for step, value in curve]


def widest_gap(curves):
    """By how much a winner trails, once it may be stopped."""
    return max(
        value / next(rival for at, rival in reversed(best) if at <= step) - 1
        for curve, best in permutations(curves, 2)
        if curve[-1][1] < best[-1][1]
        for step, value in curve
        if step >= GRACE * best[-1][0]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    curves = read_curves(parser.parse_args().file)
    print(
        "| Candidates | Pairs | Would win | Ended | Winners ended | Steps saved |\n|---|---|---|---|---|---|"
    )
    for name, spoil in {
        "As recorded": list,
        "Spoilt: `nan` from a third of the run": diverging,
        "Spoilt: no progress after a tenth": stalling,
        "Spoilt: 20% higher throughout": higher,
    }.items():
        *counts, saved = replay((spoil(curve), best) for curve, best in permutations(curves, 2))
        print(f"| {name} | {' | '.join(f'{count:,}' for count in counts)} | {saved:.1%} |")
    print(f"\nA winner trails by up to {widest_gap(curves):.1%}.")


if __name__ == "__main__":
    main()
