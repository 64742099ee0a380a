"""Every kind of report, and writing one to a file that is not the session's own."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import redact
from autoresearch_tui.reports import derived
from autoresearch_tui.reports.escape import spreadsheet_text
from autoresearch_tui.reports.facts import iso_time
from autoresearch_tui.reports.gains import gain_of_run
from autoresearch_tui.reports.html.page import report_html
from autoresearch_tui.reports.markdown import report_markdown
from autoresearch_tui.reports.status import history_entry, status_json
from autoresearch_tui.reports.story import Story, total_cost

_JSON_FORMAT = 1
_COLUMNS = (*derived.TSV_HEADER.split("\t"), "segment", "metric_name", "outcome", "reason")


def render(session: Session, kind: str) -> Iterable[str]:
    """The report in pieces, so that a table of a million runs is never in memory whole."""
    return map(redact, _RENDERERS[kind](session))


def write_report(session: Session, path: Path, kind: str | None = None) -> None:
    """Without `kind`, the file's suffix decides, and Markdown is the default."""
    source, suffix = session.source, path.suffix.lower().lstrip(".")
    own = source.files
    for kept in (source.log, own.log, own.events, own.contract, own.settings, own.benchmark, own.ideas):
        if _is_same_file(path, kept):
            what = "the log itself" if kept == source.log else "one of the session's own files"
            raise UserError(f"{path} is {what}.", "Give --output another file.")
    pieces = render(session, kind or (suffix if suffix in _RENDERERS else "md"))
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(pieces)


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _rows(session: Session) -> Iterator[tuple[str, ...]]:
    yield _COLUMNS
    for number, segment in enumerate(session.segments):
        metric = spreadsheet_text(segment.metric or "")
        for run in segment.runs:
            words = spreadsheet_text(run.outcome), spreadsheet_text(run.reason)
            yield (*derived.tsv_row(run).split("\t"), str(number), metric, *words)


def _tsv(session: Session) -> Iterator[str]:
    return ("\t".join(row) + "\n" for row in _rows(session))


def _csv(session: Session) -> Iterator[str]:
    for row in _rows(session):
        line = io.StringIO()
        # Where the separator is a semicolon, a bare one in a description would open a cell of its own.
        risky = any(";" in cell for cell in row)
        csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(
            row
        )
        yield line.getvalue()


def _json(session: Session) -> Iterator[str]:
    report = status_json(session) | {
        "format": _JSON_FORMAT,
        "iterations_to_best": Story.of(session).experiments_to_best,
        "total_cost_usd": total_cost(session),
        "history": _history(session.segment),
        "earlier_segments": [
            {
                "metric": segment.metric,
                "direction": segment.direction,
                "unit": segment.unit,
                "history": _history(segment),
            }
            for segment in session.segments[:-1]
        ],
    }
    yield from json.JSONEncoder(indent=2, sort_keys=True, allow_nan=False).iterencode(report)
    yield "\n"


def _history(segment: Segment) -> list[dict[str, Any]]:
    return [
        history_entry(run)
        | {
            "gain_pct": gain_of_run(segment, index),
            "timestamp": iso_time(run.timestamp) or None,
            "metrics": run.metrics,
            "cost_usd": run.cost_usd,
            "flag": run.flag,
            "error": run.error,
        }
        for index, run in enumerate(segment.runs)
    ]


_RENDERERS: dict[str, Callable[[Session], Iterable[str]]] = {
    "md": lambda session: [report_markdown(session)],
    "tsv": _tsv,
    "csv": _csv,
    "json": _json,
    "html": lambda session: [report_html(session)],
}
