"""Gathers what the log, the run's folder and git know about one run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.analysis.commit_diff import CommitDiff, read_commit_diff
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.curves import CURVES_FILE, Curves
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import last_bytes
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.run_record import RunRecord, read_run_record

OUTPUTS = {
    "Prompt": {"prompt.md": ""},
    "Agent": {"agent.log": ""},
    "Check": {"check.log": "", "holdout.log": "The holdout", "proof.log": "With the scope broken on purpose"},
    "Benchmark": {"benchmark-candidate.log": "This run", "benchmark-best.log": "The best, beside it"},
}
"""The files of a run's folder by subject, each with its heading."""
MAX_OUTPUT_BYTES = 256 << 10
_RUNS_TO_COMPARE = 200


@dataclass(frozen=True)
class RunStory:
    record: RunRecord
    rival: Run | None
    """The best run before this one."""
    outputs: dict[str, str]
    """The files that hold any text, by name."""
    curves: Curves = Curves()  # noqa: RUF009 - it is immutable


def read_story(source: Source, segment: Segment, index: int) -> RunStory:
    run = segment.runs[index]
    # Another tool's log may lie beside our runs, whose numbers mean nothing to it.
    folder = source.log.parent.resolve() / source.files.runs.name / str(run.number)
    names = [name for files in OUTPUTS.values() for name in files] if segment.config.ours else []
    outputs = {name: _tail_of(folder / name) for name in names}
    said = {name: text for name, text in outputs.items() if text.strip()}
    curves = Curves.from_json(_tail_of(folder / CURVES_FILE) if segment.config.ours else "")
    return RunStory(read_run_record(source.log, run), _rival(segment, index), said, curves)


def read_change(source: Source, segment: Segment, index: int) -> CommitDiff | str:
    """The run's diff, or why there is none."""
    run = segment.runs[index]
    if run.status is Status.BASELINE:
        return "The baseline measures the code as it was, so there is no change to show."
    if not run.commit:
        return "The log names no commit for this run."
    try:
        diff = read_commit_diff(source.log.parent, run.commit)
    except UserError as error:
        return str(error)
    # Some tools log the present commit for a change that they threw away without committing it.
    for earlier in segment.runs[max(index - _RUNS_TO_COMPARE, 0) : index]:
        named_before = len(earlier.commit) >= 4 and diff.commit.startswith(earlier.commit.lower())
        if named_before and (earlier.status in KEPT or run.status not in KEPT):
            return f"The log gives this run the commit of run {earlier.number}, and none of its own."
    return diff


def _rival(segment: Segment, index: int) -> Run | None:
    to_beat = segment.best_before(index)
    if to_beat is None:
        return None
    earlier = (segment.runs[place] for place in reversed(range(index)))
    return next((run for run in earlier if run.value == to_beat and run.status in KEPT), segment.baseline)


def _tail_of(path: Path) -> str:
    with suppress(OSError, RuntimeError):
        # A link in a stranger's repository could lead to any file of the user's.
        if path.resolve() == path and path.is_file():
            cut = path.stat().st_size > MAX_OUTPUT_BYTES
            return "…" * cut + last_bytes(path, MAX_OUTPUT_BYTES).decode(errors="replace")
    return ""
