"""ledger.json: what the last audit found, and how the present one differs from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.findings import TEST, Finding, ScanResult, for_reports
from autoresearch_tui.workflows.security.sources import SILENCER, is_regular, source_lines
from autoresearch_tui.workflows.security.threats import ThreatRecord


class AuditHistory(BaseModel):
    format: Literal[1] = 1
    findings: list[Finding] = []
    trials: dict[str, ThreatRecord] = {}
    branch: str | None = None
    """Where the last fixes went."""
    fixes: dict[str, list[Finding]] = {}
    """What each fix closed, by its tree."""
    untested: list[str] = []
    """The trees of the fixes that no check of the project's has run on."""

    @property
    def sealed_tests(self) -> dict[str, str]:
        return {trial.threat.id: trial.test for trial in self.trials.values() if trial.finding}

    def save(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1))


def load_history(path: Path) -> AuditHistory:
    if not path.exists():
        return AuditHistory()
    try:
        history = AuditHistory.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UserError(
            f"{path} is damaged, or a later version wrote it.",
            "Upgrade autoresearch-tui, or move the file away to start afresh.",
        ) from error
    history.findings = for_reports(history.findings)
    return history


def compared(
    earlier: list[Finding], scan: ScanResult, project: Path, config: SecuritySettings
) -> list[Finding]:
    """The present findings marked new or recurring, then the earlier ones that are no longer reported."""
    known, present = {finding.id for finding in earlier}, {finding.id for finding in scan.findings}
    marked = [f.but(change="recurring" if f.id in known else "new") for f in scan.findings]
    return marked + list(_gone([f for f in earlier if f.id not in present], scan, project, config))


def _gone(
    findings: list[Finding], scan: ScanResult, project: Path, config: SecuritySettings
) -> Iterator[Finding]:
    excluded = compile_globs(config.exclude)
    for finding in findings:
        looked_at = finding.tool in scan.tools and finding.file not in scan.unread
        looked_at = looked_at and not (finding.file and excluded.match_file(finding.file))
        deleted = finding.file and finding.tool != TEST and not is_regular(project / finding.file)
        if not looked_at and not deleted:
            yield finding.but(status="unchecked", change=None)
        elif finding.tool != TEST and _is_silenced(finding, source_lines(project, finding.file)):
            yield finding.but(status="suppressed", change="recurring")
        else:
            yield finding.but(status="fixed", change="fixed")


def _is_silenced(finding: Finding, lines: list[str]) -> bool:
    """For tools that do not list what they were told to skip."""
    return bool(finding.code) and any(
        finding.quotes(line) and SILENCER.search(f"{above}\n{line}")
        for above, line in zip(["", *lines], lines, strict=False)
    )
