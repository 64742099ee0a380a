"""Runs bandit on files that we list ourselves, so that no file in the project can configure it."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.workflows.security.findings import Finding, ScanResult
from autoresearch_tui.workflows.security.scanners.base import RunScanner, ScannerFailed, failure, remedy_for
from autoresearch_tui.workflows.security.sources import TEST_GLOBS, source_lines
from autoresearch_tui.workflows.security.vocabulary import Severity, nearest_owasp

NAME = "bandit"
# These fire on safe code too, such as the very call that replaces a shell, so no fix could clear them.
_REMINDERS = frozenset(
    {"B101", "B403", "B404", "B405", "B406", "B407", "B408", "B409", "B603", "B606", "B607"}
)
_FILES_A_CALL = 500
_CRASHED_RULE = re.compile(r"internal error running: (\w+) on file (.+) at line")


def run_bandit(project: Path, files: Sequence[str], run: RunScanner) -> ScanResult:
    everything = _scan(project, files, run, "--ignore-nosec")
    marked = {f.file for f in everything.findings}
    marked = {name for name in marked if any("nosec" in line for line in source_lines(project, name))}
    unmarked = _scan(project, sorted(marked), run).findings
    everything.findings = [
        finding.but(status="suppressed") if finding.file in marked and finding not in unmarked else finding
        for finding in everything.findings
    ]
    return everything + ScanResult(tools=[NAME])


def _scan(project: Path, files: Sequence[str], run: RunScanner, *options: str) -> ScanResult:
    scan = ScanResult()
    for start in range(0, len(files), _FILES_A_CALL):
        scan += _call(files[start : start + _FILES_A_CALL], run, options)
    return scan


def _call(files: Sequence[str], run: RunScanner, options: Sequence[str]) -> ScanResult:
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "bandit.json")
        # Its default exclusions match any part of a path, so `.git` would hide `.github/`.
        command = [sys.executable, "-P", "-m", NAME, "-q", "--exclude=", "-f", "json", "-o", str(output)]
        finished = run([*command, *options, "--", *(f"./{name}" for name in files)])
        try:
            report = json.loads(output.read_bytes())
        except (OSError, ValueError) as error:
            raise ScannerFailed(failure(finished)) from error
    if finished.exit_code not in (0, 1):
        raise ScannerFailed(failure(finished))
    seen = set(map(os.path.normpath, report["metrics"]))
    unread = {name: "bandit passed over it" for name in files if name not in seen}
    unread |= {os.path.normpath(error["filename"]): error["reason"] for error in report["errors"]}
    for rule, name in _CRASHED_RULE.findall(finished.output):
        unread[os.path.normpath(name)] = f"bandit's rule {rule} failed on it"
    tests = compile_globs(TEST_GLOBS)
    findings = map(_finding, report["results"])
    return ScanResult(
        findings=[f for f in findings if not (f.rule == "B101" and tests.match_file(f.file))], unread=unread
    )


def _finding(result: dict[str, Any]) -> Finding:
    rule, cwe = result["test_id"], result["issue_cwe"].get("id")
    return Finding(
        tool=NAME,
        rule=rule,
        severity=Severity.INFO if rule in _REMINDERS else Severity(result["issue_severity"].lower()),
        title=result["issue_text"].removesuffix(" Consider usedforsecurity=False"),
        file=os.path.normpath(result["filename"]),
        line=result["line_number"],
        evidence=f"bandit {rule}, with {result['issue_confidence'].lower()} confidence",
        remedy=remedy_for(rule) or f"See {result['more_info']}",
        cwe=cwe,
        owasp=nearest_owasp(cwe),
    )
