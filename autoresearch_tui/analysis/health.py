"""One score for how a session is going, and what lowers it."""

import math
from dataclasses import dataclass
from itertools import takewhile

from autoresearch_tui.analysis.attention import CRASHES_IN_A_ROW, STALL_RUNS
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.tally import WINDOW
from autoresearch_tui.journal.events import Status
from autoresearch_tui.text import counted

_WEIGHTS = (20, 40, 40)
_GOOD_KEEP_SHARE = 0.2
_CRASHES_TO_NO_HEALTH = 5
_EXPERIMENTS_TO_JUDGE_PROGRESS = 5


@dataclass(frozen=True, slots=True)
class Health:
    score: int | None
    """From 0 to 100. The three parts run from 0 to 1, and are None while there is too little to judge."""
    integrity: float | None
    stability: float | None
    progress: float | None
    reasons: tuple[str, ...]
    """One sentence for each part that lowers the score, the gravest first."""

    @classmethod
    def of(cls, session: Session) -> "Health":
        segment, problems = session.segment, session.problem_count
        recent = [segment.runs[index].status for index in segment.tally.recent_experiments]
        crashes, keeps = recent.count(Status.CRASH), recent.count(Status.KEEP)
        integrity = 1 - problems / max(session.entries, problems) if problems or session.total_runs else None
        in_a_row = len(list(takewhile(lambda status: status is Status.CRASH, reversed(recent))))
        since_best = segment.tally.since_best
        crashing, stalled = in_a_row >= CRASHES_IN_A_ROW, since_best >= STALL_RUNS
        # What the header warns of must not be averaged away, by earlier keeps or by a clean log.
        crash_limit = max(1 - in_a_row / _CRASHES_TO_NO_HEALTH, 0.0) if crashing else 1.0
        stall_limit = max(1 - since_best / WINDOW, 0.0) if stalled else 1.0
        stability = min(1 - crashes / len(recent), crash_limit) if recent else None
        progress = None
        if len(recent) >= _EXPERIMENTS_TO_JUDGE_PROGRESS:
            progress = min(keeps / len(recent) / _GOOD_KEEP_SHARE, stall_limit)

        window = f"the last {len(recent)} experiments"
        reasons = []
        if crashing:
            reasons.append(f"The last {in_a_row} experiments crashed.")
        if stalled:
            reasons.append(f"No gain in the last {since_best:,} experiments.")
        if crashes and not crashing:
            reasons.append(
                f"{crashes} of {window} crashed." if recent[1:] else "The only experiment crashed."
            )
        if not stalled and progress is not None and progress < 1:
            count = f"Only {keeps}" if keeps else "None"
            reasons.append(f"{count} of {window} {'were' if keeps > 1 else 'was'} kept.")
        if problems:
            reasons.append(f"The log has {counted(problems, 'problem')}.")
        score = _score((integrity, stability, progress), limit=min(crash_limit, stall_limit))
        return cls(score, integrity, stability, progress, tuple(reasons))


def _score(parts: tuple[float | None, ...], limit: float) -> int | None:
    known = [(part, weight) for part, weight in zip(parts, _WEIGHTS, strict=True) if part is not None]
    if not known:
        return None
    # Rounded down, so that 100 means that nothing is wrong.
    score = 100 * sum(part * weight for part, weight in known) / sum(weight for _, weight in known)
    return math.floor(round(min(score, 100 * limit), 9))
