"""Every command, declared once: the parser, the help and the dashboard's reference derive from this."""

from importlib import import_module
from typing import Any, NamedTuple


class Command(NamedTuple):
    usage: str
    summary: str
    handler: str
    """`module:function` in this package."""
    arguments: str
    """`module:function` in the options package."""
    example: str

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def load(name: str) -> Any:
    """Imports `module:function` from this package only now, so that no command loads another's code."""
    module, function = name.split(":")
    return getattr(import_module(f"autoresearch_tui.cli.{module}"), function)


COMMANDS = (
    Command(
        "dashboard [PATH]",
        "watch a project or a log",
        "watching:dashboard",
        "watching:dashboard",
        "dashboard -f results.tsv",
    ),
    Command("demo", "optimise a small real project", "driving:demo", "driving:demo", "demo --dir /tmp/shop"),
    Command(
        "new GOAL",
        "set up a session",
        "driving:new",
        "driving:new",
        'new "faster parser" --bench "python bench.py" --check "pytest -q" --scope "src/**"',
    ),
    Command(
        "plan [GOAL]",
        "set up a session, guided",
        "plan:plan",
        "plan:plan",
        'plan "make the tests faster" --yes',
    ),
    Command(
        "start [RUNS] [MINUTES]",
        "run the loop (5 runs, 30 min)",
        "driving:start",
        "driving:start",
        'start 100 480 --max-discards 0 --agent-cmd "./my-agent"',
    ),
    Command(
        "ralph [RUNS] [MINUTES]",
        "tiny changes only (3 runs, 20 min)",
        "driving:ralph",
        "driving:start",
        "ralph 10",
    ),
    Command("pause", "hold the loop after this run", "control:pause", "common:nothing", "pause"),
    Command("resume", "let a paused loop go on", "control:resume", "common:nothing", "resume"),
    Command("quit", "end the loop, saving its work", "control:quit_loop", "common:nothing", "quit"),
    Command(
        "steer TEXT", "leave a note for the agent", "control:steer", "control:steer", 'steer "try a cache"'
    ),
    Command(
        "idea TEXT", "add to the ideas backlog", "control:idea", "control:steer", 'idea "batch the writes"'
    ),
    Command("skip", "give up the present experiment", "control:skip", "common:nothing", "skip"),
    Command(
        "budget", "change a running loop's budget", "control:budget", "control:budget", "budget --runs 200"
    ),
    Command(
        "answer keep|discard",
        "decide a keep that waits for you",
        "control:answer",
        "control:answer",
        "answer keep",
    ),
    Command("undo [RUN]", "take back the latest keep", "control:undo", "control:undo", "undo"),
    Command(
        "status [PATH]", "print the session's figures", "watching:status", "watching:status", "status --json"
    ),
    Command(
        "validate [PATH]",
        "check log, contract and git",
        "checking:validate",
        "checking:validate",
        "validate --repair",
    ),
    Command(
        "audit", "measure baseline against best afresh", "driving:audit", "driving:audit", "audit --json"
    ),
    Command(
        "sessions", "list present and past sessions", "review:sessions", "review:sessions", "sessions --json"
    ),
    Command(
        "export [PATH]",
        "write a report",
        "review:export",
        "review:export",
        "export --format html --output report.html",
    ),
    Command(
        "finalize",
        "make review branches of the keeps",
        "review:finalize",
        "review:finalize",
        "finalize --archive",
    ),
    Command(
        "security [RUNS]",
        "find and fix vulnerabilities",
        "security:security",
        "security:security",
        "security 0 --fail-on high",
    ),
    Command(
        "autoreason FILE",
        "refine a document by tournament",
        "autoreason:autoreason",
        "autoreason:autoreason",
        'autoreason plan.md --agent claude --task "A one-page launch plan for engineers"',
    ),
    Command(
        "parse-metrics [FILE]",
        "list METRIC lines as JSON",
        "checking:parse_metrics",
        "checking:parse_metrics",
        "parse-metrics bench.log --metric seconds",
    ),
    Command(
        "decide",
        "compare two numbers by a threshold",
        "checking:decide",
        "checking:decide",
        "decide --direction lower --candidate 12.0 --best 12.8",
    ),
    Command(
        "experiment -m TEXT",
        "judge this checkout's change",
        "chat:experiment",
        "control:experiment",
        'experiment -m "cache the parser" --json',
    ),
    Command("context", "print what an agent should know", "chat:context", "common:nothing", "context"),
    Command(
        "mcp [call SERVER TOOL]",
        "serve our tools, or call another's",
        "hosts:mcp",
        "hosts:mcp",
        "mcp call docs search --args '{}'",
    ),
    Command(
        "install HOST", "register with an agent host", "hosts:install", "hosts:install", "install claude"
    ),
    Command(
        "doctor",
        "check git, terminal and agents",
        "machine:doctor",
        "machine:doctor",
        "doctor --agent claude",
    ),
    Command(
        "completion SHELL",
        "print a tab-completion script",
        "machine:completion",
        "machine:completion",
        "completion bash",
    ),
)
