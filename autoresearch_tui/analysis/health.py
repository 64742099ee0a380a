"""One score for how a session is going, and what lowers it."""

import math
from dataclasses import dataclass

from autoresearch_tui.analysis.attention import STALL_RUNS
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.tally import WINDOW
from autoresearch_tui.journal.events import Status
from autoresearch_tui.text import counted

_WEIGHTS = (20, 40, 40)
_GOOD_KEEP_SHARE = 0.2
_EXPERIMENTS_TO_JUDGE_PROGRESS = 5


@dataclass(frozen=True, slots=True)
class Health:
    score: int | None
    """From 0 to 100. The three parts run from 0 to 1, and are None while there is too little to judge."""
    integrity: float | None
    stability: float | None
    progress: float | None
    reasons: tuple[str, ...]
    """One sentence for each part that lowers the score."""

    @classmethod
    def of(cls, session: Session) -> "Health":
        segment, problems = session.segment, session.problem_count
        recent = [segment.runs[index].status for index in segment.tally.recent_experiments]
        crashes, keeps = recent.count(Status.CRASH), recent.count(Status.KEEP)
        integrity = 1 - problems / max(session.entries, problems) if problems or session.total_runs else None
        stability = 1 - crashes / len(recent) if recent else None
        since_best = segment.tally.since_best
        stalled = since_best >= STALL_RUNS
        progress = None
        if len(recent) >= _EXPERIMENTS_TO_JUDGE_PROGRESS:
            progress = min(1.0, keeps / len(recent) / _GOOD_KEEP_SHARE)
            if stalled:  # Earlier keeps, and keeps that gained nothing, must not hide it.
                progress = min(progress, max(1 - since_best / WINDOW, 0.0))

        window = f"the last {len(recent)} experiments"
        reasons = []
        if problems:
            reasons.append(f"The log has {counted(problems, 'problem')}.")
        if crashes:
            reasons.append(
                f"{crashes} of {window} crashed." if recent[1:] else "The only experiment crashed."
            )
        if stalled:
            reasons.append(f"No gain in the last {since_best:,} experiments.")
        elif progress is not None and progress < 1:
            count = f"Only {keeps}" if keeps else "None"
            reasons.append(f"{count} of {window} {'were' if keeps > 1 else 'was'} kept.")
        return cls(_score((integrity, stability, progress)), integrity, stability, progress, tuple(reasons))


def _score(parts: tuple[float | None, ...]) -> int | None:
    known = [(part, weight) for part, weight in zip(parts, _WEIGHTS, strict=True) if part is not None]
    if not known:
        return None
    # Rounded down, so that 100 means that nothing is wrong.
    score = 100 * sum(part * weight for part, weight in known) / sum(weight for _, weight in known)
    return math.floor(round(score, 9))
