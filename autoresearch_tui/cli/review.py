"""Commands that look back on a session."""

import sys
from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.output import has_terminal, say, show, show_json
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import find_session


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
    from autoresearch_tui.cli.watching import load_named_log
    from autoresearch_tui.reports.export import render, write_report

    session = load_named_log(args)
    if args.output == "-":
        sys.stdout.writelines(render(session, args.format or "md"))
    else:
        write_report(session, Path(args.output), args.format)
        say(f"Wrote {args.output}.")
    return 0


def finalize(args: Namespace) -> int:
    from autoresearch_tui.cli.headless import run_job
    from autoresearch_tui.workflows.finalize.job import Finalize
    from autoresearch_tui.workflows.finalize.outcome import outcome_json, outcome_text
    from autoresearch_tui.workflows.restore import restore_sessions
    from autoresearch_tui.workspace.spare import spare_copies

    if not args.dry_run:
        restore_sessions(find_session(Path()), say)
    elif spare := next(spare_copies(find_session(Path())), None):
        spare.check_nothing_lost()
    job = Finalize(find_session(Path()), args.settings, archiving=args.archive, measuring=not args.no_measure)
    (show if args.dry_run and not args.json else say)(job.preview())
    if job.has_work and not args.dry_run:
        if has_terminal() and not args.yes and not _agrees():
            raise UserError("Cancelled. Nothing has changed.")
        previewed = len(job.outcome.notices)
        run_job(job)
        say("".join(f"{notice}\n" for notice in job.outcome.notices[previewed:]))
    if args.json:
        show_json(outcome_json(job.outcome))
    elif text := outcome_text(job.outcome):
        show(text)
    return 0


def _agrees() -> bool:
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
