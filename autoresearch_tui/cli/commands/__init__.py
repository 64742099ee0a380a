"""Every command with its arguments. Help, completion and the dashboard's reference derive from this.

The work is elsewhere in `cli`, and is imported only when it runs, so that help and usage errors are instant.
"""

from autoresearch_tui.cli.commands import control, review, starting, tools, workflows

COMMANDS = (*starting.COMMANDS, *control.COMMANDS, *review.COMMANDS, *workflows.COMMANDS, *tools.COMMANDS)
