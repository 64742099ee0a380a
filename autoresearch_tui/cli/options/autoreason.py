"""Arguments of the document tournament."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from autoresearch_tui.cli.options.common import add_json, add_switch

MOST_JUDGES = 25


def autoreason(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the document; it is left as it is without --apply")

    add = parser.add_argument_group("what the document must be").add_argument
    add("--task", metavar="TEXT", help="what it is for, who reads it, and what a good one does")
    add("--kind", metavar="TEXT", help="the kind of document, such as a plan, a spec or a prompt")
    add("--boundaries", metavar="TEXT", help="what it may draw on, and what it must leave out")
    add("--shape", metavar="TEXT", help="its length or form, in words")
    add("--criterion", metavar="TEXT", action="append", help="an acceptance criterion; repeatable")
    add("--max-words", metavar="N", type=_whole(1), help="a limit that code checks")
    add("--max-chars", metavar="N", type=_whole(1), help="the same, in characters")
    add("--mode", choices=["artifact", "source"], help="source: invent nothing (implied by --source)")
    add("--source", metavar="FILE", action="append", help="text, Markdown or JSON to keep to; repeatable")
    add("--draft", action="store_true", help="FILE is new or empty: write the first version from --task")
    add("--allow-code", action="store_true", help="accept source code, though no test is run on it")

    add = parser.add_argument_group("the tournament").add_argument
    add("--max-passes", metavar="N", type=_whole(1, 999), default=5, help="stop after N passes (default: 5)")
    add("--judges", metavar="N", type=_whole(1, MOST_JUDGES), default=3, help="for each pass (default: 3)")
    add(
        "--final-judges",
        metavar="N",
        type=_whole(0, MOST_JUDGES),
        default=0,
        help="then compare the result with the original; 7 is usual (default: 0)",
    )
    add("--fresh", action="store_true", help="start anew, even where an unfinished one could be resumed")

    agents = parser.add_argument_group("agents")
    add = agents.add_mutually_exclusive_group().add_argument
    add("--agent", metavar="NAME", help="pi, claude, codex, opencode, openai or gemini")
    add("--agent-cmd", metavar="CMD", help="a shell command: the prompt on stdin, the reply on stdout")
    agents.add_argument("--model", metavar="NAME", help="the agent's model")
    add = agents.add_mutually_exclusive_group().add_argument
    add("--judge-agent", metavar="NAME", help="another agent for the judges")
    add("--judge-agent-cmd", metavar="CMD", help="another shell command for the judges")
    agents.add_argument("--judge-model", metavar="NAME", help="another model for the judges")
    agents.add_argument(
        "--context-tokens",
        metavar="N",
        type=_whole(1),
        default=128_000,
        help="what the models can hold; a larger input is refused (default: 128000)",
    )

    parser.add_argument("--output", metavar="FILE", help="also write the result here")
    parser.add_argument("--apply", action="store_true", help="replace FILE with the result")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    add_switch(parser, "--headless", "print progress, without the screen (implied without a terminal)")
    add_json(parser)


def _whole(least: int, most: int = 10**9) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")
        return int(text)

    return number
