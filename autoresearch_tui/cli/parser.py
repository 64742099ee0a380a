"""Turns the command line into a command and its arguments."""

import difflib
import os
import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence

from autoresearch_tui import __version__
from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.cli.commands.arguments import SETTING, Command, add_all
from autoresearch_tui.metric import Direction

PROGRAM = "autoresearch-tui"
_BY_NAME = {command.name: command for command in COMMANDS}
_NEGATIVE_NUMBER = re.compile(r"-(\d|\.\d|inf|nan)", re.IGNORECASE)


def parse(argv: Sequence[str]) -> tuple[Command, Namespace]:
    """Without a command, the words are the dashboard's."""
    words = _with_negative_values_attached(argv)
    position = 0
    while position < len(words) and words[position].startswith("-C"):
        position += 2 if words[position] == "-C" else 1
    first = words[position] if position < len(words) else ""
    if first in _BY_NAME:
        command = _BY_NAME[words.pop(position)]
        return command, _arguments(command, words)
    if first in ("-h", "--help", "help", "--version"):
        _overview().parse_args(["--version" if first == "--version" else "--help"])
    command = _BY_NAME["dashboard"]
    folder = words[position - 1].removeprefix("-C") if 0 < position <= len(words) else "."
    if re.fullmatch(r"[a-z][a-z-]*", first) and not os.path.lexists(f"{folder}/{first}"):
        near = difflib.get_close_matches(first, _BY_NAME, n=1)
        hint = f"Did you mean `{near[0]}`?" if near else "`--help` lists the commands."
        _overview().error(f"{first!r} is neither a command nor a path. {hint}")
    return command, _arguments(command, words)


def _arguments(command: Command, words: list[str]) -> Namespace:
    """`settings` holds the settings that were given as flags, and `wrong_usage` exits with a usage error."""
    parser = _parser_of(command)
    args = parser.parse_intermixed_args(words)
    args.wrong_usage = parser.error
    args.settings = {
        name.removeprefix(SETTING): value
        for name, value in vars(args).items()
        if name.startswith(SETTING) and value is not None
    }
    if "guardrails" in args.settings:
        args.settings["guardrails"] = dict(args.settings["guardrails"])
    if vars(args).get("direction"):
        args.direction = Direction(args.direction)
    return args


def _with_negative_values_attached(argv: Sequence[str]) -> list[str]:
    """argparse takes a value such as -1e-3 for an option."""
    words: list[str] = []
    for word in argv:
        if words and words[-1] in ("--candidate", "--best", "--target") and _NEGATIVE_NUMBER.match(word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _parser_of(command: Command) -> ArgumentParser:
    parser = ArgumentParser(
        prog=f"{PROGRAM} {command.name}",
        usage=f"{PROGRAM} {command.usage} [options]",
        description=command.description or f"{command.summary[0].upper()}{command.summary[1:]}.",
        epilog=f"example:\n  {PROGRAM} {command.example}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    return _with_arguments(parser, command)


def _with_arguments(parser: ArgumentParser, command: Command) -> ArgumentParser:
    parser.add_argument("-C", dest="directory", metavar="DIR", help="run as if started in DIR")
    add_all(parser, command.arguments)
    return parser


def whole_parser() -> tuple[ArgumentParser, list[Action]]:
    """Every command in one parser, for completion; and the arguments that take a path."""
    root = _overview()
    add = root.add_subparsers().add_parser
    parsers = [
        root,
        *(_with_arguments(add(command.name, help=command.summary), command) for command in COMMANDS),
    ]
    actions = (action for parser in parsers for action in parser._actions)
    return root, [action for action in actions if action.metavar in ("PATH", "FILE", "DIR")]


def _overview() -> ArgumentParser:
    width = max(len(command.usage) for command in COMMANDS)
    listing = "\n".join(f"  {command.usage:<{width}}  {command.summary}" for command in COMMANDS)
    parser = ArgumentParser(
        prog=PROGRAM,
        usage=f"{PROGRAM} [-C DIR] [PATH | COMMAND ...]",
        description="Watch, drive and review a coding agent's optimisation loop.\n"
        f"Without a command, it opens the dashboard.\n\ncommands:\n{listing}",
        epilog=f"`{PROGRAM} COMMAND --help` has each command's options. To see it work: `{PROGRAM} demo`.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("-C", metavar="DIR", default=SUPPRESS, help="run as if started in DIR")
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    return parser
