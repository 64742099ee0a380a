"""Commands that set up and run the loop."""

import shlex
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.headless import run_headless, signals_handled_by
from autoresearch_tui.cli.output import fail, has_terminal, say, show, show_json
from autoresearch_tui.cli.watching import open_app
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.scaffold import benchmark_gaps
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop.gates import read_brief
from autoresearch_tui.loop.launch import Launch, Options, prepare
from autoresearch_tui.loop.limits import Mode
from autoresearch_tui.loop.lone_audit import LoneAudit
from autoresearch_tui.loop.trust import trust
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
        trust(read_brief(files, {}))
        say("Next: autoresearch-tui start")
    return 0


def start(args: Namespace) -> int:
    if args.take_over:
        return run_launch(Launch.taking_over(Path(args.take_over)))
    return _run(find_session(Path()), _options(args, "assisted"))


def ralph(args: Namespace) -> int:
    return _run(find_session(Path()), _options(args, "ralph"))


def demo(args: Namespace) -> int:
    files = create_demo(Path(args.dir) if args.dir else None)
    say(f"Made a small project in {files.project}.")
    code = _run(files, Options(overrides=args.settings))
    project = shlex.quote(str(files.project))
    say(
        f"\nThe project stays for you to inspect:\n  autoresearch-tui {project}\n  git -C {project} log -p --branches"
    )
    return code


def audit(args: Namespace) -> int:
    job = LoneAudit(find_session(Path()), args.settings)
    with signals_handled_by(job.interrupt):
        result = job.run(say)
    if args.json:
        show_json(asdict(result))
    else:
        show(
            f"Audited gain: {format_pct(result.improvement_pct)} "
            f"({interval_text(result.low_pct, result.high_pct)})\n"
            f"Baseline {format_value(result.baseline, among=[result.best])}, "
            f"best {format_value(result.best, among=[result.baseline])}, "
            f"from {counted(result.pairs, 'fresh pair')}."
        )
        if holds_zero(result.low_pct, result.high_pct):
            show("The interval holds zero, so this may be noise. A steadier benchmark narrows it.")
    return 0


def _run(files: SessionFiles, options: Options) -> int:
    return run_launch(prepare(files, options))


def run_launch(launch: Launch) -> int:
    """In the dashboard or without it, ending with the session's figures and why it stopped."""
    source = Source(launch.brief.files, launch.brief.files.log)
    if launch.brief.settings.headless or not has_terminal():
        stop = run_headless(launch)
    else:
        last = open_app(source, launch=launch)
        if last is None:
            return 0
        stop = last
    session = load_session(source)
    if session.total_runs:
        show(f"\n{status_text(session)}\n")
    if stop.summary:
        say(f"Summary: {stop.summary}")
    if stop.halted:
        return fail(f"Halted. {stop.reason}", stop.cure)
    say(f"{stop.reason} {stop.cure}" if stop.rule == "handed_over" else f"Stopped. {stop.reason} {stop.cure}")
    return 0


def _options(args: Namespace, mode: Mode) -> Options:
    return Options(mode, args.runs, args.minutes, args.settings, args.allow_dirty)
