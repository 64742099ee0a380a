"""What a command is declared with."""

from argparse import BooleanOptionalAction, _ActionsContainer
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from autoresearch_tui.cli.commands import values
from autoresearch_tui.metric import Direction

Argument = Callable[[_ActionsContainer], object]
"""Adds itself to a parser, or to a group in one."""
SETTING = "setting_"
"""Starts the name under which argparse stores a setting's flag."""


class Command(NamedTuple):
    usage: str
    summary: str
    handler: str
    """`module:function` in `cli`. It gets the parsed arguments and returns the exit code."""
    example: str
    arguments: Sequence[Argument] = ()
    description: str = ""
    """For the command's own help, where the summary is not enough."""

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def argument(usage: str, description: str | None, **options: Any) -> Argument:
    """`usage` reads as in the help: `FILE`, `[FILE]`, `--output FILE`, `-y --yes`, or `--link PATH...` to repeat."""
    words = usage.strip("[].").split()
    if names := [word for word in words if word.startswith("-")]:
        if len(names) < len(words):
            options = {"metavar": words[-1], "action": "append" if usage.endswith("...") else None} | options
        elif "choices" not in options:
            options = {"action": "store_true"} | options
    else:
        names = [options.pop("dest", words[0].lower())]
        options = {"metavar": words[0], "nargs": "?" if usage.startswith("[") else None} | options
    return lambda parser: parser.add_argument(*names, help=description, **options)


def one_of(*arguments: Argument) -> Argument:
    return lambda parser: add_all(parser.add_mutually_exclusive_group(), arguments)


def section(title: str, *arguments: Argument) -> Argument:
    return lambda parser: add_all(parser.add_argument_group(title), arguments)


def add_all(parser: _ActionsContainer, arguments: Sequence[Argument]) -> None:
    for add in arguments:
        add(parser)


def settings(*wanted: str) -> Argument:
    """The flags of these settings or groups of settings. The handler gets them as `args.settings`."""

    def add(parser: _ActionsContainer) -> None:
        from autoresearch_tui.contract.setting_fields import flags

        exclusive: dict[str, _ActionsContainer] = {}
        for name, flag in (item for choice in wanted for item in flags(choice)):
            if flag.one_of and flag.one_of not in exclusive:
                exclusive[flag.one_of] = parser.add_mutually_exclusive_group()
            # Absent is None, not False, so that a setting in the file still holds.
            options: dict[str, Any] = {"dest": SETTING + name, "default": None}
            if flag.reads:
                options["type"] = getattr(values, flag.reads)
            if flag.negatable:
                options["action"] = BooleanOptionalAction
            declared = argument(f"{flag.spelling} {flag.takes}", flag.help.replace("%", "%%"), **options)
            declared(exclusive.get(flag.one_of, parser))

    return add


def direction(description: str, *, required: bool = False) -> Argument:
    return argument("--direction", description, choices=[d.value for d in Direction], required=required)


JSON = argument("--json", "print JSON")
YES = argument("-y --yes", "do not ask")
PATH = argument("[PATH]", "a project folder or a log file", default=".")
LOG = (
    PATH,
    argument("--metric NAME", "the column or key to show, if it is inferred wrongly"),
    direction("which way is better, if it is inferred wrongly"),
)
