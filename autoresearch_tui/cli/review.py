"""Commands that look back on a session."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.output import say, show, show_json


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
