"""The command of the security loop."""

from argparse import SUPPRESS

from autoresearch_tui.cli.commands.arguments import JSON, Command, argument, settings
from autoresearch_tui.cli.commands.values import count, positive

COMMAND = Command(
    "security [RUNS]",
    "find and fix vulnerabilities",
    "security:security",
    "security 0 --fail-on high",
    [
        argument(
            "[RUNS]",
            "threats for the agent to test; 0 only scans (default: 5, or 0 without an agent)",
            type=count,
        ),
        argument("--fix", "then let the agent fix the open findings, on a branch"),
        argument("--fix-runs N", "attempts at a fix (default: 3 for each finding)", type=count),
        argument("--diff", "mark findings new, fixed or recurring since the last time"),
        argument(
            "--fail-on LEVEL",
            "exit 1 if a finding is open at or above critical, high, medium or low",
            type=str.lower,
            choices=("critical", "high", "medium", "low"),
        ),
        argument("--scanner CMD...", "a further tool that writes SARIF; repeatable"),
        argument("--exclude GLOB...", "files not to scan; repeatable"),
        argument("--check CMD", "the project's own tests, which every fix must pass"),
        argument("--setup CMD", "prepares each new private worktree"),
        argument("--link PATH...", "an ignored path to share; repeatable"),
        argument("--minutes N", "a time budget for discovery, and again for fixing", type=positive),
        argument("--max-cost USD", "stop once the agent has cost this much in all", type=positive),
        argument("--headless", "print progress, without the dashboard (implied without a terminal)"),
        argument("--take-over FILE", SUPPRESS, metavar=None),
        settings("agents"),
        JSON,
    ],
)
