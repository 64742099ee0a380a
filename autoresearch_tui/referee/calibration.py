"""Measures unchanged code to learn whether the benchmark is exact, noisy or slow."""

import math
from dataclasses import dataclass
from statistics import median

from autoresearch_tui.metric import format_duration, format_pct, format_value
from autoresearch_tui.referee.estimates import OUTLIER_SDS, difference, scatter
from autoresearch_tui.referee.noise import Noise
from autoresearch_tui.referee.sampling import Sample, Side, Trial, median_secondary
from autoresearch_tui.referee.verdict import BenchmarkKind, Rules

PAIRS_THAT_MUST_FIT = 8
EXACT_RUNS = 5
SLOW_RUNS = 3
SLOW_RUNS_BEFORE_HALTING = 6
PAIRS_PER_TREE = 6
FEWEST_PAIRS_PER_TREE = 2
CALIBRATION_SECONDS = 30  # Each verdict refines the noise, so a rough start is enough.
COLD_START_SDS = 1.5
HOPELESS_PCT = 25

# The gain that is found about three times in four, in standard deviations.
DETECTABLE_IN_PAIRS = 0.75
DETECTABLE_IN_ONE_PAIR = 3.6
DETECTABLE_WHEN_SLOW = 2.5

QUIETER = (
    "Close other programs, make each sample do more work, print the median of several repeats, "
    "or measure something steadier, such as CPU time or a count."
)


@dataclass(frozen=True)
class Calibration:
    kind: BenchmarkKind
    value: float
    samples: list[float]
    secondary: dict[str, float]
    noise_pct: float | None
    """None, like `detectable_pct`, for a noisy metric so near zero that percentages mean nothing."""
    detectable_pct: float | None
    run_seconds: float
    summary: str
    too_noisy: str | None
    """The finding, if it is. The cure is `QUIETER`."""
    not_side_by_side: str = ""
    """Why not, as a clause, if that was tried."""
    side_by_side: bool = False


def inexact_kind(run_seconds: float, rules: Rules) -> BenchmarkKind:
    return (
        BenchmarkKind.SLOW
        if 2 * PAIRS_THAT_MUST_FIT * run_seconds > rules.budget_seconds
        else BenchmarkKind.NOISY
    )


