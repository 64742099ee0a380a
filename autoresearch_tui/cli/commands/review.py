"""The dashboard, and the commands that look back on a session."""

from autoresearch_tui.cli.commands.arguments import (
    JSON,
    LOG,
    PATH,
    SETTING,
    YES,
    Command,
    argument,
    direction,
    section,
    settings,
)
from autoresearch_tui.cli.commands.values import amount, count, positive

_FORMATS = ("md", "tsv", "csv", "json", "html")

DASHBOARD = Command(
    "dashboard [PATH]",
    "watch a project or a log",
    "review:dashboard",
    "dashboard -f results.tsv",
    [
        *LOG,
        argument("-f --fullscreen", "show all ten panes at any size"),
        argument("--output FILE", "write Markdown to FILE (- for stdout) instead"),
    ],
)

COMMANDS = (
    Command("status [PATH]", "print the session's figures", "review:status", "status --json", [*LOG, JSON]),
    Command(
        "validate [PATH]",
        "check log, contract and git",
        "review:validate",
        "validate --repair",
        [PATH, argument("--repair", "mend the log, keeping the original")],
    ),
    Command(
        "audit [BASE..HEAD]",
        "measure and check a gain afresh",
        "audit:audit",
        'audit main..HEAD --bench "python bench.py" --check "pytest -q"',
        [
            argument("[BASE..HEAD]", "any two commits (default: the baseline and the best)", dest="commits"),
            JSON,
            argument("--budget SECONDS", "the time to spend on samples (default: 180)", type=positive),
            settings("workspace"),
            section(
                "for two commits, in place of the session's",
                argument("--bench CMD", "the benchmark; it prints `METRIC name=value`"),
                argument("--metric NAME", "the metric to compare (default: the first one printed)"),
                direction("which way is better (default: as printed, else by its name, else lower)"),
                argument("--unit U", "the metric's unit"),
                argument("--scope GLOB...", "the code under test (default: the files that differ)"),
                settings("check", "answers", "regex", "wall_time", "results", "timeout", "holdout"),
                settings("guardrails", "side_by_side", "sandbox", "skip_proof"),
                argument(
                    "--min-effect PCT",
                    "the smallest loss that fails",
                    type=amount,
                    dest=f"{SETTING}min_effect",
                ),
            ),
        ],
        "Measure the baseline against the best afresh, or any two commits, and run the checks on a keep.\n"
        "Two commits need no session. It then exits with 1 on a different answer or a confirmed loss.",
    ),
    Command(
        "profile",
        "find the best code's hot spots",
        "review:profile",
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
            argument("--upto RUN", "take only the keeps up to this run", type=count),
            argument("--without RUN...", "leave out the group that holds this run; repeatable", type=count),
            argument("--onto REV", "the base (default: the branch that the session began on, as it is now)"),
            argument("--pr", "push the branches and open draft pull requests, through gh"),
            argument("--archive", "then put the session away, so that a new one can start"),
            argument("--security", "take the fixes of `security --fix` (implied without another session)"),
            argument("--dry-run", "only show the groups; measure and write nothing"),
            argument("--no-measure", "run nothing; with --pr, publish what was last measured"),
            YES,
            JSON,
            settings("workspace"),
        ],
    ),
    Command(
        "sync [REMOTE]",
        "keep the session on a git remote",
        "review:sync",
        "sync origin",
        [argument("[REMOTE]", "its name or address (default: origin)", default="origin")],
        "Send the session to a git remote, or take it from there. It runs none of the session's commands,\n"
        "overwrites no newer work on either side, and sends no secret and nothing that the holdout printed.",
    ),
)
