"""Every command, declared once: the parser, the help and the dashboard's reference derive from this."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import NamedTuple

from autoresearch_tui.cli import options


class Command(NamedTuple):
    usage: str
    summary: str
    handler: str
    """`module:function` in this package."""
    add_arguments: Callable[[ArgumentParser], None]
    example: str

    @property
    def name(self) -> str:
        return self.usage.split()[0]


COMMANDS = (
    Command(
        "dashboard [PATH]",
        "watch a project or a log",
        "watching:dashboard",
        options.dashboard,
        "dashboard -f results.tsv",
    ),
    Command("demo", "optimise a small real project", "driving:demo", options.demo, "demo --dir /tmp/shop"),
    Command(
        "new GOAL",
        "set up a session",
        "driving:new",
        options.new,
        'new "faster parser" --bench "python bench.py" --check "pytest -q" --scope "src/**"',
    ),
    Command(
        "start [RUNS] [MINUTES]",
        "run the loop (5 runs, 30 min)",
        "driving:start",
        options.start,
        'start 100 480 --max-discards 0 --agent-cmd "./my-agent"',
    ),
    Command(
        "ralph [RUNS] [MINUTES]",
        "tiny changes only (3 runs, 20 min)",
        "driving:ralph",
        options.start,
        "ralph 10",
    ),
    Command("pause", "hold the loop after this run", "control:pause", options.nothing, "pause"),
    Command("resume", "let a paused loop go on", "control:resume", options.nothing, "resume"),
    Command("quit", "end the loop, saving its work", "control:quit_loop", options.nothing, "quit"),
    Command(
        "steer TEXT", "leave a note for the agent", "control:steer", options.steer, 'steer "try a cache"'
    ),
    Command(
        "status [PATH]", "print the session's figures", "watching:status", options.status, "status --json"
    ),
    Command(
        "validate [PATH]",
        "check log, contract and git",
        "checking:validate",
        options.validate,
        "validate --repair",
    ),
    Command("audit", "measure baseline against best afresh", "driving:audit", options.audit, "audit --json"),
    Command(
        "parse-metrics [FILE]",
        "list METRIC lines as JSON",
        "checking:parse_metrics",
        options.parse_metrics,
        "parse-metrics bench.log --metric seconds",
    ),
    Command(
        "decide",
        "compare two numbers by a threshold",
        "checking:decide",
        options.decide,
        "decide --direction lower --candidate 12.0 --best 12.8",
    ),
)
