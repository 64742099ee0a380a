"""Arguments that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction

from autoresearch_tui.metric import Direction

AGENT_SETTINGS = ("agent", "agent_cmd", "model", "agent_shell")
WORKSPACE_SETTINGS = ("setup", "link", "in_place")
LOOP_SETTINGS = (
    "headless",
    "unbounded",
    "skip_proof",
    "max_discards",
    "plateau",
    "max_cost",
    "ask_before_keep",
    "parallel",
    "ray",
)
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


def add_switch(parser: ArgumentParser, flag: str, description: str) -> None:
    """Absent is None, not False, so that a setting in the file still holds."""
    parser.add_argument(flag, action="store_true", default=None, help=description)


def add_direction(parser: ArgumentParser, description: str, *, required: bool = False) -> None:
    parser.add_argument(
        "--direction", choices=[d.value for d in Direction], required=required, help=description
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_path(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", default=".", help="a project folder or a log file")


def add_log(parser: ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument(
        "--metric", metavar="NAME", help="the column or key to show, if it is inferred wrongly"
    )
    add_direction(parser, "which way is better, if it is inferred wrongly")


def add_agent(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--agent", metavar="NAME", help="tuner (the default), pi, claude, codex, opencode, openai or gemini"
    )
    choice.add_argument("--agent-cmd", metavar="CMD", help="a shell command that gets the prompt on stdin")
    parser.add_argument("--model", metavar="NAME", help="the agent's model")
    add_switch(parser, "--agent-shell", "let a named agent run shell commands, under the command guard")


def add_workspace(parser: ArgumentParser) -> None:
    parser.add_argument("--setup", metavar="CMD", help="prepares each private worktree, once")
    parser.add_argument(
        "--link", metavar="PATH", action="append", help="an ignored path to share; repeatable"
    )
    parser.add_argument(
        "--in-place",
        action=BooleanOptionalAction,
        help="work in your own checkout, and put it back afterwards",
    )


def nothing(parser: ArgumentParser) -> None:
    """For a command without arguments."""
