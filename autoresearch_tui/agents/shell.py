"""Any shell command as the agent: the prompt goes to its stdin, and its last line describes the change."""

from autoresearch_tui.agents.base import AgentFailed, Proposal, Task
from autoresearch_tui.metric import format_duration
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, strip_escapes

NO_DESCRIPTION = "(no description)"


class ShellAgent:
    name = "shell"
    reports_cost = False

    def __init__(self, command: str) -> None:
        self.command = command

    def propose(self, task: Task) -> Proposal:
        last_lines: dict[bool, str] = {}

        def on_line(line: str, from_stderr: bool) -> None:
            # A progress bar redraws its line with returns; only the last drawing is left on a screen.
            if text := one_line(strip_escapes(line).rstrip().rpartition("\r")[2]):
                last_lines[from_stderr] = text
                task.on_activity(text)

        finished = process.run(
            self.command,
            cwd=task.folder,
            env={"AUTORESEARCH_RUN": str(task.run), **task.env},
            stdin=task.prompt,
            timeout=task.timeout,
            cancelled=task.cancelled,
            on_line=on_line,
            owner=task.owner,
        )
        if finished.cancelled:
            raise AgentFailed("The agent was interrupted.", finished.output)
        if finished.timed_out:
            limit = format_duration(task.timeout or finished.seconds)
            raise AgentFailed(f"The agent did not finish within {limit} (agent_timeout).", finished.output)
        if not finished.ok:
            said = last_lines.get(True) or last_lines.get(False)
            ending = f": {one_line(said, 200)}" if said else "."
            raise AgentFailed(f"The agent exited with code {finished.exit_code}{ending}", finished.output)
        return Proposal(last_lines.get(False) or last_lines.get(True) or NO_DESCRIPTION, finished.output)
