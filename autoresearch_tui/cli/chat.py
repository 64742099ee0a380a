"""Commands for an agent that edits the checkout itself."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import show, show_json
from autoresearch_tui.files import find_session
from autoresearch_tui.loop.chat import chat_context
from autoresearch_tui.loop.checkout import CheckoutExperiment


def experiment(args: Namespace) -> int:
    answer = run_job(CheckoutExperiment(find_session(Path()), args.message))
    if args.json:
        show_json(answer)
    else:
        heading = f"Run {answer['run']}, {answer['action']}. " if answer["run"] else ""
        notes = answer.get("notes")
        extras = [answer.get("flag"), answer.get("error")]
        extras += [f"Note from the user: {note}" for note in notes] if isinstance(notes, list) else []
        show("\n".join([f"{heading}{answer['reason']}", *(str(extra) for extra in extras if extra)]))
    return 0 if answer["run"] else 1


def context(_: Namespace) -> int:
    if text := chat_context(find_session(Path())):
        show(text.rstrip())
    return 0
