"""One tab-separated line for each run."""

from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.reports.escape import spreadsheet_text
from autoresearch_tui.reports.facts import iso_time

HEADER = "iteration\ttimestamp\tmetric\tcommit\tstatus\terror\tdescription"
_ERROR_LENGTH = 300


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
