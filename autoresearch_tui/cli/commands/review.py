"""The commands that look back on a session."""

from autoresearch_tui.cli.commands.arguments import JSON, LOG, PATH, YES, Command, argument, settings

_FORMATS = ("md", "tsv", "csv", "json", "html")

COMMANDS = (
    Command("status [PATH]", "print the session's figures", "watching:status", "status --json", [*LOG, JSON]),
    Command(
        "validate [PATH]",
        "check log, contract and git",
        "checking:validate",
        "validate --repair",
        [PATH, argument("--repair", "mend the log, keeping the original")],
    ),
    Command(
        "audit",
        "measure baseline against best afresh",
        "driving:audit",
        "audit --json",
        [JSON, settings("workspace")],
    ),
    Command(
        "profile",
        "find the best code's hot spots",
        "profiling:profile",
        "profile --json",
        [JSON, settings("workspace")],
    ),
    Command("sessions", "list present and past sessions", "review:sessions", "sessions --json", [JSON]),
    Command(
        "export [PATH]",
        "write a report",
        "review:export",
        "export --format html --output report.html",
        [
            *LOG,
            argument("--format", "the kind of report (default: FILE's suffix, or md)", choices=_FORMATS),
            argument("--output FILE", "where to write it (default: stdout)", default="-"),
        ],
    ),
    Command(
        "finalize",
        "make review branches of the keeps",
        "review:finalize",
        "finalize --archive",
        [
            argument("--archive", "then put the session away, so that a new one can start"),
            argument("--dry-run", "only show the groups; measure and write nothing"),
            argument("--no-measure", "make the branches without running checks or benchmark"),
            YES,
            JSON,
            settings("workspace"),
        ],
    ),
)
