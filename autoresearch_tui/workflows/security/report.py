"""The outcome of an audit, and which findings fail it."""

import re
from collections import Counter
from dataclasses import dataclass

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.security.findings import (
    TEST,
    Finding,
    ScanResult,
    closed_figures,
    severity_figures,
)
from autoresearch_tui.workflows.security.sources import TEST_GLOBS
from autoresearch_tui.workflows.security.threats import ThreatRecord, coverage
from autoresearch_tui.workflows.security.vocabulary import (
    COUNTED,
    EXPLOIT_FAILS,
    OWASP,
    OWASP_METRIC,
    STRIDE,
    STRIDE_METRIC,
    UNMATCHED_METRIC,
    UNVERIFIED,
    Severity,
)

_TESTS = compile_globs(TEST_GLOBS)
_READS_DEPENDENCIES = re.compile(
    r"osv|trivy|grype|snyk open|dependency|(?:pip|npm|cargo).audit|govulncheck", re.IGNORECASE
)


@dataclass(slots=True)
class Report:
    findings: list[Finding]
    scan: ScanResult
    diff: bool
    trials: list[ThreatRecord]
    is_unverified: bool = False

    @property
    def coverage(self) -> dict[str, int]:
        stride, owasp = coverage(self.trials)
        return {STRIDE_METRIC: len(stride), OWASP_METRIC: len(owasp)}

    @property
    def figures(self) -> dict[str, int]:
        return severity_figures(self.open) | self.coverage

    @property
    def closed(self) -> dict[str, int]:
        return closed_figures(finding for finding in self.findings if finding.shown)

    @property
    def open(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.counts]

    @property
    def gaps(self) -> list[str]:
        """Why a short list of findings would prove nothing."""
        gaps = list(self.scan.failures)
        if self.scan.unread:
            files = listed(f"{name} ({why})" for name, why in self.scan.unread.items())
            gaps.append(f"Not scanned: {files}.")
        if not self.scan.tools and not gaps:
            gaps.append(
                "Nothing was scanned: there is no Python file for bandit, and no other scanner is set."
            )
        return gaps

    @property
    def headline(self) -> str:
        counts = Counter(finding.severity for finding in self.open)
        levels = ", ".join(f"{counts[level]} {level}" for level in COUNTED if counts[level])
        if not levels:
            return "The scan is incomplete, so nothing is ruled out." if self.gaps else "No open findings."
        incomplete = " The scan is incomplete, so there may be more." if self.gaps else ""
        return f"{counted(len(self.open), 'open finding')}: {levels}.{incomplete}"

    @property
    def notes(self) -> list[str]:
        notes = []
        if fixes := [finding for finding in self.findings if finding.fixed_on]:
            notes.append(f"On {fixes[0].fixed_on}, which is yours to merge: {_closed(fixes)}.")
            notes += [UNVERIFIED] * self.is_unverified
        if self.trials:
            verdicts, tested = Counter(trial.verdict for trial in self.trials), self.coverage
            notes += [
                f"Threats: {', '.join(f'{count} {verdict}' for verdict, count in sorted(verdicts.items()))}.",
                f"Tested: {tested[STRIDE_METRIC]} of {len(STRIDE)} STRIDE categories, "
                f"{tested[OWASP_METRIC]} of the OWASP Top {len(OWASP)}.",
            ]
        if self.diff:
            changes = Counter(f.change for f in self.findings if f.severity is not Severity.INFO)
            closed = _closed([f for f in self.findings if f.change == "fixed"])
            notes.append(
                f"Since the last audit: {changes['new']} new, {closed}, {changes['recurring']} recurring."
            )
        if self.closed[UNMATCHED_METRIC]:
            notes.append(
                "Unmatched means only that the scanner no longer matches: no exploit was tried, so read the change."
            )
        if in_tests := sum(map(_is_in_tests, self.open)):
            notes.append(
                f"In test code, which `--fix` and `--fail-on` leave out: {in_tests} of the open findings."
            )
        statuses = Counter(f.status for f in self.findings if not f.counts)
        uncounted = [
            f"{statuses['open']} for information" * bool(statuses["open"]),
            f"{statuses['suppressed']} suppressed" * bool(statuses["suppressed"]),
            f"{statuses['unchecked']} found earlier and not checked now" * bool(statuses["unchecked"]),
        ]
        if any(uncounted):
            notes.append(f"Not counted: {', '.join(filter(None, uncounted))}.")
        if not any(_READS_DEPENDENCIES.search(tool) for tool in self.scan.tools):
            others = listed(tool for tool in self.scan.tools if tool not in ("bandit", "ruff", TEST))
            notes.append(
                f"Dependencies were not scanned{f', unless by {others}' * bool(others)}. "
                'To add that: `--scanner "osv-scanner scan -r --format sarif ."`.'
            )
        return notes

    def at_or_above(self, level: Severity) -> list[Finding]:
        return [f for f in self.open if f.severity.rank <= level.rank and not _is_in_tests(f)]


def _is_in_tests(finding: Finding) -> bool:
    return bool(finding.file) and _TESTS.match_file(finding.file)


def _closed(findings: list[Finding]) -> str:
    stopped, unmatched = closed_figures(findings).values()
    return (
        f"{stopped} fixed"
        + f" ({EXPLOIT_FAILS})" * bool(stopped)
        + f", {unmatched} unmatched" * bool(unmatched)
    )
