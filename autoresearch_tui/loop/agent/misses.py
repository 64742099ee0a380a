"""The discarded changes that came nearest to a keep, and their diffs."""

from functools import lru_cache

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.workspace.repository import Repository

_LOOK_BACK = 100
_MOST = 3
_JUDGED_BY_THE_METRIC = (Outcome.INCONCLUSIVE, Outcome.TOO_SMALL, Outcome.WORSE)


def nearest_misses(segment: Segment) -> list[Run]:
    """The nearest first."""
    runs = segment.runs[-_LOOK_BACK:]
    # One that was measured again and kept is in the log twice.
    kept = {(run.description, True) for run in runs if run.status is Status.KEEP}
    misses = {
        run.tree or run.number: run
        for run in runs
        if run.outcome in _JUDGED_BY_THE_METRIC
        and run.gain_pct is not None
        and (run.description, run.outcome == Outcome.INCONCLUSIVE) not in kept
    }
    return sorted(misses.values(), key=lambda run: (-(run.gain_pct or 0), -run.number))[:_MOST]


@lru_cache(maxsize=4 * _MOST)
def diff_of(repository: Repository, commit: str, most_chars: int) -> str:
    """Empty if the commit is gone."""
    within = "" if repository.prefix == "." else repository.prefix
    options = ("-p", "-U2", "--no-commit-id", f"--relative={within}")
    patch = repository.git.ask("diff-tree", *options, "--end-of-options", commit) if commit else None
    lines = (patch or "").split("\n")
    diff = "\n".join(line for line in lines if not line.startswith(("diff --git ", "index ")))
    return diff if len(diff) <= most_chars else f"{diff[:most_chars]}\n(cut short)"
