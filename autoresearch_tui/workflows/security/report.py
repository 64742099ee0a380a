"""The outcome of an audit, and which findings fail it."""

from collections import Counter
from dataclasses import dataclass

from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.security.findings import Finding, ScanResult, severity_figures
from autoresearch_tui.workflows.security.threats import ThreatRecord, coverage
from autoresearch_tui.workflows.security.vocabulary import (
    COUNTED,
    OWASP,
    OWASP_METRIC,
    STRIDE,
    STRIDE_METRIC,
    Severity,
)


@dataclass(slots=True)
class Report:
    findings: list[Finding]
    scan: ScanResult
    diff: bool
    trials: list[ThreatRecord]

    @property
    def coverage(self) -> dict[str, int]:
        stride, owasp = coverage(self.trials)
        return {STRIDE_METRIC: len(stride), OWASP_METRIC: len(owasp)}

    @property
    def figures(self) -> dict[str, int]:
        return severity_figures(self.open) | self.coverage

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
        if fixes := [finding.fixed_on for finding in self.findings if finding.fixed_on]:
            notes.append(f"{len(fixes)} fixed on {fixes[0]}. Your checkout has the fixes once you merge it.")
        if self.trials:
            verdicts, tested = Counter(trial.verdict for trial in self.trials), self.coverage
            notes += [
                f"Threats: {', '.join(f'{count} {verdict}' for verdict, count in sorted(verdicts.items()))}.",
                f"Tested: {tested[STRIDE_METRIC]} of {len(STRIDE)} STRIDE categories, "
                f"{tested[OWASP_METRIC]} of the OWASP Top {len(OWASP)}.",
            ]
        if self.diff:
            changes = Counter(f.change for f in self.findings if f.severity is not Severity.INFO)
            counts = ", ".join(f"{changes[change]} {change}" for change in ("new", "fixed", "recurring"))
            notes.append(f"Since the last audit: {counts}.")
        statuses = Counter(f.status for f in self.findings if not f.counts)
        uncounted = [
            f"{statuses['open']} for information" * bool(statuses["open"]),
            f"{statuses['suppressed']} suppressed" * bool(statuses["suppressed"]),
            f"{statuses['unchecked']} found earlier and not checked now" * bool(statuses["unchecked"]),
        ]
        if any(uncounted):
            notes.append(f"Not counted: {', '.join(filter(None, uncounted))}.")
        return notes

    def at_or_above(self, level: Severity) -> list[Finding]:
        return [finding for finding in self.open if finding.severity.rank <= level.rank]
