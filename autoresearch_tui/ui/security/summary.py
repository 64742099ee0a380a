"""Open findings and coverage, as labelled lines."""

from functools import lru_cache
from pathlib import Path

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.reports.gains import FOUND_METRIC
from autoresearch_tui.workflows.security import vocabulary
from autoresearch_tui.workflows.security.files import is_security_log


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
    return [
        ("Open findings", ", ".join(counts) or "none"),
        ("STRIDE tested", f"{figures.get(vocabulary.STRIDE_METRIC, 0):g} of {len(vocabulary.STRIDE)}"),
        ("OWASP tested", f"{figures.get(vocabulary.OWASP_METRIC, 0):g} of {len(vocabulary.OWASP)}"),
    ]


@lru_cache(maxsize=4)
def _watch(project: Path, log: Path) -> Watch:
    return Watch(Source(SessionFiles(project, log.parent), log))
