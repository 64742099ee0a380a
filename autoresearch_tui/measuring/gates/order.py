"""The one list of the checks on a keep."""

from collections.abc import Callable
from dataclasses import asdict
from enum import Flag, auto

from autoresearch_tui.measuring.gates import (
    clocks,
    costs,
    doubts,
    limits,
    metric_lines,
    repetition,
    same_answers,
    shortcuts,
    stored_state,
    suspicious_diff,
)
from autoresearch_tui.measuring.gates.case import Case, Facts, Findings
from autoresearch_tui.measuring.memory import Observations
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion


class Occasion(Flag):
    KEEP = auto()
    """A would-be keep, where it was measured. The case has a verdict, samples and trees."""
    RECORD = auto()
    """The same, on the machine that knows the user's secrets and the earlier keeps. It has only the verdict."""
    AUDIT = auto()
    """The best against the baseline, with samples and trees, and perhaps no gain.

    A gain also meets the gates of GROUP, and an audit of two commits those of MIX and STORED.
    """
    GROUP = auto()
    """A gain that `finalize` or an audit has measured, with samples and trees."""
    MIX = auto()
    """A mix of changes that `finalize` tries out, with trees."""
    STORED = auto()
    """A keep that `finalize` finds in the log, with nothing but its diff."""


GATES: list[tuple[Callable[[Case], Findings], Occasion]] = [
    (metric_lines.metric_lines, Occasion.KEEP | Occasion.GROUP),
    (clocks.clocks, Occasion.KEEP | Occasion.GROUP),
    (stored_state.stored_state, Occasion.KEEP | Occasion.GROUP),
    (same_answers.same_answers, Occasion.KEEP | Occasion.AUDIT | Occasion.GROUP),
    (shortcuts.same_build, Occasion.KEEP | Occasion.AUDIT | Occasion.GROUP),
    (limits.guardrails, Occasion.MIX),  # For a keep, they are part of the verdict.
    (limits.holdout, Occasion.KEEP | Occasion.MIX),
    (costs.costs, Occasion.KEEP | Occasion.AUDIT | Occasion.GROUP),
    (repetition.repetition, Occasion.KEEP | Occasion.AUDIT | Occasion.GROUP),
    (limits.unaltered, Occasion.KEEP),
    (suspicious_diff.signs_of_a_cheat, Occasion.RECORD | Occasion.STORED),
    (suspicious_diff.secret, Occasion.RECORD | Occasion.STORED),
    (shortcuts.shortcuts, Occasion.RECORD | Occasion.STORED),
    (doubts.seed, Occasion.RECORD),
    (doubts.blind_check, Occasion.RECORD),
    (doubts.large_gain, Occasion.RECORD),
    (limits.guardrail_total, Occasion.RECORD),
]


def gates_for(occasion: Occasion) -> list[Callable[[Case], Findings]]:
    return [gate for gate, occasions in GATES if occasion & occasions]


def examine(case: Case, occasion: Occasion) -> list[Suspicion]:
    """The flags. The first rejection is raised, and no later gate runs."""
    flags = []
    for gate in gates_for(occasion):
        for found in gate(case):
            if isinstance(found, Facts):
                if case.verdict:
                    case.verdict.evidence.setdefault("gates", {})[gate.__name__] = asdict(found)
            elif found and (suspicion := found.suspicion).kind not in case.rig.settings.allow:
                if found.is_shown:
                    raise Rejected(Outcome.SUSPECT, f"Not a real gain. {suspicion} ({suspicion.kind})")
                flags.append(suspicion)
    # It may be the best that the next one is held against.
    if case.measured and (seen := case.benchmark.memory.recall(Observations)).printouts:
        seen.learn_printout(case.new_tree, case.measured.samples[Side.CANDIDATE])
        case.benchmark.memory.save(seen)
    return flags
