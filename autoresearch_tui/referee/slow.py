"""Judges a noisy benchmark that is too slow for many pairs. Its keeps rest on weaker evidence."""

import math
from statistics import median_low

from autoresearch_tui.referee.estimates import Interval, centre, mean, t_quantile
from autoresearch_tui.referee.noise import Noise
from autoresearch_tui.referee.sampling import Side, Trial
from autoresearch_tui.referee.verdict import PrimaryFinding, Rules, Strength, is_wrecked

# Leads are in standard errors.
SCREEN_LEAD = 0.6
GIVE_UP_LEAD = 1.0
FRESH_LEAD = 1.0
CONFIDENCE = 0.995  # At each look. With the other tests, that keeps under 1% of no-ops in the simulation.
FEWEST_PAIRS = 2
PAIRS_OVER_BUDGET = 5  # A would-be keep gets this many pairs even if they do not fit.
MAX_PAIRS = 7


def judge_slow(trial: Trial, noise: Noise, rules: Rules, *, refresh_best: bool) -> PrimaryFinding:
    """One run against the best's pooled runs; only a would-be keep is repeated, in pairs."""
    if not trial.samples[Side.CANDIDATE]:
        trial.run(Side.CANDIDATE)
    if refresh_best:
        trial.run(Side.BEST)
    confirmed = False
    reference, gain, error = _compare(trial, noise)
    if gain > SCREEN_LEAD * error:
        trial.exchange_trees()
        while len(trial.pairs) < PAIRS_OVER_BUDGET or trial.pairs_left(rules.budget_seconds) >= 1:
            trial.report((len(trial.pairs) + 1) / (len(trial.pairs) + 3))
            trial.run_pair()
            reference, gain, error = _compare(trial, noise)
            # The pairs alone must agree: the pooled runs may date from a busier hour.
            # By their lower median, which one hiccup of the best cannot raise.
            pairs = len(trial.pairs)
            agree = median_low(trial.gains) > FRESH_LEAD * noise.of_level * math.sqrt(2 / pairs)
            confirmed = pairs >= FEWEST_PAIRS and agree and gain > _critical(CONFIDENCE, noise) * error
            if confirmed or mean(trial.gains) <= 0 or gain < GIVE_UP_LEAD * error or pairs == MAX_PAIRS:
                break
    margin = _critical(0.975, noise) * error
    # A loser gets too few runs to tell an ordinary loss from a hiccup.
    gains = [trial.gain(reference, value) for value in trial.values(Side.CANDIDATE)]
    lost = is_wrecked(gains, reference, noise.of_level)
    return PrimaryFinding(
        confirmed, reference, Interval(gain, gain - margin, gain + margin), Strength.WEAK, loss_shown=lost
    )


def _compare(trial: Trial, noise: Noise) -> tuple[float, float, float]:
    """The best's value, the candidate's gain over it, and the standard error of that gain."""
    best, candidate = [*noise.best_values, *trial.values(Side.BEST)], trial.values(Side.CANDIDATE)
    reference, error = centre(best), noise.of_level * math.sqrt(1 / len(candidate) + 1 / len(best))
    return reference, trial.gain(reference, mean(candidate)), error


def _critical(probability: float, noise: Noise) -> float:
    return t_quantile(probability, max(1, noise.degrees))
