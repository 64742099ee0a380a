"""The `profile` command."""

import os
from argparse import Namespace
from pathlib import Path

from autoresearch_tui.analysis.hot_spots import Profile
from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import say, show, show_json
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import find_session
from autoresearch_tui.loop.agent import try_channel
from autoresearch_tui.loop.profile import ProfileJob


def profile(args: Namespace) -> int:
    in_a_turn = os.environ.get(try_channel.VARIABLE)
    found = _of_the_agents_files() if in_a_turn else run_job(ProfileJob(find_session(Path()), args.settings))
    if not args.json:
        show(found.as_text())
        return 0
    if found.note:
        say(found.note)
    show_json(found.as_json())
    return 0


def _of_the_agents_files() -> Profile:
    """The loop takes it, so that it overlaps no measurement."""
    answer = try_channel.ask(try_channel.Want.PROFILE)
    if answer["error"]:
        raise UserError(f"Nothing was profiled. {answer['error']}", "Run it again once mended.")
    return Profile.from_json(answer["profile"])
