"""findings.sarif, in SARIF 2.1.0. It describes the checkout, so a fix on another branch removes nothing."""

import json
import posixpath
from typing import Any
from urllib.parse import quote

from autoresearch_tui import __version__
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.vocabulary import Severity

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
_BASELINE_STATES = {"new": "new", "recurring": "unchanged"}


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
        name: getattr(finding, name) for name in ("severity", "category", "evidence", "remedy", "fixed_on")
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
