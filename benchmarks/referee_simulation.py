"""Plays seeded sessions against the referee and two simpler rules, and prints the rows of docs/results.md.

python -m benchmarks.referee_simulation [--sessions 200] [--seed 1000] [--table standard] [--model quiet]
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from statistics import median

from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Progress, Side
from autoresearch_tui.referee.total_gain import as_timed, audit
from autoresearch_tui.referee.verdict import BenchmarkKind, Rules, Verdict
from autoresearch_tui.referee.wager import PROMISING_LEAD, Retest, lead
from benchmarks.noise_models import AWKWARD, BASELINE, EXACT, STANDARD, Machine, Model

EXPERIMENTS = 100
CHANGES = {"no-op": 50, "harm": 30, "1%": 5, "5%": 7.5, "10%": 7.5}
GAINS = {"no-op": 0.0, "1%": 0.01, "5%": 0.05, "10%": 0.1}
RULES = Rules(Direction.LOWER)


def ignore(progress: Progress) -> None:
    pass


class RefereeRule:
    name = "referee"

    def __init__(self, machine: Machine, rng: random.Random) -> None:
        self.machine = machine
        self.referee = Referee(RULES, rng)
        self.referee.calibrate(machine, ignore)

    def keeps(self) -> bool:
        return self.judge().keep

    def judge(self, retest: Retest | None = None) -> Verdict:
        verdict = self.referee.judge(self.machine, ignore, retest)
        if verdict.keep:
            self.referee.adopt(verdict)
        return verdict


class RetestRule(RefereeRule):
    """Retests every near miss. The loop retests at most one in five experiments."""

    name = "with retests"

    def keeps(self) -> bool:
        verdict = self.judge()
        promise = lead(verdict.gain_pct, verdict.evidence["low_pct"], verdict.evidence["high_pct"])
        wealth = verdict.evidence.get("wealth")
        if verdict.outcome != "inconclusive" or promise < PROMISING_LEAD or not wealth:
            return verdict.keep
        self.machine.propose(self.machine.costs[Side.CANDIDATE])
        return self.judge(Retest(wealth, RULES.budget_seconds)).keep


class OneRunRule:
    name = "one run"
    repeats, threshold = 1, 0.0

    def __init__(self, machine: Machine, rng: random.Random) -> None:
        self.machine = machine
        self.best = self.measure(Side.BEST)

    def measure(self, side: Side) -> float:
        return median(self.machine.take(side, self.machine.runs).value for _ in range(self.repeats))

    def keeps(self) -> bool:
        value = self.measure(Side.CANDIDATE)
        better = self.best - value > self.threshold * abs(self.best)
        self.best = value if better else self.best
        return better


class MedianRule(OneRunRule):
    name = "median of 5, 3%"
    repeats, threshold = 5, 0.03


Rule = type[RefereeRule] | type[OneRunRule]


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    runs: int = 0
    audits: int = 0
    audits_holding_the_truth: int = 0

    def kept_pct(self, change: str) -> float:
        return 100 * self.kept[change] / self.tried[change]

    @property
    def runs_per_experiment(self) -> float:
        return self.runs / self.tried.total()

    @property
    def coverage_pct(self) -> float:
        return 100 * self.audits_holding_the_truth / self.audits


def simulate(model: Model, seeds: Iterable[int], rule: Rule = RefereeRule) -> Tally:
    tally = Tally()
    for seed in seeds:
        # Every rule meets the same changes; the referee's coin is independent of the machine.
        agent, weather, coin = (random.Random(f"{model.name} {seed} {use}") for use in range(3))
        machine = Machine(model, weather)
        judge = rule(machine, coin)
        for change in agent.choices(list(CHANGES), list(CHANGES.values()), k=EXPERIMENTS):
            gain = GAINS[change] if change in GAINS else -agent.uniform(0.02, 0.2)
            machine.propose(machine.costs[Side.BEST] * (1 - gain))
            tally.tried[change] += 1
            if judge.keeps():
                tally.kept[change] += 1
                machine.keep()
        tally.runs += machine.runs
        if isinstance(judge, RefereeRule) and model.offset != -BASELINE:
            tally.audits += 1
            tally.audits_holding_the_truth += audit_holds(
                machine, coin, judge.referee.kind is BenchmarkKind.EXACT
            )
    return tally


def audit_holds(machine: Machine, rng: random.Random, exact: bool) -> bool:
    best, offset = machine.costs[Side.BEST], machine.model.offset
    machine.check_out(Side.BEST, BASELINE)
    machine.check_out(Side.CANDIDATE, best)
    result = audit(machine, RULES.direction, rng, RULES.budget_seconds, ignore, exact)
    if machine.model.tick:
        result = as_timed(result, RULES.direction)
    truth = gain_pct(BASELINE + offset, best + offset, RULES.direction)
    return result.low_pct - 1e-6 <= truth <= result.high_pct + 1e-6


def at_pace(seconds: float, models: Iterable[Model]) -> list[Model]:
    return [replace(model, name=f"{model.name}, {seconds:g} s", run_seconds=seconds) for model in models]


SLOW = [*STANDARD, *(model for model in AWKWARD if model.tree_bias or model.jumps or model.warm_up)]
RETESTED = [Model("1.5%", sd=0.015), Model("2.5%", sd=0.025), *STANDARD[2:], Model("10%", sd=0.1)]
TABLES: dict[str, list[tuple[Model, Rule]]] = {
    "standard": [(model, rule) for model in STANDARD for rule in (RefereeRule, OneRunRule, MedianRule)]
    + [(EXACT, RefereeRule)],
    "retests": [(model, rule) for model in at_pace(0.2, RETESTED) for rule in (RefereeRule, RetestRule)],
    "awkward": [(model, RefereeRule) for model in AWKWARD],
    "slow": [(model, RefereeRule) for model in at_pace(10, STANDARD) + at_pace(300, SLOW)],
}
COLUMNS: dict[str, Callable[[Tally], str]] = {
    "No-ops kept": lambda tally: f"{tally.kept_pct('no-op'):.2f}%",
    "Harm kept": lambda tally: f"{tally.kept_pct('harm'):.2f}%",
    "1% found": lambda tally: f"{tally.kept_pct('1%'):.0f}%",
    "5% found": lambda tally: f"{tally.kept_pct('5%'):.0f}%",
    "10% found": lambda tally: f"{tally.kept_pct('10%'):.1f}%",
    "Samples": lambda tally: f"{tally.runs_per_experiment:.2f}",
    "Audit holds": lambda tally: f"{tally.coverage_pct:.1f}%" if tally.audits else "–",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="the first session's seed")
    parser.add_argument("--table", choices=TABLES, action="append")
    parser.add_argument("--model", default="", help="only models whose name holds this text")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.sessions)
    for table in options.table or TABLES:
        print(f"\n| Noise | Rule | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 2)}|")
        for model, rule in TABLES[table]:
            if options.model in model.name:
                tally = simulate(model, seeds, rule)
                cells = " | ".join(cell(tally) for cell in COLUMNS.values())
                print(f"| {model.name} | {rule.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
