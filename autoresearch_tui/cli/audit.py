"""`audit`, of the session or of any two commits."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from textwrap import indent

from autoresearch_tui.analysis.gain import flagged_share, flagged_text
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import show, show_json
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop.audit_job import AuditJob
from autoresearch_tui.measuring.audit import Audited
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import format_pct, format_value, holds_zero
from autoresearch_tui.reports.facts import interval_text
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.audit.job import NotMeasured, Options, RangeAudit

_FOR_A_SESSION = {"setup", "link", "in_place", "measuring_budget"}


def audit(args: Namespace) -> int:
    files, metric = find_session(Path()), MetricSpec(args.metric, args.direction, args.unit or "")
    settings = args.settings | ({"measuring_budget": args.budget} if args.budget else {})
    options = Options(args.bench, metric, args.scope or (), settings)
    if args.commits:
        return _audit_range(RangeAudit(files, args.commits, options), as_json=args.json)
    if options != Options(overrides=settings) or settings.keys() - _FOR_A_SESSION:
        args.wrong_usage("these options need two commits, as in `audit main..HEAD`")
    return _audit_session(files, settings, as_json=args.json)


def _audit_session(files: SessionFiles, settings: dict[str, object], *, as_json: bool) -> int:
    result = run_job(AuditJob(files, settings))
    gain, segment = result.gain, load_session(Source(files, files.log)).segment
    if as_json:
        show_json(_json(result) | {"flagged_share": flagged_share(segment)})
        return int(result.is_refuted)
    show(
        f"{'Measured' if result.is_refuted else 'Audited'} gain: {format_pct(gain.improvement_pct)} "
        f"({interval_text(gain.low_pct, gain.high_pct)})\n"
        f"Baseline {format_value(gain.baseline, among=[gain.best])}, "
        f"best {format_value(gain.best, among=[gain.baseline])}, "
        f"from {counted(gain.pairs, 'fresh pair')}."
    )
    if flagged := flagged_text(segment):
        show(f"{flagged.capitalize()}.")
    if holds_zero(gain.low_pct, gain.high_pct):
        show("The interval holds zero, so this may be noise. A steadier benchmark narrows it.")
    _show_findings(result)
    return int(result.is_refuted)


def _audit_range(job: RangeAudit, *, as_json: bool) -> int:
    commits = {"base": job.base.commit, "head": job.head.commit}
    try:
        result = run_job(job)
    except NotMeasured as failure:
        if as_json:
            show_json(commits | {"findings": [asdict(failure.finding)], "passed": False})
        raise
    gain, metric = result.gain, result.metric
    assert metric.direction
    is_loss = result.is_loss(job.rig.settings.min_effect)
    passed = not (is_loss or result.is_refuted)
    if as_json:
        about = {"metric": metric.name, "unit": metric.unit, "direction": metric.direction}
        show_json(_json(result) | about | commits | {"loss": is_loss, "passed": passed})
        return int(not passed)
    word = "Better" if gain.is_gain(metric.direction) else "Worse" if result.is_loss() else "No clear change"
    both = gain.baseline, gain.best
    before, after = (format_value(value, metric.unit, among=both) for value in both)
    size = f"{format_pct(gain.improvement_pct)} ({interval_text(gain.low_pct, gain.high_pct)})"
    show(
        f"{word}: {'from zero' if gain.improvement_pct is None else size}\n"
        f"{metric.name} ({metric.direction} is better): {before} at {job.base.commit[:7]}, "
        f"{after} at {job.head.commit[:7]}, from {counted(gain.pairs, 'fresh pair')}."
    )
    _show_findings(result)
    faults = ["a confirmed loss"] * is_loss + [each.kind for each in result.findings if each.confirmed]
    flags = f", with {counted(len(result.findings), 'finding')} to review" if result.findings else ""
    show(f"Passed{flags}." if passed else f"Failed: {', '.join(dict.fromkeys(faults))}.")
    return int(not passed)


def _json(result: Audited) -> dict[str, object]:
    findings = [asdict(finding) for finding in result.findings]
    return asdict(result.gain) | {"findings": findings, "evidence": result.evidence, "notes": result.notes}


def _show_findings(result: Audited) -> None:
    if result.gain.answers and all(each.message != result.gain.answers for each in result.findings):
        show(result.gain.answers)
    for note in result.notes:
        show(note)
    for finding in result.findings:
        show(f"{'Confirmed' if finding.confirmed else 'Review this'}: {finding}")
        if finding.detail:
            show(indent(finding.detail, "  "))
