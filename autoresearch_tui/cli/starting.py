"""Commands that set up and run the loop."""

import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.headless import run_loop_job, signals_handled_by
from autoresearch_tui.cli.output import fail, has_terminal, run_app, say, show
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.scaffold import benchmark_gaps
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.jobs.budget import DEFAULT_RUNS, NIGHT_HOURS
from autoresearch_tui.jobs.stop_rules import StopRule
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.guards.trust import trust
from autoresearch_tui.loop.optimise import Optimise, Options
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.reports.status import status_text
from autoresearch_tui.system.bubblewrap import can_sandbox
from autoresearch_tui.text import listed, visible
from autoresearch_tui.workflows.demo import create_demo
from autoresearch_tui.workflows.new import new_session

if TYPE_CHECKING:
    from autoresearch_tui.workflows.plan.planner import Planner


def new(args: Namespace) -> int:
    files = find_session(Path())
    branch, notices = new_session(
        files,
        args.goal,
        Settings().overridden(**args.settings),
        bench=args.bench,
        metric=args.metric,
        direction=args.direction,
        unit=args.unit,
        scope=args.scope or (),
        off_limits=args.off_limits or (),
    )
    _report_written(files, branch, notices)
    if gaps := [*read_contract(files).gaps, *benchmark_gaps(files)]:
        say("Still to fill in, before `autoresearch-tui start`:\n" + "\n".join(f"  - {gap}" for gap in gaps))
    else:
        trust(read_spec(files, {}))
        say("Next: autoresearch-tui start")
    return 0


def _report_written(files: SessionFiles, branch: str, notices: list[str]) -> None:
    for notice in notices:
        say(notice)
    show(f"Wrote the contract, settings and benchmark in {files.folder}.\nKeeps will land on {branch}.")


def start(args: Namespace) -> int:
    if args.take_over:
        return _launch(Optimise.taking_over(Path(args.take_over)))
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


def _run(files: SessionFiles, options: Options) -> int:
    return _launch(Optimise.prepare(files, options))


def _launch(job: Optimise) -> int:
    """In the dashboard or without it, ending with the session's figures and why it stopped."""
    spec = job.spec
    if job.came_from:
        say(f"This session's files came from {job.came_from}. It runs:")
        for label, command in job.commands:
            say(f"  {label}: " + visible(command).replace("\n", "\n    "))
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
    return Options(mode, args.runs, args.minutes, args.settings, args.allow_dirty, onto=args.onto)


def plan(args: Namespace) -> int:
    from autoresearch_tui.workflows.plan.planner import Planner, Preferences

    settings = Settings().overridden(**args.settings)
    preferences = Preferences(
        args.recipe,
        scope=tuple(args.scope or ()),
        check=args.check,
        direction=args.direction,
        setup=args.setup,
        link=tuple(args.link or ()),
    )
    planner = Planner(find_session(Path()), settings, preferences)
    if has_terminal() and not args.yes:
        return _guide(planner, args)
    try:
        _take_suggestions(planner, args)
    finally:
        planner.close()
    return 0


def _guide(planner: "Planner", args: Namespace) -> int:
    from autoresearch_tui.ui.wizard.screen import WizardApp

    planned = run_app(WizardApp(planner, args.goal), "wizard", "`plan GOAL --yes` works without it.")
    if planned is None:
        say("Left the wizard.")
    elif planned.launch is None:
        _report_saved(planner, planned.branch, planned.notices)
    else:
        return _launch(planned.launch)
    return 0


def _take_suggestions(planner: "Planner", args: Namespace) -> None:
    from autoresearch_tui.workflows.plan import outlook, unattended

    unattended.suggest(planner, args.goal, say, with_draft=args.draft)
    signals: list[str] = []
    with signals_handled_by(signals.append):
        unattended.verify(planner, say, lambda: bool(signals))
    plan, findings = planner.plan, planner.findings
    figures = outlook.figures(plan, findings, DEFAULT_RUNS[Mode.ASSISTED], planner.settings.measuring_budget)
    show("\n".join(f"{label:<12} {text}" for label, text in figures.items()))
    for warning in outlook.warnings(plan, findings):
        say(f"Warning: {warning}")
    _report_saved(planner, *planner.save())


def _report_saved(planner: "Planner", branch: str, notices: list[str]) -> None:
    _report_written(planner.files, branch, notices)
    settings, survey = planner.settings, planner.survey
    if survey.uncommitted:
        say(f"Not committed, so not measured: {listed(survey.uncommitted)}.")
    has_agent = settings.agent or settings.agent_cmd or planner.can_tune()
    agent = "" if has_agent else f" --agent {survey.agents[0] if survey.agents else 'NAME'}"
    say(f"Next: autoresearch-tui start{agent}")
    say(f"For a night: autoresearch-tui start --hours {NIGHT_HOURS}{agent}")
    if not settings.sandbox and can_sandbox():
        say("Add --sandbox to confine the agent, the check and the benchmark to their worktrees.")
