"""Keeps the files that are derived from the log in step with it, in time that does not grow with it."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.files import SessionFiles, last_bytes, read_typed_file, write_atomically
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.reports import worklog
from autoresearch_tui.reports.escape import spreadsheet_text
from autoresearch_tui.reports.facts import iso_time
from autoresearch_tui.reports.markdown import dashboard_markdown

_SNAPSHOT_DECISIONS = 5
_TAIL_BYTES = 16 << 10
TSV_HEADER = "iteration\ttimestamp\tmetric\tcommit\tstatus\terror\tdescription"
_ERROR_LENGTH = 300


class DerivedFiles:
    """Holds no state: the end of each file says how far it has come, so a kill loses nothing."""

    def __init__(self, files: SessionFiles) -> None:
        self._files = files

    def update(self, session: Session) -> None:
        write_atomically(self._files.snapshot, json.dumps(_snapshot(session), indent=2) + "\n")
        write_atomically(self._files.dashboard, dashboard_markdown(session))
        self._update_results(session)
        self._update_worklog(session)

    def _update_results(self, session: Session) -> None:
        path = self._files.results
        lines, torn = _tail(path)
        missing = _lines_after(lines[-1], session, lambda _, run: tsv_row(run)) if lines else None
        if missing is not None and missing.startswith(torn):
            _append(path, missing[len(torn) :])
        else:
            rows = [tsv_row(run) for _, run in _newest_first(session)]
            write_atomically(path, "\n".join([TSV_HEADER, *reversed(rows), ""]))

    def _update_worklog(self, session: Session) -> None:
        path = self._files.worklog
        lines, torn = _tail(path)
        last = next((line for line in reversed(lines) if worklog.entry_number(line) is not None), None)
        missing = _lines_after(last, session, worklog.entry) if last else None
        if missing is None or b"\0" in torn:
            old = read_typed_file(path, limit=_size(path)) if _size(path) else ""
            write_atomically(path, worklog.rebuilt(old, list(_newest_first(session))[::-1]))
        elif missing.startswith(torn):
            _append(path, missing[len(torn) :])
        elif missing:  # A person's note that lacks its newline.
            _append(path, b"\n" + missing)


def _snapshot(session: Session) -> dict[str, Any]:
    segment = session.segment
    return {
        "session": session.name,
        "timestamp": iso_time(time.time()),
        "metric": segment.metric,
        "direction": segment.direction,
        "unit": segment.unit,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
        "bestRun": segment.best and segment.best.number,
        "audit": segment.audit and asdict(segment.audit),
        "runs": len(segment.runs),
        "kept": segment.kept,
        "discarded": segment.discarded,
        "crashed": segment.crashed,
        "lastDecisions": [
            {"run": decision.run, "action": decision.action, "reason": decision.reason}
            for decision in session.recent_decisions[-_SNAPSHOT_DECISIONS:]
        ],
    }


def _newest_first(session: Session) -> Iterator[tuple[Segment, Run]]:
    for segment in reversed(session.segments):
        for run in reversed(segment.runs):
            yield segment, run


def _lines_after(last: str, session: Session, line_of: Callable[[Segment, Run], str]) -> bytes | None:
    """What must follow the line `last`. None if that is no line of this log."""
    lines: list[str] = []
    for segment, run in _newest_first(session):
        line = line_of(segment, run)
        if line == last:
            return "".join(reversed(lines)).encode()
        lines.append(f"{line}\n")
    return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _tail(path: Path) -> tuple[list[str], bytes]:
    """The last lines of a file, and what follows its last newline."""
    try:
        whole, _, torn = last_bytes(path, _TAIL_BYTES).rpartition(b"\n")
    except FileNotFoundError:
        return [], b""
    return whole.decode(errors="replace").splitlines(), torn


def _append(path: Path, data: bytes) -> None:
    if data:
        with path.open("ab") as file:
            file.write(data)


def tsv_row(run: Run) -> str:
    # An error's cause is usually at the end of its output.
    error = run.error[-_ERROR_LENGTH:] or (run.reason if run.status is Status.CRASH else "")
    # Fifteen digits are all that a spreadsheet keeps, and hide the rounding of a median.
    cells = (
        str(run.number),
        iso_time(run.timestamp),
        "" if run.value is None else repr(float(f"{run.value:.15g}")),
        spreadsheet_text(run.commit),
        run.status,
        spreadsheet_text(error),
        spreadsheet_text(run.description),
    )
    return "\t".join(cells)
