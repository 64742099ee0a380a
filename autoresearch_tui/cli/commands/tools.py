"""The commands for agents and scripts, and those about this installation."""

from autoresearch_tui.cli.commands.arguments import JSON, YES, Command, argument, direction, settings
from autoresearch_tui.cli.commands.values import amount, json_object, positive

HOSTS = ("pi", "claude", "codex", "opencode", "gemini")

COMMANDS = (
    Command(
        "parse-metrics [FILE]",
        "list METRIC lines as JSON",
        "tools:parse_metrics",
        "parse-metrics bench.log --metric seconds",
        [
            argument("[FILE]", "benchmark output (default: stdin)", default="-"),
            argument("--metric NAME", "list only this metric"),
            argument("--format auto", "also read benchmark tools' own output", choices=["auto"]),
        ],
    ),
    Command(
        "decide",
        "compare two numbers by a threshold",
        "tools:decide",
        "decide --direction lower --candidate 12.0 --best 12.8",
        [
            direction("which way is better", required=True),
            argument("--candidate X", "the new value", type=float, required=True),
            argument("--best Y", "the best value so far", type=float),
            argument("--min-effect-size-pct PCT", "the gain needed (default: 3)", type=amount, default=3),
            argument("--noise-floor-pct PCT", "raises the gain needed to this", type=amount, default=0),
            argument("--tests-failed", "discard whatever the values"),
            argument("--noisy", "stop whatever the values"),
        ],
    ),
    Command(
        "experiment -m TEXT",
        "judge this checkout's change",
        "tools:experiment",
        'experiment -m "cache the parser" --json',
        [argument("-m --message TEXT", "what was changed, in one line", required=True), JSON],
    ),
    Command(
        "try",
        "check and measure, in a turn",
        "tools:try_files",
        "try --json",
        [JSON, argument("--answers", "compare the answers with the best's, in place of measuring")],
        "For an agent during its turn: check the present files and run the benchmark once. Nothing is logged.",
    ),
    Command("context", "print what an agent should know", "tools:context", "context"),
    Command(
        "mcp [call SERVER TOOL]",
        "serve our tools, or call another's",
        "tools:mcp",
        "mcp call docs search --args '{}'",
        [
            argument("[call]", "call a tool instead of serving ours", dest="verb", choices=["call"]),
            argument("[SERVER]", "a name under `mcp_servers` in the settings"),
            argument("[TOOL]", "one of that server's tools"),
            argument("--args JSON", "the tool's arguments", type=json_object, default={}),
            argument("--json", "print the whole result as JSON, not only its text"),
            argument("--timeout SECONDS", "the call's limit (default: 600)", type=positive, default=600),
        ],
    ),
    Command(
        "install HOST",
        "register with an agent host",
        "tools:install",
        "install claude",
        [
            argument("HOST", ", ".join(HOSTS), choices=HOSTS),
            argument("--global", "for all your projects, not only this one", dest="everywhere"),
            argument("--guard-only", "only the guard, to pause another tool's agent"),
            argument("--undo", "take out what `install` put in"),
            argument("--dry-run", "only show the changes"),
            YES,
        ],
    ),
    Command(
        "doctor",
        "check git, terminal and agents",
        "tools:doctor",
        "doctor --agent claude",
        [settings("sandbox", "agents"), argument("--notify", "send a test to AUTORESEARCH_NOTIFY"), JSON],
        "Check git, the terminal and the agents. An agent that you name is asked one short question.",
    ),
    Command(
        "completion SHELL",
        "print a tab-completion script",
        "tools:completion",
        "completion bash",
        [argument("SHELL", "the shell to print a script for", choices=("bash", "zsh", "fish"), metavar=None)],
    ),
)
