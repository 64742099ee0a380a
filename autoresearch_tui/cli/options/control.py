"""Arguments of the commands that control a loop."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import add_json, count, positive


def steer(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the note")


def budget(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", metavar="N", type=count, help="experiments in all, from the loop's start")
    parser.add_argument("--minutes", metavar="N", type=positive, help="minutes in all")
    parser.add_argument("--max-cost", metavar="USD", type=positive, help="dollars in all")


def answer(parser: ArgumentParser) -> None:
    parser.add_argument("verdict", choices=["keep", "discard"])


def undo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", nargs="?", type=count, help="refuse unless the latest keep is this run"
    )


def experiment(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-m", "--message", metavar="TEXT", required=True, help="what was changed, in one line"
    )
    add_json(parser)
