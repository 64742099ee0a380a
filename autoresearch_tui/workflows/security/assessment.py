"""One use of `security`: what has been found so far, and the files that record it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file, save_users_file, write_atomically
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.redaction import redact
from autoresearch_tui.system.lock import locked
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.findings import TEST, Finding, ScanResult, gravest_first
from autoresearch_tui.workflows.security.history import compared, load_history
from autoresearch_tui.workflows.security.output import report_markdown, report_sarif, report_tsv
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.scanning import accepted_if_ignored
from autoresearch_tui.workflows.security.sources import repository_root
from autoresearch_tui.workflows.security.threats import ThreatRecord, load_model
from autoresearch_tui.workspace.repository import Repository


class SecurityAudit:
    def __init__(self, files: SecurityFiles, config: SecuritySettings, *, diff: bool) -> None:
        self.files, self.config, self._diff = files, config, diff
        self.history = load_history(files.ledger)
        self._earlier = self.history.findings
        self.model = load_model(files.threat_model)
        self.scan = ScanResult()
        """Of the user's checkout, as it is."""
        self.has_untested_fixes = False
        self.fixed: dict[str, str] = {}
        """The branch on which each finding has been fixed."""
        self.brought_by_fixes: list[Finding] = []

    def trials(self) -> list[ThreatRecord]:
        untested = {key: ThreatRecord(threat=threat) for key, threat in self.model.threats.items()}
        return list((untested | self.history.trials).values())

    def add_to_model(self, text: str) -> None:
        path = self.files.threat_model
        save_users_file(path, f"{read_typed_file(path).rstrip()}\n{redact(text)}")
        self.model = load_model(path)

    def sealed(self) -> list[tuple[ThreatRecord, Finding]]:
        trials = self.history.trials.values()
        return [(trial, accepted_if_ignored(trial.finding, self.config)) for trial in trials if trial.finding]

    def _scan_and_tests(self) -> ScanResult:
        failing = [finding for trial, finding in self.sealed() if not trial.passes_now]
        return self.scan + ScanResult(
            findings=failing, tools=[TEST] * any(t.is_tested for t in self.trials())
        )

    def _findings(self) -> list[Finding]:
        return compared(self._earlier, self._scan_and_tests(), self.files.project, self.config)

    def report(self) -> Report:
        findings = self._findings() + [finding.but(change="new") for finding in self.brought_by_fixes]
        if not self._diff:
            findings = [f.but(change=None) for f in findings if f.status not in ("fixed", "unchecked")]
        findings = [
            f.but(status="fixed", change=f.change and "fixed", fixed_on=self.fixed[f.id])
            if f.id in self.fixed
            else f
            for f in findings
        ]
        return Report(
            gravest_first(findings),
            self._scan_and_tests(),
            self._diff,
            self.trials(),
            self.has_untested_fixes,
        )

    def save(self) -> Report:
        files, report = self.files, self.report()
        self.history.findings = [f.but(change=None) for f in self._findings() if f.status != "fixed"]
        self.history.save(files.ledger)
        prefix = files.project.relative_to(repository_root(files.project) or files.project).as_posix()
        write_atomically(files.markdown, report_markdown(report))
        write_atomically(files.tsv, report_tsv(report))
        write_atomically(files.sarif, report_sarif(report, prefix))
        return report


@contextmanager
def open_audit(
    files: SecurityFiles, config: SecuritySettings, *, diff: bool, patience: float = 2
) -> Iterator[SecurityAudit]:
    if repository_root(files.project):
        Repository(files.project).hide_our_files()
    files.folder.mkdir(parents=True, exist_ok=True)
    busy = partial(
        UserError,
        "`security` is already running on this project.",
        "Wait for it, or end it with `autoresearch-tui quit`.",
    )
    with locked(files.lock, busy, patience):
        yield SecurityAudit(files, config, diff=diff)
        if (spare := SpareCopy.of(files.session)) and spare.log.exists():
            spare.save_notes()
