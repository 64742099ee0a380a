"""Commands that set up and run the loop."""

import shlex
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from autoresearch_tui.analysis.gain import flagged_share, flagged_text
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.headless import run_job, run_loop_job
from autoresearch_tui.cli.output import fail, say, show, show_json
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.scaffold import benchmark_gaps
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.jobs.stop_rules import StopRule
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.audit import AuditJob
from autoresearch_tui.loop.guards.trust import trust
from autoresearch_tui.loop.optimise import Optimise, Options
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.metric import Direction, format_pct, format_value, holds_zero
from autoresearch_tui.reports.facts import interval_text
from autoresearch_tui.reports.status import status_text
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.demo import create_demo
from autoresearch_tui.workflows.new import new_session


def new(args: Namespace) -> int:
    files = find_session(Path())
    branch, notices = new_session(
        files,
        args.goal,
        Settings().overridden(**args.settings),
        bench=args.bench,
        metric=args.metric,
        direction=Direction(args.direction) if args.direction else None,
        unit=args.unit,
        scope=args.scope or (),
        off_limits=args.off_limits or (),
    )
    for notice in notices:
        say(notice)
    show(f"Wrote the contract, settings and benchmark in {files.folder}.\nKeeps will land on {branch}.")
    if gaps := [*read_contract(files).gaps, *benchmark_gaps(files)]:
        say("Still to fill in, before `autoresearch-tui start`:\n" + "\n".join(f"  - {gap}" for gap in gaps))
    else:
        trust(read_spec(files, {}))
        say("Next: autoresearch-tui start")
    return 0


def start(args: Namespace) -> int:
    if args.take_over:
        return run_launch(Optimise.taking_over(Path(args.take_over)))
    if args.hours and args.minutes:
        raise UserError("MINUTES and `--hours` both give the time budget.", "Leave out one of the two.")
    return _run(find_session(Path()), replace(_options(args, Mode.ASSISTED), hours=args.hours))


def ralph(args: Namespace) -> int:
    return _run(find_session(Path()), _options(args, Mode.RALPH))


def demo(args: Namespace) -> int:
    files = create_demo(Path(args.dir) if args.dir else None)
    say(f"Made a small project in {files.project}.")
    code = _run(files, Options(overrides=args.settings))
    project = shlex.quote(str(files.project))
    say(
        "\nThe project stays. The morning after a real night, you would go on like this:\n"
        f"  cd {project}\n"
        "  autoresearch-tui                               # the dashboard again\n"
        "  autoresearch-tui export --output report.html   # a report to read or send\n"
        "  autoresearch-tui finalize                      # the keeps as branches for review"
    )
    return code


def audit(args: Namespace) -> int:
    files = find_session(Path())
    result = run_job(AuditJob(files, args.settings))
    segment = load_session(Source(files, files.log)).segment
    if args.json:
        show_json(asdict(result) | {"flagged_share": flagged_share(segment)})
    else:
        show(
            f"Audited gain: {format_pct(result.improvement_pct)} "
            f"({interval_text(result.low_pct, result.high_pct)})\n"
            f"Baseline {format_value(result.baseline, among=[result.best])}, "
            f"best {format_value(result.best, among=[result.baseline])}, "
            f"from {counted(result.pairs, 'fresh pair')}."
        )
        if flagged := flagged_text(segment):
            show(f"{flagged.capitalize()}.")
        if holds_zero(result.low_pct, result.high_pct):
            show("The interval holds zero, so this may be noise. A steadier benchmark narrows it.")
    return 0


def _run(files: SessionFiles, options: Options) -> int:
    return run_launch(Optimise.prepare(files, options))


def run_launch(job: Optimise) -> int:
    """In the dashboard or without it, ending with the session's figures and why it stopped."""
    spec = job.spec
    opening = [
        f"{spec.contract.goal}: {spec.mode} mode with the {job.status.live.agent} agent, on {spec.refs.branch}.",
        f"Budget: {job.plan}.",
    ]
    if spec.mode is Mode.ASSISTED and job.prompt:
        opening.append("The agent gets this context, brought up to date for each run:")
        opening += [f"  │ {line}".rstrip() for line in job.prompt.splitlines() if line.strip()]
    stop = run_loop_job(job, "\n".join(opening), headless=spec.settings.headless)
    if stop is None:
        return 0
    session = load_session(Source(spec.files, spec.files.log))
    if session.total_runs:
        show(f"\n{status_text(session)}\n")
    if stop.summary:
        say(f"Summary: {stop.summary}")
    if stop.halted:
        return fail(f"Halted. {stop.reason}", stop.cure)
    say(
        f"{stop.reason} {stop.cure}"
        if stop.rule == StopRule.HANDED_OVER
        else f"Stopped. {stop.reason} {stop.cure}"
    )
    return 0


def _options(args: Namespace, mode: Mode) -> Options:
    return Options(mode, args.runs, args.minutes, args.settings, args.allow_dirty)
