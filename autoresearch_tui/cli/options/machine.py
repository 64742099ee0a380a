"""Arguments of the commands about this installation."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import AGENT_SETTINGS, add_agent, add_json


def doctor(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=AGENT_SETTINGS)
    parser.description = (
        "Check git, the terminal and the agents. An agent that you name is asked one short question."
    )
    add_agent(parser)
    add_json(parser)


def completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell to print a script for")