def calibrate(trial: Trial, noise: Noise, rules: Rules, first: Sample | None, budget: float) -> Calibration:
    samples = [first or trial.run(Side.BEST), trial.run(Side.CANDIDATE)]

    def run_until(count: int) -> None:
        while len(samples) < count:
            trial.report(len(samples) / count)
            samples.append(trial.run(Side.CANDIDATE if len(samples) % 2 else Side.BEST))

    run_until(SLOW_RUNS)
    seconds = min(sample.seconds for sample in samples)  # The first run in each tree may have had to build.
    slow = inexact_kind(seconds, rules) is BenchmarkKind.SLOW
    if _all_equal(samples) and not slow:
        run_until(EXACT_RUNS)
    if _all_equal(samples):
        return describe_noise(BenchmarkKind.EXACT, samples, 0.0, rules)
    if slow:
        if _describe_slow(samples, rules).too_noisy:
            run_until(SLOW_RUNS_BEFORE_HALTING)
        noise.learn_best(_values(samples))
        return _describe_slow(samples, rules)
    _measure_pairs(trial, noise, pairs_in(budget, seconds) // 2, cold=samples[1])
    return _describe_pairs(trial, noise, rules)


def pairs_in(seconds: float, run_seconds: float) -> int:
    """How many pairs a calibration takes that should last about so long."""
    fitting = seconds / (2 * run_seconds) if run_seconds > 0 else math.inf
    return int(max(2 * FEWEST_PAIRS_PER_TREE, min(2 * PAIRS_PER_TREE, fitting)))


def completed(
    calibration: Calibration, trial: Trial, noise: Noise, rules: Rules, least: int = 0
) -> Calibration:
    """Adds pairs up to `least`, and to a short calibration that looks too noisy, as a few may by chance."""
    most = pairs_in(rules.budget_seconds, calibration.run_seconds)
    while trial.pairs and len(trial.pairs) + 2 <= (most if calibration.too_noisy else least):
        noise.learn_pairs([trial.run_pair(), trial.run_pair()])
        noise.learn_best(_values(trial.paired_samples[-4:]))
        trial.report(1)
        calibration = _describe_pairs(trial, noise, rules)
    return calibration


def first_impression(samples: list[Sample], rules: Rules) -> Calibration:
    """What a few runs suggest that `calibrate` will find."""
    kind = (
        BenchmarkKind.EXACT
        if _all_equal(samples)
        else inexact_kind(min(run.seconds for run in samples), rules)
    )
    return describe_noise(kind, samples, scatter(_values(samples)), rules)


def _describe_slow(samples: list[Sample], rules: Rules) -> Calibration:
    """Among a few runs only the first, which may have had to build, can be left out."""
    first, *rest = _values(samples)
    is_cold = 0 < OUTLIER_SDS * scatter(rest) < abs(first - median(rest))
    deviation = max(scatter(rest), 0 if is_cold else scatter([first, *rest]))
    return describe_noise(BenchmarkKind.SLOW, samples, deviation, rules)


def _measure_pairs(trial: Trial, noise: Noise, each: int, cold: Sample) -> None:
    """Pairs in both trees, around an exchange that shows whether the first run after a checkout is off."""
    firsts = [cold]
    for index in range(2 * each):
        if index == each:
            trial.exchange_trees()
            firsts += trial.warm_up(*Side)
        trial.run_pair()
        trial.report((index + 1) / (2 * each))
    noise.learn_pairs(trial.gains)
    noise.learn_best(_values(trial.paired_samples))
    noise.cold_start = abs(median(_values(firsts)) - noise.level) > COLD_START_SDS * noise.of_level


def _describe_pairs(trial: Trial, noise: Noise, rules: Rules) -> Calibration:
    return describe_noise(BenchmarkKind.NOISY, trial.paired_samples, noise.of_run or noise.of_level, rules)


def describe_noise(
    kind: BenchmarkKind,
    samples: list[Sample],
    deviation: float,
    rules: Rules,
    target: float = DETECTABLE_IN_PAIRS,
) -> Calibration:
    """`target` is the gain that is detectable given time, in standard deviations of a pair."""
    values = _values(samples)
    value, seconds = median(values), median(sample.seconds for sample in samples)
    detectable = deviation * _detectable_sds(kind, seconds, rules, target)
    noise_pct = detectable_pct = too_noisy = None
    pace = f"{format_duration(seconds)} a sample"
    if kind is BenchmarkKind.EXACT:
        noise_pct = detectable_pct = 0.0
        summary = f"Exact metric, {pace}: any gain can be confirmed."
    else:
        if min(values) > 0 or max(values) < 0:
            noise_pct, detectable_pct = deviation / abs(value) * 100, detectable / abs(value) * 100
            too_noisy = _too_noisy(noise_pct, detectable_pct, rules)
        size, smallest = (
            format_value(amount, digits=2) if pct is None else format_pct(pct, signed=False)
            for amount, pct in ((deviation, noise_pct), (detectable, detectable_pct))
        )
        summary = f"Noise {size}, {pace}: gains from about {smallest} can be confirmed."
        if kind is BenchmarkKind.SLOW:
            summary += " Few samples fit in the measuring budget, so keeps rest on weak evidence."
    secondary = median_secondary(samples)
    return Calibration(kind, value, values, secondary, noise_pct, detectable_pct, seconds, summary, too_noisy)


def _detectable_sds(kind: BenchmarkKind, run_seconds: float, rules: Rules, target: float) -> float:
    if kind is BenchmarkKind.SLOW:
        return DETECTABLE_WHEN_SLOW
    share_per_pair = 2 * run_seconds / rules.budget_seconds
    return math.sqrt(2) * max(target, DETECTABLE_IN_ONE_PAIR * math.sqrt(share_per_pair))


def _too_noisy(noise_pct: float, detectable_pct: float, rules: Rules) -> str | None:
    size = format_pct(noise_pct, signed=False, against=rules.noise_floor_pct)
    if rules.noise_floor_pct and noise_pct > rules.noise_floor_pct:
        return f"Noise is {size}, above the noise floor of {rules.noise_floor_pct:g}%."
    if detectable_pct > HOPELESS_PCT:
        return f"Noise is {size}, too much to confirm even a {HOPELESS_PCT}% gain."
    return None


def _values(samples: list[Sample]) -> list[float]:
    return [sample.value for sample in samples]


def _all_equal(samples: list[Sample]) -> bool:
    return not any(difference(sample.value, samples[0].value) for sample in samples)
