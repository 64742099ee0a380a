"""Commands that only read a session."""

import gc
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.cli.output import has_terminal, run_app, say, show, show_json
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import session_named_by
from autoresearch_tui.journal.discovery import Source, locate
from autoresearch_tui.journal.metric_choice import UnknownMetric
from autoresearch_tui.metric import Direction

if TYPE_CHECKING:
    from autoresearch_tui.jobs.stop_rules import Stop
    from autoresearch_tui.loop.job import LoopJob


def dashboard(args: Namespace) -> int:
    if args.output:
        from autoresearch_tui.cli.review import export

        return export(Namespace(**vars(args), format=None))
    if not has_terminal():
        return status(Namespace(**vars(args), json=False))
    _tell_of_loss(Path(args.path), only_if_empty=True)
    stop = open_app(
        locate(Path(args.path)), fullscreen=args.fullscreen, metric=args.metric, direction=_direction(args)
    )
    if stop is None:
        return 0
    from autoresearch_tui.jobs.stop_rules import StopRule

    if stop.halted or stop.rule == StopRule.HANDED_OVER:
        say(f"{stop.reason} {stop.cure}")
    return 1 if stop.halted else 0


def status(args: Namespace) -> int:
    from autoresearch_tui.reports.status import status_json, status_text

    session = load_named_log(args)
    if args.json:
        show_json({**status_json(session), "branch": session.branch or _branch_in_settings(session)})
    else:
        show(status_text(session))
    return 0


def open_app(
    source: Source,
    *,
    fullscreen: bool = False,
    metric: str | None = None,
    direction: Direction | None = None,
    launch: "LoopJob | None" = None,
) -> "Stop | None":
    gc.disable()  # Start-up makes next to no garbage. The app collects again after its first frame.
    from autoresearch_tui.ui.app import DashboardApp

    commands = [(command.usage, command.summary) for command in COMMANDS]
    app = DashboardApp(
        source, commands=commands, fullscreen=fullscreen, metric=metric, direction=direction, launch=launch
    )
    run_app(app, "dashboard", "The session's files are unharmed.")
    if app.driver.error:
        raise app.driver.error
    return app.stop


def load_named_log(args: Namespace) -> Session:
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
    session = load_session(source, args.metric, _direction(args))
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
    from autoresearch_tui.workspace.spare import spare_copies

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


def _direction(args: Namespace) -> Direction | None:
    return Direction(args.direction) if args.direction else None
