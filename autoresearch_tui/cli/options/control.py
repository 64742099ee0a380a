"""Arguments of the commands that control a loop."""

from argparse import ArgumentParser


def steer(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the note")
