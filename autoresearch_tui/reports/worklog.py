"""worklog.md: a line for each run, among whatever notes people have written there."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_pct
from autoresearch_tui.reports.escape import markdown_text

HEADING = "# Worklog\n\nOne line for each run. Notes that you add on lines of their own are kept.\n"
# The checksum tells a line that is still ours from one that a person has written or edited.
_ENTRY = re.compile(r"(- Run (-?\d{1,18}), .*) <!-- ([0-9a-f]{4}) -->")


def entry(segment: Segment, run: Run) -> str:
    text = f"- Run {run.number}, {run.status}"
    if run.value is not None:
        text += f", {markdown_text(segment.format(run.value))}"
    if run.gain_pct is not None:
        text += f" ({format_pct(run.gain_pct)})"
    if words := " — ".join(markdown_text(part) for part in (run.description, run.reason) if part):
        text += f": {words}"
    return f"{text} <!-- {_checksum(text)} -->"


def entry_number(line: str) -> int | None:
    """The run that the line records, if it stands as it was written."""
    found = _ENTRY.fullmatch(line)
    return int(found[2]) if found and found[3] == _checksum(found[1]) else None


def rebuilt(old: str, runs: Sequence[tuple[Segment, Run]]) -> str:
    """Fresh entries, with each note of the old text after the run that it followed."""
    numbers = {run.number for _, run in runs}
    notes: defaultdict[int | None, list[str]] = defaultdict(list)
    after = None
    for line in (old.replace("\0", "") or f"{HEADING}\n").removesuffix("\n").split("\n"):
        number = entry_number(line)
        if number is None:
            notes[after].append(line)
        elif number in numbers:
            after = number
    lines = notes.pop(None, [])
    for segment, run in runs:
        lines += [entry(segment, run), *notes.pop(run.number, [])]
    return "\n".join(lines) + "\n"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')) & 0xFFFF:04x}"
