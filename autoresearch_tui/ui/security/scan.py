"""The findings of a scan that ran no loop, and so left no log."""

from functools import lru_cache
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.lines import Line, cell, shortened, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.findings import Finding, gravest_first
from autoresearch_tui.workflows.security.history import load_history

_OTHER_LINES = 3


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
