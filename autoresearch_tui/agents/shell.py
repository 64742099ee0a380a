"""Any shell command as the agent: the prompt goes to its stdin, and its output is the reply."""

from collections.abc import Mapping
from pathlib import Path

from autoresearch_tui.agents.base import AgentCall, AgentFailed, Proposal, Question, Reply, Task
from autoresearch_tui.agents.transcript import NO_DESCRIPTION, last_description
from autoresearch_tui.agents.trouble import Cause, SeemsLimited, SeemsTooLarge, Trouble, too_large
from autoresearch_tui.metric import format_duration
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail


class ShellAgent:
    name = "shell"
    reports_cost = False

    def __init__(self, command: str) -> None:
        self.command = command

    def propose(self, task: Task) -> Proposal:
        finished = self._run(task, task.folder, {"AUTORESEARCH_RUN": str(task.run), **task.env})
        description = last_description(finished.stdout) or last_description(finished.output)
        return Proposal(description or NO_DESCRIPTION, finished.output, reply=finished.stdout)

    def reply(self, question: Question) -> Reply:
        # In the caller's folder, where a relative path in the command means what the user meant.
        return Reply(self._run(question, Path.cwd(), {"AUTORESEARCH_ROLE": question.role}).stdout)

    def _run(self, call: AgentCall, folder: Path, env: Mapping[str, str]) -> process.Finished:
        last_lines: dict[bool, str] = {}

        def on_line(line: str, from_stderr: bool) -> None:
            if text := one_line(line):
                last_lines[from_stderr] = text
                call.on_activity(text)

        finished = call.launch(
            self.command,
            cwd=folder,
            env=env,
            stdin=call.prompt,
            timeout=call.timeout,
            cancelled=call.cancelled,
            on_line=on_line,
            owner=call.owner,
        )
        if finished.cancelled:
            raise AgentFailed("The agent was interrupted.", finished.output)
        if finished.timed_out:
            limit = format_duration(call.timeout or finished.seconds)
            raise AgentFailed(f"The agent did not finish within {limit} (agent_timeout).", finished.output)
        if not finished.ok:
            said = last_lines.get(True) or last_lines.get(False)
            ending = f": {one_line(said, 200)}" if said else "."
            reason = f"The agent exited with code {finished.exit_code}{ending}"
            last_words = f"{tail(finished.output, lines=8, limit=1000)}\n{said or ''}"
            for line in last_words.splitlines():
                # By its words alone: a line that begins with 413 is too little to halt on.
                if (told := Trouble.of(line, status=0)).cause is Cause.SIZE:
                    raise SeemsTooLarge(reason, finished.output, too_large("The agent", told.message))
            trouble = Trouble.of(last_words)
            if trouble.passes:
                raise SeemsLimited(reason, finished.output, seconds=trouble.seconds)
            raise AgentFailed(reason, finished.output)
        return finished
