"""Commands that control a loop from any terminal."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.cli.output import say
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.journal.discovery import Source, locate
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control


def pause(_: Namespace) -> int:
    source = locate(Path())
    if not source.log.exists():
        control.require_session(source.files)
    watch = Watch(source, once=True)
    watch.poll()  # A log that cannot be read is no reason to refuse a pause.
    if not (session := watch.session).is_ours:
        _answer("pause", source.files, control.pause_other_tool(session))
    else:
        _answer("pause", source.files, control.pause(source.files))
    return 0


def resume(_: Namespace) -> int:
    files, source = _session(), locate(Path())
    if files.pause_sentinel.exists() and source.files.folder != files.folder:
        source = Source(files, files.log)
    _answer("resume", files, control.resume(source.files, source.log))
    return 0


def quit_loop(_: Namespace) -> int:
    files = _session()
    _answer("quit", files, control.request_quit(files))
    return 0


def _session() -> SessionFiles:
    """The main session, unless only the security loop is running or paused."""
    main = find_session(Path())
    security = SessionFiles(main.project, main.security_session)
    for is_meant in (lambda files: read_live(files.live), lambda files: files.pause_sentinel.exists()):
        if meant := next(filter(is_meant, (main, security)), None):
            return meant
    return main


def _answer(request: str, files: SessionFiles, of_loop: str) -> None:
    """Running tournaments get the request too."""
    answers, here = [], find_session(Path())
    if here.tournaments.is_dir():
        from autoresearch_tui.workflows.autoreason.live_record import send_to_running

        answers = send_to_running(here, request)
    say("\n".join(answers if answers and not read_live(files.live) else [of_loop, *answers]))


def steer(args: Namespace) -> int:
    say(control.steer(_session(), " ".join(args.text)))
    return 0


def idea(args: Namespace) -> int:
    say(control.add_idea(_session(), " ".join(args.text)))
    return 0


def skip(_: Namespace) -> int:
    say(control.skip(_session()))
    return 0


def budget(args: Namespace) -> int:
    say(control.set_budget(_session(), args.runs, args.minutes, args.max_cost))
    return 0


def answer(args: Namespace) -> int:
    say(control.answer(_session(), args.verdict == "keep"))
    return 0


def undo(args: Namespace) -> int:
    from autoresearch_tui.loop.record.undo import request_undo

    say(request_undo(_session(), args.run))
    return 0


def unflag(args: Namespace) -> int:
    from autoresearch_tui.loop.record.flags import request_unflag

    say(request_unflag(find_session(Path()), args.run))
    return 0


def allow(args: Namespace) -> int:
    from autoresearch_tui.loop.record.flags import request_allow

    say(request_allow(find_session(Path()), args.kind, allowed=not args.revoke))
    return 0
