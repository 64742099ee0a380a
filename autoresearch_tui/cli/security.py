"""The security command."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from autoresearch_tui.agents.choice import has_writer
from autoresearch_tui.cli.headless import run_loop_job
from autoresearch_tui.cli.output import fail, say, show, show_json
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.jobs.stop_rules import StopRule
from autoresearch_tui.text import counted, listed, one_line
from autoresearch_tui.workflows.security.assessment import open_audit
from autoresearch_tui.workflows.security.config import SecuritySettings, load_config
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.output import report_json, report_text
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.scanning import scan_project
from autoresearch_tui.workflows.security.vocabulary import Severity

_DEFAULT_RUNS = 5
_WIDTH_IN_A_PIPE = 200
_AGENT = ("agent", "agent_cmd", "model", "agent_shell", "agent_timeout", "agent_silence", "allow_overage")
_PASSED_ON = (
    "settings",
    "fix",
    "fix_runs",
    "diff",
    "fail_on",
    "scanner",
    "exclude",
    "check",
    "setup",
    "link",
)
_INHERITED = (*_AGENT, "check_timeout", "notify")


def security(args: Namespace) -> int:
    args.fix_minutes = args.minutes  # A successor may have less left for one phase than for the other.
    if args.take_over:
        from autoresearch_tui.jobs.handover import read_handover

        vars(args).update(read_handover(Path(args.take_over)).options)
    if args.fix_runs is not None and not args.fix:
        args.wrong_usage("--fix-runs needs --fix")
    files = SecurityFiles(find_session(Path()).project)
    # An optimisation session, if there is one, knows the agent and how to set the project up and check it.
    main = load_settings(SessionFiles(files.project))
    given = {name: getattr(args, name) for name in ("exclude", "check", "setup", "link")}
    config = load_config(files.config, {**given, "scanners": args.scanner})
    inherited = {
        name: getattr(main, name) for name in ("check", "setup", "link") if not getattr(config, name)
    }
    config = config.model_copy(update=inherited)
    settings = Settings.model_validate(main.model_dump(include=set(_INHERITED))).overridden(
        **args.settings,
        max_minutes=args.minutes,
        max_cost=args.max_cost,
    )
    has_agent = has_writer(settings)
    runs = _DEFAULT_RUNS * has_agent if args.runs is None else args.runs
    if (runs or args.fix) and not has_agent:
        return fail(
            f"{'Fixing' if args.fix else 'Testing threats'} needs an agent that can write code.",
            "Pass `--agent NAME` or `--agent-cmd CMD`. `security 0` runs the scanners alone.",
        )
    if args.fix and not config.check:
        config = _with_own_tests(config, files.project)
    job = stop = None
    is_looping = bool(runs or args.fix)
    with open_audit(files, config, diff=args.diff, patience=600 if args.take_over else 2) as audit:
        if runs or args.fix or audit.sealed():
            from autoresearch_tui.workflows.security.job import SecurityJob, SecurityOptions

            passed_on = {name: getattr(args, name) for name in _PASSED_ON}
            job = SecurityJob(
                audit,
                SecurityOptions(
                    runs, args.fix, args.fix_runs, args.fix_minutes, settings, passed_on, bool(args.take_over)
                ),
            )
        say(f"Scanning {files.project}" + "".join(f"\n  $ {one_line(c)}" for c in config.scanners))
        audit.scan = scan_project(files.project, config)
        if job:
            stop = run_loop_job(
                job, f"Next: {job.plan}.", headless=args.headless or args.json or not is_looping
            )
        report = audit.save()
    if stop and stop.rule is StopRule.HANDED_OVER:
        say(f"{stop.reason} {stop.cure}")
        return 0
    if args.json:
        show_json(report_json(report))
    else:
        show(
            report_text(
                report, shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
            )
        )
    say(f"Reports: {os.path.relpath(files.markdown)}, .tsv and .sarif")
    if stop and stop.halted:
        return fail(f"Halted. {stop.reason}", stop.cure)
    if stop and is_looping:
        say(f"Stopped. {stop.reason} {stop.cure}")
    return _exit_code(report, args.fail_on)


def _with_own_tests(config: SecuritySettings, project: Path) -> SecuritySettings:
    """Those that `plan` would propose, if there are any, and what a worktree needs to run them."""
    from autoresearch_tui.workflows.plan.plan import Plan
    from autoresearch_tui.workflows.plan.remedies import prerequisites_for, provided
    from autoresearch_tui.workflows.plan.survey import survey

    found = survey(SessionFiles(project))
    if not (found.make_test or ((main := found.toolchain(None)) and main.runner)):
        return config
    tests: dict[str, object] = {"check": found.check(None)}
    if not (config.setup or config.link):
        needs = provided(Plan(), prerequisites_for(found, None))
        tests |= {"setup": needs.setup or None, "link": list(needs.link)}
    config = config.model_copy(update=tests)
    say(
        f"Each fix must pass your tests, `{config.check}`. `--check CMD` names others, and `--check true` none."
    )
    if config.setup:
        say(f"Each private worktree is set up by `{config.setup}`.")
    if config.link:
        say(f"The worktrees share your {listed(config.link)}.")
    return config


def _exit_code(report: Report, level: str | None) -> int:
    if report.scan.failures or (level and report.gaps):
        cure = "Mend the scanner or the file, add a tool with `--scanner CMD`, or leave files out with `--exclude`."
        return fail("\n".join(report.gaps), cure)
    for gap in report.gaps:
        say(f"Warning: {gap}")
    if level and (findings := report.at_or_above(Severity(level))):
        return fail(f"{counted(len(findings), 'open finding')} at or above {level} (--fail-on).")
    return 0
