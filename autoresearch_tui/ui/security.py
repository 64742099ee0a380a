"""What the dashboard says of a security session: open findings and coverage, from its log or its last scan."""

from functools import lru_cache
from pathlib import Path

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.reports.gains import FOUND_METRIC
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.lines import Line, cell, shortened, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.security import vocabulary
from autoresearch_tui.workflows.security.files import SecurityFiles, is_security_log
from autoresearch_tui.workflows.security.findings import Finding, gravest_first
from autoresearch_tui.workflows.security.history import load_history

_OTHER_LINES = 3


def security_lines(source: Source) -> list[tuple[str, str]] | None:
    """None for any other session. Reads only what the log has gained since the last call."""
    if not is_security_log(source.log):
        return None
    watch = _watch(source.files.project, source.log)
    try:
        watch.poll()
    except UserError:
        return []
    segment = watch.session.segment
    # A discarded fix changes nothing, whereas a test that finds no flaw still adds to the coverage.
    runs = reversed(segment.runs) if segment.metric == FOUND_METRIC else [segment.best]
    figures = next((run.metrics for run in runs if run and run.metrics), None)
    if figures is None:
        return [("Open findings", "not counted yet")]
    counts = [f"{figures[level]:g} {level}" for level in vocabulary.COUNTED if figures.get(level)]
    closed = {"Exploits stopped": vocabulary.STOPPED_METRIC, "Only unmatched": vocabulary.UNMATCHED_METRIC}
    return [
        ("Open findings", ", ".join(counts) or "none"),
        *((label, f"{figures[name]:g}") for label, name in closed.items() if figures.get(name)),
        ("STRIDE tested", f"{figures.get(vocabulary.STRIDE_METRIC, 0):g} of {len(vocabulary.STRIDE)}"),
        ("OWASP tested", f"{figures.get(vocabulary.OWASP_METRIC, 0):g} of {len(vocabulary.OWASP)}"),
    ]


@lru_cache(maxsize=4)
def _watch(project: Path, log: Path) -> Watch:
    return Watch(Source(SessionFiles(project, log.parent), log))


def scan_lines(files: SecurityFiles, width: int, height: int) -> list[Line]:
    try:
        findings = _open_findings(files.ledger, files.ledger.stat().st_mtime_ns)
    except (UserError, OSError) as error:
        return wrap(str(error), width, Tone.WARNING)
    shown = findings[: max(height - _OTHER_LINES, 1)]
    rows: list[Line] = [
        [
            (cell(finding.severity.value, 9), Tone.WARNING),
            (f"{one_line(finding.place, 40)}  ", Tone.MUTED),
            (one_line(finding.title), Tone.PLAIN),
        ]
        for finding in shown
    ]
    more = f"{len(findings) - len(shown):,} more in" if shown != findings else "The report is"
    return [
        [(f"The last security scan left {counted(len(findings), 'open finding')}", Tone.STRONG)],
        *(shortened(row, width) for row in rows),
        [(f"{more} {files.markdown.relative_to(files.project)}", Tone.MUTED)],
        [("Press ", Tone.PLAIN), ("s", Tone.KEY), (" to plan a session, step by step.", Tone.PLAIN)],
    ]


@lru_cache(maxsize=1)
def _open_findings(ledger: Path, _modified: int) -> list[Finding]:
    return gravest_first(finding for finding in load_history(ledger).findings if finding.counts)
