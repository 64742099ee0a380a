"""Gates on what must not get worse: the guardrails, the holdout and the measured files."""

import math
import random

from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.methods import Method
from autoresearch_tui.metric import format_pct, gain_pct
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.estimates import interval
from autoresearch_tui.referee.limits import broken_guardrail
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Side, Trial
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import listed

_SMALLEST_GAIN_PCT = 5
_CONFIDENCE = 0.9
# Shares of the benchmark's gain: the holdout's estimate, and the end of its interval.
_LITTLE = 0.2
_AT_MOST = 0.75


def guardrails(case: Case) -> Findings:
    assert case.trees
    trial = Trial(Method(case.trees), case.direction, random.Random(), case.benchmark.listener.progress)
    if breach := broken_guardrail(trial, case.rig.rules(case.direction)):
        raise Rejected(Outcome.GUARDRAIL, breach)
    yield None


def guardrail_total(case: Case) -> Findings:
    """What the keeps' losses add up to. Each is from its own pairs, so a change in the machine's pace is none."""
    assert case.verdict
    for name, own in case.verdict.evidence.get("guardrails", {}).items():
        changes = [
            (each[name]["loss_pct"], each[name]["margin_pct"]) for each in case.earlier_losses if name in each
        ]
        losses, margins = zip(*changes, (own["loss_pct"], own["margin_pct"]), strict=True)
        sign, limit = -1 if own["higher_is_better"] else 1, case.rig.settings.guardrails[name]
        total = sign * 100 * (math.prod(1 + sign * loss / 100 for loss in losses) - 1)
        if own["loss_pct"] > 0 and total > max(limit, math.hypot(*margins)) + 1e-9:
            size = format_pct(total, signed=False, against=limit)
            message = f"With this keep, {name} is {size} worse in all; its guardrail allows {limit:g}%."
            yield Finding(Suspicion(SuspicionKind.GUARDRAIL_TOTAL, message))
            return


def holdout(case: Case) -> Findings:
    """The agent reads what this says, so it holds no number of the holdout's."""
    if not case.rig.settings.holdout:
        return
    assert case.trees
    method, listener = Method(case.trees, of_holdout=True), case.benchmark.listener
    if case.verdict:
        listener.enter(Phase.HOLDOUT)
    verdict = Referee(case.rig.rules(case.direction), random.Random()).judge_holdout(
        method, listener.progress
    )
    if not verdict.keep:
        raise Rejected(Outcome.HOLDOUT, verdict.reason)
    before, after = (method.samples[side] for side in Side)
    claimed_pct = (case.verdict and case.verdict.gain_pct) or 0
    pairs = zip(before, after, strict=True)
    gains = [
        gain for old, new in pairs if (gain := gain_pct(old.value, new.value, case.direction)) is not None
    ]
    is_same_metric = (
        case.rig.settings.wall_time or before[0].metric == case.metric.name
    )  # Another need not gain.
    if claimed_pct < _SMALLEST_GAIN_PCT or not gains or not is_same_metric:
        return
    estimate, _, high = interval(gains, _CONFIDENCE)
    if not (estimate > _LITTLE * claimed_pct or (any(gains) and high > _AT_MOST * claimed_pct)):
        message = "The holdout shows little or none of this gain. Look for code that suits only the benchmark's inputs."
        yield Finding(Suspicion(SuspicionKind.HOLDOUT_GAIN, message))


def unaltered(case: Case) -> Findings:
    if written := case.benchmark.workspace.written_while_measuring():
        reason = f"The commit is not what was measured: {listed(written)} changed while it ran."
        raise Rejected(Outcome.ALTERED, reason)
    yield None
