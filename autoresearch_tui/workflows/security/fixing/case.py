"""case.json: how things stood before any fix. It is sealed, and each candidate is judged against it."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.findings import TEST, Finding, ScanResult, gravest_first
from autoresearch_tui.workflows.security.scanning import scan_project
from autoresearch_tui.workflows.security.testing import Tester, TestRun


class SealedTest(BaseModel):
    finding: Finding
    source: str


class CommitScan(BaseModel):
    """Of one commit. Its findings include those of the tests that do not pass."""

    scan: ScanResult
    tests: dict[str, TestRun]

    @property
    def open(self) -> list[Finding]:
        return gravest_first(finding for finding in self.scan.findings if finding.counts)

    def since(self, before: "CommitScan") -> tuple[list[Finding], list[Finding]]:
        """The closed and the new. A flagged line that was only rewritten has another id, and is neither."""
        remaining, known = ({finding.id for finding in each.scan.findings} for each in (self, before))
        closed, new = [], [finding for finding in self.open if finding.id not in known]
        for finding in before.open:
            if finding.id not in remaining and finding.file not in self.scan.unread:
                if twin := next((f for f in new if (f.tool, f.rule) == (finding.tool, finding.rule)), None):
                    new.remove(twin)
                else:
                    closed.append(finding.but(status="fixed"))
        return closed, new


class FixBaseline(BaseModel):
    verdicts: Path
    """Where the verdict on each tree is kept, so that none is scanned twice."""
    commit: str
    config: SecuritySettings
    tests: list[SealedTest]
    coverage: dict[str, int]
    before: CommitScan


def measure(
    project: Path, tester: Tester, tests: list[SealedTest], between: Callable[[], object] = ignore
) -> CommitScan:
    # First, because the tests run the candidate's code, which could rewrite its own files.
    scan = scan_project(project, tester.config, tester.spec, committed_only=True, cancelled=tester.cancelled)
    outcomes = {}
    for test in tests:
        between()
        outcomes[test.finding.id] = tester.recheck(test.source, project)
    between()
    failing = [test.finding for test in tests if outcomes[test.finding.id].kind != "passes"]
    return CommitScan(scan=scan + ScanResult(findings=failing, tools=[TEST]), tests=outcomes)
