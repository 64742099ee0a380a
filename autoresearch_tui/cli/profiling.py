"""The `profile` command."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import say, show, show_json
from autoresearch_tui.files import find_session
from autoresearch_tui.loop.profile import ProfileJob


def profile(args: Namespace) -> int:
    found = run_job(ProfileJob(find_session(Path()), args.settings))
    if not args.json:
        show(found.as_text())
        return 0
    if found.note:
        say(found.note)
    show_json(found.as_json())
    return 0
