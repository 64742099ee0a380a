"""The arguments of each command."""

import math
from argparse import ArgumentParser, ArgumentTypeError

from autoresearch_tui.metric import Direction

AGENT_SETTINGS = ("agent", "agent_cmd", "model")
WORKSPACE_SETTINGS = ("setup", "link", "in_place")
LOOP_SETTINGS = ("headless", "unbounded", "skip_proof", "max_discards", "plateau", "max_cost")
MEASURING_SETTINGS = ("regex", "wall_time", "check", "holdout", "min_effect", "timeout", "noise_floor")


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def amount(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < 1e12:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 up")
    return number


def positive(text: str) -> float:
    if not (number := amount(text)):
        raise ArgumentTypeError("it must be more than 0")
    return number


def guardrail(text: str) -> tuple[str, float]:
    name, _, limit = text.rpartition(":")
    if not name:
        raise ArgumentTypeError(f"{text!r} is not NAME:PCT, such as peak_mb:5")
    return name, amount(limit)


def _switch(parser: ArgumentParser, flag: str, description: str) -> None:
    """Absent is None, not False, so that a setting in the file still holds."""
    parser.add_argument(flag, action="store_true", default=None, help=description)


def _direction(parser: ArgumentParser, description: str, *, required: bool = False) -> None:
    parser.add_argument(
        "--direction", choices=[d.value for d in Direction], required=required, help=description
    )


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _path(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", default=".", help="a project folder or a log file")


def _log(parser: ArgumentParser) -> None:
    _path(parser)
    parser.add_argument(
        "--metric", metavar="NAME", help="the column or key to show, if it is inferred wrongly"
    )
    _direction(parser, "which way is better, if it is inferred wrongly")


def _agent(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--agent", metavar="NAME", help="a built-in agent (default: tuner)")
    choice.add_argument("--agent-cmd", metavar="CMD", help="a shell command that gets the prompt on stdin")
    parser.add_argument("--model", metavar="NAME", help="the agent's model")


def _workspace(parser: ArgumentParser) -> None:
    parser.add_argument("--setup", metavar="CMD", help="prepares each private worktree, once")
    parser.add_argument(
        "--link", metavar="PATH", action="append", help="an ignored path to share; repeatable"
    )
    _switch(parser, "--in-place", "work in your own checkout, and put it back afterwards")


def nothing(parser: ArgumentParser) -> None:
    """For a command without arguments."""


def dashboard(parser: ArgumentParser) -> None:
    _log(parser)
    parser.add_argument("-f", "--fullscreen", action="store_true", help="show all ten panes at any size")
    parser.add_argument("--output", metavar="FILE", help="write Markdown to FILE (- for stdout) instead")


def demo(parser: ArgumentParser) -> None:
    parser.add_argument("--dir", metavar="DIR", help="a new or empty folder (default: a temporary one)")
    _switch(parser, "--headless", "print progress, without the dashboard")


def new(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("goal", metavar="GOAL", help="what to improve, in plain words")
    add("--bench", metavar="CMD", help="the benchmark; it prints `METRIC name=value`")
    add("--metric", metavar="NAME", help="the metric to improve (default: the first one printed)")
    _direction(parser, "which way is better (default: as printed, else lower)")
    add("--unit", metavar="U", help="the metric's unit")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--regex", metavar="RE", help="take the metric from this pattern's first group")
    source.add_argument(
        "--wall-time", action="store_true", default=None, help="measure the benchmark's seconds"
    )
    add("--check", metavar="CMD", help="must pass before a change is measured")
    add("--holdout", metavar="CMD", help="a second benchmark, hidden from the agent, that must not get worse")
    add(
        "--guardrail",
        metavar="NAME:PCT",
        type=guardrail,
        action="append",
        help="NAME may worsen by at most PCT",
    )
    add("--min-effect", metavar="PCT", type=amount, help="the smallest gain worth keeping (default: any)")
    add("--noise-floor", metavar="PCT", type=positive, help="halt if the noise is above this")
    add("--timeout", metavar="SECONDS", type=positive, help="the limit for one benchmark run (default: 600)")
    add("--scope", metavar="GLOB", action="append", help="files that the agent may change; repeatable")
    add("--off-limits", metavar="GLOB", action="append", help="files whose change halts the loop; repeatable")
    _workspace(parser)
    _agent(parser)


def start(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "runs",
        metavar="RUNS",
        nargs="?",
        type=count,
        help="experiments from this start, without the baseline",
    )
    add("minutes", metavar="MINUTES", nargs="?", type=positive, help="the time budget")
    _switch(parser, "--headless", "print progress, without the dashboard (implied without a terminal)")
    _switch(parser, "--unbounded", "run until interrupted")
    add(
        "--max-discards",
        metavar="N",
        type=count,
        help="stop after N discards in a row (default: 5; 0: never)",
    )
    add("--plateau", metavar="N", type=count, help="stop after N runs without a gain (default: 10; 0: never)")
    add("--max-cost", metavar="USD", type=positive, help="stop once the agent has cost this much")
    _switch(parser, "--skip-proof", "do not prove that the benchmark runs the code in scope")
    add("--allow-dirty", action="store_true", help="start from the last commit, despite uncommitted changes")
    _workspace(parser)
    _agent(parser)


def steer(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the note")


def status(parser: ArgumentParser) -> None:
    _log(parser)
    _json(parser)


def validate(parser: ArgumentParser) -> None:
    _path(parser)
    parser.add_argument("--repair", action="store_true", help="mend the log, keeping the original")


def audit(parser: ArgumentParser) -> None:
    _json(parser)
    _workspace(parser)


def parse_metrics(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="benchmark output (default: stdin)"
    )
    parser.add_argument("--metric", metavar="NAME", help="list only this metric")


def decide(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _direction(parser, "which way is better", required=True)
    add("--candidate", metavar="X", type=float, required=True, help="the new value")
    add("--best", metavar="Y", type=float, help="the best value so far")
    add("--min-effect-size-pct", metavar="PCT", type=amount, default=3, help="the gain needed (default: 3)")
    add("--noise-floor-pct", metavar="PCT", type=amount, default=0, help="raises the gain needed to this")
    add("--tests-failed", action="store_true", help="discard whatever the values")
    add("--noisy", action="store_true", help="stop whatever the values")
