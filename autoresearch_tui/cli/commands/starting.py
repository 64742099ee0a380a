"""The commands that set up and run the loop."""

from argparse import SUPPRESS

from autoresearch_tui.cli.commands.arguments import Command, argument, direction, settings
from autoresearch_tui.cli.commands.values import count, positive

_SCOPE = argument("--scope GLOB...", "files that the agent may change; repeatable")
_START = (
    argument("[RUNS]", "experiments from this start, without the baseline", type=count),
    argument("[MINUTES]", "the time budget", type=positive),
    argument("--allow-dirty", "start from the last commit, despite uncommitted changes"),
    argument("--onto REV", "first carry the keeps that REV lacks over to it"),
    argument("--take-over FILE", SUPPRESS, metavar=None),
    settings("loop", "workspace", "agents"),
)

COMMANDS = (
    Command(
        "demo",
        "optimise a small real project",
        "starting:demo",
        "demo --dir /tmp/shop",
        [argument("--dir DIR", "a new or empty folder (default: a temporary one)"), settings("headless")],
    ),
    Command(
        "new GOAL",
        "set up a session",
        "starting:new",
        'new "faster parser" --bench "python bench.py" --check "pytest -q" --scope "src/**"',
        [
            argument("GOAL", "what to improve, in plain words"),
            argument("--bench CMD", "the benchmark; it prints `METRIC name=value`"),
            argument("--metric NAME", "the metric to improve (default: the first one printed)"),
            direction("which way is better (default: as printed, else by its name, else lower)"),
            argument("--unit U", "the metric's unit"),
            settings("measuring"),
            _SCOPE,
            argument("--off-limits GLOB...", "files whose change halts the loop; repeatable"),
            settings("loop", "workspace", "agents"),
        ],
    ),
    Command(
        "plan [GOAL]",
        "set up a session, guided",
        "starting:plan",
        'plan "make the tests faster" --yes',
        [
            argument("[GOAL]", "what to improve, in plain words", default=""),
            argument(
                "-y --yes",
                "take the suggestions and save the session without starting it (implied without a terminal)",
            ),
            argument("--recipe NAME", "measure by this recipe, such as python-lint, whatever the goal says"),
            direction("which way is better; needed if neither the metric nor its name tells"),
            _SCOPE,
            argument("--check CMD", "must succeed before a change is kept; empty for none"),
            argument("--setup CMD", "prepares each private worktree, instead of what is suggested"),
            argument("--link PATH...", "an ignored path to share; repeatable"),
            argument("--draft", "with --yes: let the agent that you name draft the plan"),
            settings("sandbox", "hide", "agents"),
        ],
    ),
    Command(
        "start [RUNS] [MINUTES]",
        "run the loop (5 runs, 30 min)",
        "starting:start",
        "start --hours 8 --agent claude --max-cost 20",
        (
            argument("--hours H", "a night: go on until H hours or --max-cost are spent", type=positive),
            *_START,
        ),
    ),
    Command(
        "ralph [RUNS] [MINUTES]", "tiny changes only (3 runs, 20 min)", "starting:ralph", "ralph 10", _START
    ),
)
