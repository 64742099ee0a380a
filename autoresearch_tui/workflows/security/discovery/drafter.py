"""Gives the loop's agent an assignment in place of an experiment."""

from dataclasses import replace

from autoresearch_tui.agents.base import Agent, Proposal, Task
from autoresearch_tui.files import SessionFiles, decode_typed
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.discovery.prompts import Assignment
from autoresearch_tui.workflows.security.sources import is_regular

_LARGEST_DRAFT = 200_000


class Drafter:
    assignment: Assignment

    def __init__(self, agent: Agent, files: SessionFiles) -> None:
        self._agent, self._files = agent, files
        self.name, self.reports_cost = agent.name, agent.reports_cost
        self.prompt = self.draft = ""

    def propose(self, task: Task) -> Proposal:
        assignment, self.draft = self.assignment, ""
        notes = [f"- {one_line(note.text, 1000)}\n" for note in notes_for_turn(self._files)]
        self.prompt = assignment.prompt + "".join(["\n# Notes from the user\n\n", *notes] if notes else [])
        path = task.folder / assignment.file
        path.write_text(assignment.draft, encoding="utf-8")
        try:
            proposal = self._agent.propose(
                replace(
                    task,
                    prompt=self.prompt,
                    files_in_scope=lambda: [assignment.file, *task.files_in_scope()],
                    env={
                        **task.env,
                        "AUTORESEARCH_ROLE": assignment.role,
                        "AUTORESEARCH_DRAFT": assignment.file,
                    },
                )
            )
            if is_regular(path) and path.stat().st_size <= _LARGEST_DRAFT:
                self.draft = redact(decode_typed(path.read_bytes()))
            return proposal
        finally:
            if not path.is_dir():
                path.unlink(missing_ok=True)
