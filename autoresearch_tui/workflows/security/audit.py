"""One use of `security`: what has been found so far, and the files that record it."""

from collections.abc import Iterator
from contextlib import contextmanager

import filelock

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.workflows.security.config import Config
from autoresearch_tui.workflows.security.findings import Scan, gravest_first
from autoresearch_tui.workflows.security.ledger import compared, load_ledger
from autoresearch_tui.workflows.security.output.markdown import report_markdown
from autoresearch_tui.workflows.security.output.sarif import report_sarif
from autoresearch_tui.workflows.security.output.tables import report_tsv
from autoresearch_tui.workflows.security.places import SecurityFiles
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.sources import repository_root
from autoresearch_tui.workspace.repository import Repository


class Audit:
    def __init__(self, files: SecurityFiles, config: Config, *, diff: bool) -> None:
        self.files, self.config, self._diff = files, config, diff
        self.ledger = load_ledger(files.ledger)
        self._earlier = self.ledger.findings
        self.scan = Scan()
        """Of the user's checkout, as it is."""

    def save(self) -> Report:
        files, scan = self.files, self.scan
        findings = gravest_first(compared(self._earlier, scan, files.project, self.config))
        self.ledger.findings = [f.but(change=None) for f in findings if f.status != "fixed"]
        self.ledger.save(files.ledger)
        if not self._diff:
            findings = [f for f in self.ledger.findings if f.status != "unchecked"]
        report = Report(findings, scan, self._diff)
        prefix = files.project.relative_to(repository_root(files.project) or files.project).as_posix()
        write_atomically(files.markdown, report_markdown(report))
        write_atomically(files.tsv, report_tsv(report))
        write_atomically(files.sarif, report_sarif(report, prefix))
        return report


@contextmanager
def open_audit(files: SecurityFiles, config: Config, *, diff: bool) -> Iterator[Audit]:
    if repository_root(files.project):
        Repository(files.project).hide_our_files()
    files.folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(files.lock)
    try:
        lock.acquire(timeout=2)
    except filelock.Timeout:
        raise UserError(
            "`security` is already running on this project.",
            "Wait for it, or end it with `autoresearch-tui quit`.",
        ) from None
    try:
        yield Audit(files, config, diff=diff)
    finally:
        lock.release()
