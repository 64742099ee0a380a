"""The guided set-up: a wizard in a terminal, and its suggestions without one."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.headless import signals_handled_by
from autoresearch_tui.cli.output import has_terminal, run_app, say, show
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import find_session
from autoresearch_tui.jobs.budget import DEFAULT_RUNS, NIGHT_HOURS
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.system.bubblewrap import can_sandbox
from autoresearch_tui.text import listed
from autoresearch_tui.workflows.plan import outlook, unattended
from autoresearch_tui.workflows.plan.planner import Planner, Preferences


def plan(args: Namespace) -> int:
    settings = Settings().overridden(**args.settings)
    preferences = Preferences(
        args.recipe,
        scope=tuple(args.scope or ()),
        check=args.check,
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


def _guide(planner: Planner, args: Namespace) -> int:
    from autoresearch_tui.ui.wizard.app import WizardApp

    planned = run_app(WizardApp(planner, args.goal), "wizard", "`plan GOAL --yes` works without it.")
    if planned is None:
        say("Left the wizard.")
    elif planned.launch is None:
        _report_saved(planner, planned.branch, planned.notices)
    else:
        from autoresearch_tui.cli.driving import run_launch

        return run_launch(planned.launch)
    return 0


def _take_suggestions(planner: Planner, args: Namespace) -> None:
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


def _report_saved(planner: Planner, branch: str, notices: list[str]) -> None:
    for notice in notices:
        say(notice)
    show(
        f"Wrote the contract, settings and benchmark in {planner.files.folder}.\nKeeps will land on {branch}."
    )
    settings, survey = planner.settings, planner.survey
    if survey.uncommitted:
        say(f"Not committed, so not measured: {listed(survey.uncommitted)}.")
    has_agent = settings.agent or settings.agent_cmd or planner.can_tune()
    agent = "" if has_agent else f" --agent {survey.agents[0] if survey.agents else 'NAME'}"
    say(f"Next: autoresearch-tui start{agent}")
    say(f"For a night: autoresearch-tui start --hours {NIGHT_HOURS}{agent}")
    if not settings.sandbox and can_sandbox():
        say("Add --sandbox to confine the agent, the check and the benchmark to their worktrees.")
