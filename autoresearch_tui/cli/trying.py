"""The command for an agent during its turn in the loop."""

from argparse import Namespace

from autoresearch_tui.cli.output import show, show_json
from autoresearch_tui.loop.agent.try_channel import Want, ask


def try_files(args: Namespace) -> int:
    answer = ask(Want.MEASURE)
    if args.json:
        show_json(answer)
    else:
        show(answer["summary"])
    return 1 if answer["error"] else 0
