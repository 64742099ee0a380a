"""Arguments of the commands that check things."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import (
    add_direction,
    add_path,
    amount,
)


def validate(parser: ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument("--repair", action="store_true", help="mend the log, keeping the original")


def parse_metrics(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="benchmark output (default: stdin)"
    )
    parser.add_argument("--metric", metavar="NAME", help="list only this metric")


def decide(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_direction(parser, "which way is better", required=True)
    add("--candidate", metavar="X", type=float, required=True, help="the new value")
    add("--best", metavar="Y", type=float, help="the best value so far")
    add("--min-effect-size-pct", metavar="PCT", type=amount, default=3, help="the gain needed (default: 3)")
    add("--noise-floor-pct", metavar="PCT", type=amount, default=0, help="raises the gain needed to this")
    add("--tests-failed", action="store_true", help="discard whatever the values")
    add("--noisy", action="store_true", help="stop whatever the values")
