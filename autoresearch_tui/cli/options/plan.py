"""Arguments of the guided set-up."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import AGENT_SETTINGS, add_agent


def plan(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=AGENT_SETTINGS)
    add = parser.add_argument
    add("goal", metavar="GOAL", nargs="?", default="", help="what to improve, in plain words")
    add(
        "-y",
        "--yes",
        action="store_true",
        help="take the suggestions and save the session without starting it (implied without a terminal)",
    )
    add(
        "--recipe", metavar="NAME", help="measure by this recipe, such as python-lint, whatever the goal says"
    )
    add("--scope", metavar="GLOB", action="append", help="files that the agent may change; repeatable")
    add("--check", metavar="CMD", help="must succeed before a change is kept; empty for none")
    add("--setup", metavar="CMD", help="prepares each private worktree, instead of what is suggested")
    add("--link", metavar="PATH", action="append", help="an ignored path to share; repeatable")
    add("--draft", action="store_true", help="with --yes: let the agent that you name draft the plan")
    add_agent(parser)
