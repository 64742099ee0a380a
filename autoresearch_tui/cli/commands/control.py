"""The commands that control a loop."""

from autoresearch_tui.cli.commands.arguments import Command, argument
from autoresearch_tui.cli.commands.values import count, positive
from autoresearch_tui.suspicions import SuspicionKind

_NOTE = [argument("TEXT", "the note", nargs="+")]

COMMANDS = (
    Command("pause", "hold the loop after this run", "control:pause", "pause"),
    Command("resume", "let a paused loop go on", "control:resume", "resume"),
    Command("quit", "end the loop, saving its work", "control:quit_loop", "quit"),
    Command("steer TEXT", "leave a note for the agent", "control:steer", 'steer "try a cache"', _NOTE),
    Command("idea TEXT", "add to the ideas backlog", "control:idea", 'idea "batch the writes"', _NOTE),
    Command("skip", "give up the present experiment", "control:skip", "skip"),
    Command(
        "budget",
        "change a running loop's budget",
        "control:budget",
        "budget --runs 200",
        [
            argument("--runs N", "experiments in all, from the loop's start", type=count),
            argument("--minutes N", "minutes in all", type=positive),
            argument("--max-cost USD", "dollars in all", type=positive),
        ],
    ),
    Command(
        "answer keep|discard",
        "decide a keep that waits for you",
        "control:answer",
        "answer keep",
        [argument("VERDICT", None, choices=["keep", "discard"], metavar=None)],
    ),
    Command(
        "undo [RUN]",
        "take back the latest keep",
        "control:undo",
        "undo",
        [argument("[RUN]", "refuse unless the latest keep is this run", type=count)],
    ),
    Command(
        "unflag RUN",
        "clear the flag on a keep",
        "control:unflag",
        "unflag 7",
        [argument("RUN", "the keep that you have reviewed", type=count)],
    ),
    Command(
        "allow KIND",
        "allow a kind of suspicion",
        "control:allow",
        "allow stored_state",
        [
            argument("KIND", f"the word that ends a flag: {', '.join(SuspicionKind)}"),
            argument("--revoke", "allow it no longer"),
        ],
    ),
)
