"""Arguments of the commands that set up and run the loop."""

from argparse import SUPPRESS, ArgumentParser

from autoresearch_tui.cli.options.common import (
    AGENT_SETTINGS,
    LOOP_SETTINGS,
    MEASURING_SETTINGS,
    WORKSPACE_SETTINGS,
    add_agent,
    add_direction,
    add_json,
    add_switch,
    add_workspace,
    amount,
    count,
    guardrail,
    positive,
)


def demo(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=("headless",))
    parser.add_argument("--dir", metavar="DIR", help="a new or empty folder (default: a temporary one)")
    add_switch(parser, "--headless", "print progress, without the dashboard")


def new(parser: ArgumentParser) -> None:
    parser.set_defaults(
        setting_flags=(*AGENT_SETTINGS, *WORKSPACE_SETTINGS, *MEASURING_SETTINGS, "guardrails")
    )
    add = parser.add_argument
    add("goal", metavar="GOAL", help="what to improve, in plain words")
    add("--bench", metavar="CMD", help="the benchmark; it prints `METRIC name=value`")
    add("--metric", metavar="NAME", help="the metric to improve (default: the first one printed)")
    add_direction(parser, "which way is better (default: as printed, else lower)")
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
        dest="guardrails",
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
    add_workspace(parser)
    add_agent(parser)


def start(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=(*AGENT_SETTINGS, *WORKSPACE_SETTINGS, *LOOP_SETTINGS))
    add = parser.add_argument
    add(
        "runs",
        metavar="RUNS",
        nargs="?",
        type=count,
        help="experiments from this start, without the baseline",
    )
    add("minutes", metavar="MINUTES", nargs="?", type=positive, help="the time budget")
    add_switch(parser, "--headless", "print progress, without the dashboard (implied without a terminal)")
    add_switch(parser, "--unbounded", "run until interrupted")
    add(
        "--max-discards",
        metavar="N",
        type=count,
        help="stop after N discards in a row (default: 5; 0: never)",
    )
    add("--plateau", metavar="N", type=count, help="stop after N runs without a gain (default: 10; 0: never)")
    add("--max-cost", metavar="USD", type=positive, help="stop once the agent has cost this much")
    add_switch(parser, "--skip-proof", "do not prove that the benchmark runs the code in scope")
    add("--parallel", metavar="N", type=count, help="how many agents propose at once (default: 1)")
    add("--ray", metavar="ADDRESS", help="check and measure on this Ray cluster; `local` starts one")
    add("--take-over", help=SUPPRESS)
    add_switch(parser, "--ask-before-keep", "wait for your approval before each keep")
    add("--allow-dirty", action="store_true", help="start from the last commit, despite uncommitted changes")
    add_workspace(parser)
    add_agent(parser)


def audit(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=WORKSPACE_SETTINGS)
    add_json(parser)
    add_workspace(parser)
