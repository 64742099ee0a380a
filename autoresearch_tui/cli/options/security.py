"""Arguments of the security command."""

from argparse import SUPPRESS, ArgumentParser

from autoresearch_tui.cli.options.common import (
    AGENT_SETTINGS,
    add_agent,
    add_json,
    add_switch,
    count,
    positive,
)


def security(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=AGENT_SETTINGS)
    add = parser.add_argument
    add(
        "runs",
        metavar="RUNS",
        nargs="?",
        type=count,
        help="threats for the agent to test; 0 only scans (default: 5, or 0 without an agent)",
    )
    add("--fix", action="store_true", help="then let the agent fix the open findings, on a branch")
    add("--fix-runs", metavar="N", type=count, help="attempts at a fix (default: 3 for each finding)")
    add("--diff", action="store_true", help="mark findings new, fixed or recurring since the last time")
    add(
        "--fail-on",
        metavar="LEVEL",
        type=str.lower,
        choices=("critical", "high", "medium", "low"),
        help="exit 1 if a finding is open at or above critical, high, medium or low",
    )
    add("--scanner", metavar="CMD", action="append", help="a further tool that writes SARIF; repeatable")
    add("--exclude", metavar="GLOB", action="append", help="files not to scan; repeatable")
    add("--check", metavar="CMD", help="the project's own tests, which every fix must pass")
    add("--setup", metavar="CMD", help="prepares each private worktree, once")
    add("--link", metavar="PATH", action="append", help="an ignored path to share; repeatable")
    add("--minutes", metavar="N", type=positive, help="a time budget for discovery, and again for fixing")
    add("--max-cost", metavar="USD", type=positive, help="stop once the agent has cost this much in all")
    add_switch(parser, "--headless", "print progress, without the dashboard (implied without a terminal)")
    add("--take-over", action="store_true", help=SUPPRESS)
    add_agent(parser)
    add_json(parser)
    parser.set_defaults(wrong_usage=parser.error)
