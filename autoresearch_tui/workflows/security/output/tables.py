"""The report for a terminal, a spreadsheet or a script."""

from autoresearch_tui.reports.columns import columns
from autoresearch_tui.reports.escape import spreadsheet_text
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.vocabulary import Severity

_COLUMNS = "id severity category file line status change tool rule title evidence remedy fixed_on"
_MOST_ROWS = 40
_LEAST_TITLE = 30


def report_text(report: Report, width: int) -> str:
    shown = [f for f in report.findings if f.status in ("open", "fixed") and f.severity is not Severity.INFO]
    rows = [(f.severity.value, _state(f), one_line(f.place, 60), one_line(f.rule, 24)) for f in shown]
    lines = []
    if rows:
        table = [("Severity", "State", "Place", "Rule", "Finding")]
        room = width - len(columns([(*row, "|") for row in (table[0][:4], *rows[:_MOST_ROWS])], "<<<<<")[0])
        table += [
            (*row, one_line(f.title, max(room, _LEAST_TITLE))) for row, f in zip(rows, shown, strict=True)
        ]
        more = [f"… and {len(rows) - _MOST_ROWS:,} more"] if len(rows) > _MOST_ROWS else []
        lines = [*columns(table[: _MOST_ROWS + 1], "<<<<<"), *more, ""]
    return "\n".join([*lines, report.headline, *report.notes])


def report_tsv(report: Report) -> str:
    names = _COLUMNS.split()
    rows = [[spreadsheet_text(str(getattr(f, name) or "")) for name in names] for f in report.findings]
    return "".join("\t".join(row) + "\n" for row in (names, *rows))


def report_json(report: Report) -> dict[str, object]:
    return {
        "open": len(report.open),
        "findings": [f.model_dump(mode="json") | {"category": f.category} for f in report.findings],
        "scanners": report.scan.tools,
        "gaps": report.gaps,
        "coverage": report.coverage,
        "threats": [
            {"id": t.threat.id, **t.threat.model_dump(mode="json"), "verdict": t.verdict, "reason": t.reason}
            for t in report.trials
        ],
    }


def _state(finding: Finding) -> str:
    return finding.status if finding.fixed_on else finding.change or finding.status
