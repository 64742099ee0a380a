"""Arguments of the commands that read a session."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import (
    add_json,
    add_log,
)


def dashboard(parser: ArgumentParser) -> None:
    add_log(parser)
    parser.add_argument("-f", "--fullscreen", action="store_true", help="show all ten panes at any size")
    parser.add_argument("--output", metavar="FILE", help="write Markdown to FILE (- for stdout) instead")


def status(parser: ArgumentParser) -> None:
    add_log(parser)
    add_json(parser)
