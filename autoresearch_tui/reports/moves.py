"""Which benchmarks a change moved."""

from autoresearch_tui.analysis.run_story import RunStory, read_story
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_pct, format_value
from autoresearch_tui.readings.benchmark_tools.suite import GEOMEAN
from autoresearch_tui.text import listed, one_line

_MOST_NAMED = 4


def paired_moves(gains: dict[str, float]) -> str:
    """The largest gains and losses first."""
    moves = sorted(gains.items(), key=lambda move: -abs(move[1]))
    parts = [f"{one_line(name, 110)} {format_pct(gain)}" for name, gain in moves[:_MOST_NAMED]]
    if rest := moves[_MOST_NAMED:]:
        parts.append(f"{len(rest):,} more within {format_pct(abs(rest[0][1]), signed=False)}")
    return ", ".join(parts)


def moves_of(session: Session, index: int) -> str:
    """A line for a report. Empty where the log has nothing for it."""
    segment = session.segment
    if not segment.runs[index].metrics or not segment.config.ours:
        return ""
    story = read_story(session.source, segment, index)
    if gains := story.record.secondary_gains:
        return f"Gain of each: {paired_moves(gains)}"
    is_exact_suite = segment.metric == GEOMEAN and story.record.strength == "exact"
    return _exact_moves(segment.runs[index], story) if is_exact_suite else ""


def _exact_moves(run: Run, story: RunStory) -> str:
    """Without noise no pairs are taken, and the logged values can be compared."""
    before = (story.rival and story.rival.metrics) or {}
    moves = [
        f"{one_line(name, 45)} from {format_value(old, among=[new])} to {format_value(new, among=[old])}"
        for name, new in (run.metrics or {}).items()
        if (old := before.get(name, new)) != new
    ]
    return f"Moved: {listed(moves, _MOST_NAMED)}" if moves else ""
