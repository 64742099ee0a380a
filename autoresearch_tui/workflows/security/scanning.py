"""Runs every scanner over one copy of the project."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from autoresearch_tui.callbacks import never
from autoresearch_tui.contract.commands import destructive
from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.redaction import learn_secrets
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, printable
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.findings import Finding, ScanResult, for_reports, identified
from autoresearch_tui.workflows.security.scanners.bandit_scanner import NAME, run_bandit
from autoresearch_tui.workflows.security.scanners.base import RunScanner, ScannerFailed
from autoresearch_tui.workflows.security.scanners.sarif_scanner import run_sarif_tool
from autoresearch_tui.workflows.security.sources import (
    is_python,
    is_session_file,
    project_files,
    source_lines,
)


def scan_project(
    project: Path,
    config: SecuritySettings,
    rig: Rig | None = None,
    *,
    committed_only: bool = False,
    cancelled: Callable[[], bool] = never,
) -> ScanResult:
    for command in config.scanners:
        if why := destructive(command, project):
            raise UserError(f"Destructive command in a scanner: {why}", "Change that scanner's command.")
    learn_secrets(commands=config.scanners)
    excluded = compile_globs(config.exclude)

    def in_sight(name: str) -> bool:
        return not is_session_file(name) and not (name and excluded.match_file(name))

    def run(command: str | Sequence[str]) -> process.Finished:
        env, limit = environment_in(project, rig), config.scanner_timeout
        return process.run(command, cwd=project, env=env, timeout=limit, cancelled=cancelled)

    scanners: list[tuple[str, Callable[[RunScanner], ScanResult]]] = [
        (f"`{one_line(command, 80)}`", partial(run_sarif_tool, project, command))
        for command in config.scanners
    ]
    names = filter(in_sight, project_files(project, committed_only=committed_only))
    if python := [name for name in names if is_python(project / name)]:
        scanners.insert(0, (NAME, partial(run_bandit, project, python)))
    scan = ScanResult()
    for label, scanner in scanners:
        try:
            scan += scanner(run)
        except ScannerFailed as failure:
            scan.failures.append(f"The scanner {label} {failure}.")
    lines = cache(partial(source_lines, project))
    findings = identified(_quoting(f, lines(f.file)) for f in scan.findings if in_sight(f.file))
    scan.findings = [accepted_if_ignored(finding, config) for finding in for_reports(findings)]
    scan.unread = {printable(name): why for name, why in scan.unread.items() if in_sight(name)}
    return scan


def accepted_if_ignored(finding: Finding, config: SecuritySettings) -> Finding:
    ignored = finding.status == "open" and (finding.id in config.ignore or finding.rule in config.ignore)
    return finding.but(status="suppressed") if ignored else finding


def _quoting(finding: Finding, lines: list[str]) -> Finding:
    """Not yet redacted, since its id must not depend on which secrets are known."""
    code = " ".join(lines[finding.line - 1][:6000].split()) if 0 < finding.line <= len(lines) else ""
    return finding.but(
        file=printable(finding.file),
        remedy=one_line(finding.remedy),
        code=code,
        evidence=f"{finding.evidence}: {code}" if code else finding.evidence,
    )
