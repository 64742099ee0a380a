"""The security command."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.output import fail, say, show, show_json
from autoresearch_tui.files import find_session
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.security.audit import open_audit
from autoresearch_tui.workflows.security.config import load_config
from autoresearch_tui.workflows.security.output.tables import report_json, report_text
from autoresearch_tui.workflows.security.places import SecurityFiles
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.scanning import scan_project
from autoresearch_tui.workflows.security.vocabulary import Severity

_WIDTH_IN_A_PIPE = 200


def security(args: Namespace) -> int:
    files = SecurityFiles(find_session(Path()).project)
    given = {name: getattr(args, name) for name in ("exclude", "check", "setup", "link")}
    config = load_config(files.config, {**given, "scanners": args.scanner})
    if args.runs or args.fix:
        return fail("Only the scanners can be run.", "Use `security 0`.")
    with open_audit(files, config, diff=args.diff) as audit:
        say(f"Scanning {files.project}" + "".join(f"\n  $ {one_line(redact(c))}" for c in config.scanners))
        audit.scan = scan_project(files.project, config)
        report = audit.save()
    if args.json:
        show_json(report_json(report))
    else:
        show(
            report_text(
                report, shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
            )
        )
    say(f"Reports: {os.path.relpath(files.markdown)}, .tsv and .sarif")
    return _gate(report, args.fail_on)


def _gate(report: Report, level: str | None) -> int:
    if report.scan.failures or (level and report.gaps):
        cure = "Mend the scanner or the file, add a tool with `--scanner CMD`, or leave files out with `--exclude`."
        return fail("\n".join(report.gaps), cure)
    for gap in report.gaps:
        say(f"Warning: {gap}")
    if level and (findings := report.at_or_above(Severity(level))):
        return fail(f"{counted(len(findings), 'open finding')} at or above {level} (--fail-on).")
    return 0
