"""Every command with its arguments. Help, completion and the dashboard's reference derive from this.

Each file has its handlers in the file of the same name in `cli`. That is imported only when one of them runs,
so that help and usage errors are instant.
"""

from autoresearch_tui.cli.commands import autoreason, control, review, security, starting, tools

COMMANDS = (
    review.DASHBOARD,
    *starting.COMMANDS,
    *control.COMMANDS,
    *review.COMMANDS,
    security.COMMAND,
    autoreason.COMMAND,
    *tools.COMMANDS,
)
