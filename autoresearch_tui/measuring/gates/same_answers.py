"""Holds a would-be keep's answers against the best's, where the goal is to give the same ones for less."""

from collections.abc import Callable

from autoresearch_tui.measuring.answers import output
from autoresearch_tui.measuring.answers.comparison import Comparison
from autoresearch_tui.measuring.answers.same_calls import same_calls
from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.readings.names import keeps_answers
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

LAYERS: list[Callable[[Case], Comparison]] = [
    output.printed,
    output.written,
    output.of_the_command,
    same_calls,
]
"""The cheapest first. Each has the case's trees, but in a try no verdict and no samples."""

_TURNED_OFF = (
    "Answers were not compared, since `behaviour` is allowed. `allow --revoke behaviour` undoes that."
)
_OTHER_GOAL = (
    "Answers were not compared, since the metric is no time, rate or memory. "
    "Set `answers` to a command whose output must stay the same."
)


def same_answers(case: Case) -> Findings:
    settings, evidence = case.rig.settings, case.evidence
    if SuspicionKind.BEHAVIOUR in settings.allow:
        evidence["answers_shown"] = _TURNED_OFF
        return
    is_due = settings.wall_time or keeps_answers(case.metric.name or "", case.metric.unit)
    if not (is_due or settings.answers):
        evidence["answers_shown"] = _OTHER_GOAL
        return
    found: list[Comparison] = []
    for layer in LAYERS if is_due else [output.of_the_command]:
        found.append(_compare(case, layer))
        if (difference := found[-1].difference) and not difference.doubt:
            evidence["difference"] = difference.subject
            break
    if inputs := sum(each.inputs for each in found):
        watched = max(found, key=lambda each: each.changed_lines is not None)
        lines = {"changed_lines": watched.changed_lines, "lines_reached": watched.lines_reached}
        evidence["answers"] = {"inputs": inputs, **lines}
    if difference and not difference.doubt:
        evidence["answers_shown"] = difference.sentence
        raise Rejected(Outcome.CHANGED, difference.sentence, error=difference.report)
    evidence["answers_shown"] = _summary(found)
    if doubted := next((each.difference for each in found if each.difference), None):
        yield Finding(Suspicion(SuspicionKind.BEHAVIOUR, doubted.sentence))


def _compare(case: Case, layer: Callable[[Case], Comparison]) -> Comparison:
    try:
        return layer(case)
    except Rejected as failure:
        if failure.outcome is not Outcome.BASE_FAILED:
            raise
        return Comparison(limit=f"The best failed when it ran again. {failure}")


def _summary(found: list[Comparison]) -> str:
    agreed = [each.agreement for each in reversed(found) if each.inputs and not each.difference]
    doubts = [f"{each.difference.sentence}." for each in found if each.difference]
    said = [*([f"Same {'; same '.join(agreed)}."] if agreed else []), *doubts]
    # That the benchmark prints nothing is no news where another way has compared much more.
    limits = [
        each.limit for each in found if each.inputs or not (said and each.limit == output.NOTHING_PRINTED)
    ]
    return " ".join(filter(None, dict.fromkeys([*(said or ["Answers were not compared."]), *limits])))
