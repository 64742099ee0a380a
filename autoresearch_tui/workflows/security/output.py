"""The report in every form: for a terminal, as JSON, and as findings.md, .tsv and .sarif."""

import json
import posixpath
from typing import Any
from urllib.parse import quote

from autoresearch_tui import __version__
from autoresearch_tui.reports.escape import markdown_table, markdown_text, spreadsheet_text
from autoresearch_tui.text import columns, one_line
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.vocabulary import EXPLOIT_FAILS, OWASP, STRIDE, UNMATCHED, Severity

_COLUMNS = "id severity category file line status change tool rule title evidence remedy fixed_on shown"
_MOST_ROWS = 40
_LEAST_TITLE = 30
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
_BASELINE_STATES = {"new": "new", "recurring": "unchanged"}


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
        "findings": [
            f.model_dump(mode="json") | {"category": f.category, "shown": f.shown} for f in report.findings
        ],
        "closed": report.closed,
        "unverified": report.is_unverified,
        "scanners": report.scan.tools,
        "gaps": report.gaps,
        "coverage": report.coverage,
        "threats": [
            {"id": t.threat.id, **t.threat.model_dump(mode="json"), "verdict": t.verdict, "reason": t.reason}
            for t in report.trials
        ],
    }


def _state(finding: Finding) -> str:
    if finding.shown:
        return "fixed" if finding.shown == EXPLOIT_FAILS else "unmatched"
    return finding.change or finding.status


def report_markdown(report: Report) -> str:
    def having(status: str) -> list[Finding]:
        return [finding for finding in report.findings if finding.status == status and not finding.counts]

    def closed(shown: str) -> list[str]:
        return [line for finding in report.findings if finding.shown == shown for line in _in_full(finding)]

    sections = {
        "Gaps in the scan": [f"- {markdown_text(gap, 1000)}" for gap in report.gaps],
        "Open": [line for finding in report.open for line in _in_full(finding)],
        f"Fixed: {EXPLOIT_FAILS}": closed(EXPLOIT_FAILS),
        f"Unmatched: {UNMATCHED}": closed(UNMATCHED),
        "Unconfirmed threats": _threats(report, "unconfirmed", "held"),
        "Untested threats": _threats(report, "untested"),
        "Coverage": _coverage(report),
        "Suppressed": _table(having("suppressed")),
        "Found earlier, and not checked now": _table(having("unchecked")),
        "For information": _table(having("open")),
    }
    tools = markdown_text(", ".join(report.scan.tools) or "none")
    opening = " ".join(markdown_text(line) for line in (report.headline, *report.notes))
    blocks = ["# Security findings", f"{opening} Sources: {tools}."]
    blocks += [f"## {title}\n\n" + "\n".join(lines).strip() for title, lines in sections.items() if lines]
    return "\n\n".join(blocks) + "\n"


def _in_full(finding: Finding) -> list[str]:
    facts = {
        "Place": finding.place,
        "Category": finding.category,
        "Evidence": finding.evidence,
        "Remedy": finding.remedy,
        "Since the last audit": finding.change and _state(finding),
        "On the branch": finding.fixed_on,
        "Id": finding.id,
    }
    return [
        f"### {finding.severity.title()}: {markdown_text(finding.title)}",
        "",
        *(f"- **{label}:** {markdown_text(text, 800)}" for label, text in facts.items() if text),
        "",
    ]


def _threats(report: Report, *verdicts: str) -> list[str]:
    trials = [trial for trial in report.trials if trial.verdict in verdicts]
    rows = [
        (t.threat.severity, f"{t.threat.stride}, {t.threat.owasp}", t.threat.text, t.reason) for t in trials
    ]
    return markdown_table(("Severity", "Category", "Threat", "Its test"), rows)


def _coverage(report: Report) -> list[str]:
    names = {**{name: name for name in STRIDE}, **{code: f"{code} {name}" for code, name in OWASP.items()}}
    rows = []
    for key, name in names.items():
        trials = [trial for trial in report.trials if key in (trial.threat.stride, trial.threat.owasp)]
        counts = (
            len(trials),
            sum(t.is_tested for t in trials),
            sum(t.verdict == "confirmed" for t in trials),
        )
        rows.append((name, *map(str, counts)))
    return markdown_table(("Category", "Threats", "Tested", "Confirmed"), rows) if report.trials else []


def _table(findings: list[Finding]) -> list[str]:
    rows = [(f.severity.value, f.place, f.rule, f.title) for f in findings]
    return markdown_table(("Severity", "Place", "Rule", "Finding"), rows)


def report_sarif(report: Report, prefix: str) -> str:
    """`prefix` leads from the repository's root to the project, as code hosts expect of each path."""
    # GitHub opens an alert for every result, whatever marks it as suppressed, absent or harmless.
    present = [f for f in report.findings if f.status == "open" or (f.status == "fixed" and f.fixed_on)]
    findings = [f for f in present if f.severity is not Severity.INFO]
    rules = {_rule_id(finding): _rule(finding) for finding in reversed(findings)}
    notes = [{"level": "error", "message": {"text": gap}} for gap in report.gaps]
    run = {
        "tool": {"driver": {"name": "autoresearch-tui", "version": __version__, "rules": [*rules.values()]}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": [_result(finding, prefix) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule_id(finding: Finding) -> str:
    return f"{finding.tool}/{finding.rule}"


def _rule(finding: Finding) -> dict[str, Any]:
    tags = ["security", finding.owasp, finding.stride, f"external/cwe/cwe-{finding.cwe}" * bool(finding.cwe)]
    return {
        "id": _rule_id(finding),
        "shortDescription": {"text": finding.title},
        "help": {"text": finding.remedy},
        "properties": {"tags": list(filter(None, tags)), "security-severity": _SCORES[finding.severity]},
    }


def _result(finding: Finding, prefix: str) -> dict[str, Any]:
    facts = {
        name: getattr(finding, name)
        for name in ("severity", "category", "evidence", "remedy", "fixed_on", "shown")
    }
    result: dict[str, Any] = {
        "ruleId": _rule_id(finding),
        "level": _LEVELS[finding.severity],
        "message": {"text": finding.title},
        "partialFingerprints": {"autoresearchFinding/v1": finding.id},
        "properties": {name: fact for name, fact in facts.items() if fact}
        | {"security-severity": _SCORES[finding.severity]},
    }
    if finding.file:
        uri = quote(posixpath.normpath(posixpath.join(prefix, finding.file)))
        region = {"region": {"startLine": finding.line}} if finding.line else {}
        result["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}]
    if finding.change and not finding.fixed_on:
        result["baselineState"] = _BASELINE_STATES[finding.change]
    return result
