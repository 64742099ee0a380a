"""The dashboard, and the commands that look back on a session. What is slow to import waits for its command."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.output import agrees, has_terminal, open_app, say, show, show_json
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, find_session, session_named_by
from autoresearch_tui.journal.discovery import folder_of_projects, locate
from autoresearch_tui.journal.parser import UnknownMetric


def dashboard(args: Namespace) -> int:
    if args.output:
        return export(Namespace(**vars(args), format=None))
    if not has_terminal():
        return status(Namespace(**vars(args), json=False))
    _tell_of_loss(Path(args.path), only_if_empty=True)
    source = locate(Path(args.path))
    projects = folder_of_projects(Path(args.path), source)
    stop = open_app(
        source, fullscreen=args.fullscreen, metric=args.metric, direction=args.direction, projects=projects
    )
    if stop is None:
        return 0
    from autoresearch_tui.jobs.stop_rules import StopRule

    if stop.halted or stop.rule == StopRule.HANDED_OVER:
        say(f"{stop.reason} {stop.cure}")
    return 1 if stop.halted else 0


def status(args: Namespace) -> int:
    from autoresearch_tui.reports.status import status_json, status_text

    session = _load_named_log(args)
    if args.json:
        show_json({**status_json(session), "branch": session.branch or _branch_in_settings(session)})
    else:
        show(status_text(session))
    return 0


def _load_named_log(args: Namespace) -> Session:
    _tell_of_loss(Path(args.path))
    source = locate(Path(args.path))
    if not source.log.exists() and not source.files.folder.is_dir():
        past = (
            " `autoresearch-tui sessions` lists the archived ones." if source.files.archive.is_dir() else ""
        )
        raise UserError(
            f"There is no session or log in {source.files.project}.{past}",
            'Give the path of a log, make a session with `autoresearch-tui new "your goal"`, '
            "or try `autoresearch-tui demo`.",
        )
    session = load_session(source, args.metric, args.direction)
    unknown = [problem for problem in session.problems if isinstance(problem, UnknownMetric)]
    # Later rows, or another segment, may have it.
    if unknown and all(run.value is None for segment in session.segments for run in segment.runs):
        raise UserError(unknown[-1].message, "Give --metric one of these, or leave it out.")
    return session


def _tell_of_loss(path: Path, *, only_if_empty: bool = False) -> None:
    """Refuses where there is no log to show. `only_if_empty` keeps git out of the way of the first frame."""
    files = session_named_by(path)
    if files is None:
        return
    has_log = files.log.is_file() and files.log.stat().st_size > 0
    if has_log and only_if_empty:
        return
    from autoresearch_tui.jobs.spare import spare_copies

    for spare in spare_copies(files):
        try:
            spare.check_nothing_lost()
        except UserError as error:
            if not has_log:
                raise
            say(f"Warning: {error}")


def _branch_in_settings(session: Session) -> str | None:
    """Before the first start, only the settings know it."""
    files = session.source.files
    if session.source.log != files.log or not files.settings.exists():
        return None
    from autoresearch_tui.contract.settings import load_settings

    try:
        return load_settings(files).branch
    except UserError:
        return None


def sessions(args: Namespace) -> int:
    from autoresearch_tui.workflows.sessions import list_sessions, sessions_json, sessions_text

    entries = list_sessions(Path())
    if args.json:
        show_json(sessions_json(entries))
    elif entries:
        show(sessions_text(entries))
    else:
        say('There are no sessions here yet. Make one with `autoresearch-tui new "your goal"`.')
    return 0


def export(args: Namespace) -> int:
    from autoresearch_tui.reports.export import render, write_report

    session = _load_named_log(args)
    if args.output == "-":
        sys.stdout.writelines(render(session, args.format or "md"))
    else:
        write_report(session, Path(args.output), args.format)
        say(f"Wrote {args.output}.")
    return 0


def finalize(args: Namespace) -> int:
    from autoresearch_tui.cli.headless import run_job
    from autoresearch_tui.jobs.spare import spare_copies
    from autoresearch_tui.workflows.finalize.job import Finalize, Options
    from autoresearch_tui.workflows.finalize.outcome import outcome_json, outcome_text
    from autoresearch_tui.workflows.finalize.plan import Choice
    from autoresearch_tui.workflows.restore import restore_sessions

    if not args.dry_run:
        restore_sessions(find_session(Path()), say)
    elif spare := next(spare_copies(find_session(Path())), None):
        spare.check_nothing_lost()
    files = _session_to_finalize(args)
    choice = Choice(args.upto, args.onto, tuple(args.without or ()))
    job = Finalize(files, Options(choice, not args.no_measure, args.pr, args.archive, args.settings))
    (show if args.dry_run and not args.json else say)(job.preview())
    if job.has_work and not args.dry_run:
        if has_terminal() and not args.yes and not agrees("Go ahead?"):
            raise UserError("Cancelled. Nothing has changed.")
        previewed = len(job.outcome.notices)
        run_job(job)
        say("".join(f"{notice}\n" for notice in job.outcome.notices[previewed:]))
    if args.json:
        show_json(outcome_json(job.outcome))
    elif text := outcome_text(job.outcome):
        show(text)
    return 0


def _session_to_finalize(args: Namespace) -> SessionFiles:
    from autoresearch_tui.workflows.finalize.archive import is_half_archived, session_entries
    from autoresearch_tui.workflows.security.files import SecurityFiles
    from autoresearch_tui.workflows.security.history import load_history

    main = find_session(Path())
    security = SecurityFiles(main.project)
    is_alone = not (session_entries(main) or is_half_archived(main))
    if args.security or (is_alone and security.session.log.exists()):
        return security.session
    with suppress(UserError):  # A damaged ledger is for `security` to report.
        if load_history(security.ledger).fixes:
            say("The security fixes are not part of this. `finalize --security` takes them.")
    return main


def sync(args: Namespace) -> int:
    from autoresearch_tui.workflows.sync.exchange import sync_session

    show(sync_session(find_session(Path()), args.remote, say))
    return 0


def validate(args: Namespace) -> int:
    from autoresearch_tui.jobs.spare import check_nothing_lost
    from autoresearch_tui.workflows.restore import restore_sessions
    from autoresearch_tui.workflows.validate import needs_repair, repair, validate

    path = Path(args.path)
    if files := session_named_by(path):
        if args.repair:
            restore_sessions(files, say)
        check_nothing_lost(files)
    source = locate(path)
    if args.repair and needs_repair(source):
        say(repair(source))
    checked, problems = validate(source, whole_project=path.is_dir(), note=say)
    for problem in problems:
        say(problem)
    if not problems:
        show(f"OK: {checked}")
    return 1 if problems else 0


def profile(args: Namespace) -> int:
    from autoresearch_tui.analysis.loop_record import stored_profile
    from autoresearch_tui.cli.headless import run_job
    from autoresearch_tui.loop.agent import try_channel
    from autoresearch_tui.loop.profile import ProfileJob

    if os.environ.get(
        try_channel.VARIABLE
    ):  # In a turn the loop takes it, so that it overlaps no measurement.
        answer = try_channel.ask(try_channel.Want.PROFILE)
        if answer["error"]:
            raise UserError(f"Nothing was profiled. {answer['error']}", "Run it again once mended.")
        found = stored_profile(answer["profile"])
    else:
        found = run_job(ProfileJob(find_session(Path()), args.settings))
    if not args.json:
        show(found.as_text())
        return 0
    if found.note:
        say(found.note)
    show_json(found.as_json())
    return 0
