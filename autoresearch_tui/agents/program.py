"""Runs a coding agent's program once, headless, and turns how it ended into a result or an error."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from autoresearch_tui.agents.adapters.base import Adapter
from autoresearch_tui.agents.base import AgentCall, CutShort, Patience, Proposal, Question, Reply, Task
from autoresearch_tui.agents.transcript import Transcript
from autoresearch_tui.agents.trouble import OUT_OF_MONEY, Trouble
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.process_output import Excerpt
from autoresearch_tui.text import one_line, tail

_PLAIN_TAIL = 20_000  # Far more than is shown, so that a key that is cut in two is not.


class ProgramAgent:
    def __init__(self, kind: type[Adapter], settings: Settings) -> None:
        program = shutil.which(kind.name)
        if program is None:
            raise UserError(
                f"{kind.title} is not installed: there is no `{kind.name}` on the PATH.",
                f"Install it with `npm install -g {kind.package}`, or choose another agent.",
            )
        self.name, self.reports_cost = kind.name, kind.reports_cost
        self._kind, self._settings, self._program = kind, settings, str(Path(program).absolute())

    def check_can_edit(self) -> None:
        if self._settings.agent_shell and self._kind.why_no_shell:
            raise UserError(
                f"{self._kind.title} cannot be given a shell: {self._kind.why_no_shell}.",
                "Turn `agent_shell` off, or choose another agent.",
            )
        for name in self._settings.mcp_servers:
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
                raise UserError(
                    f"{self._kind.title} cannot take an MCP server named `{one_line(name, 60)}`.",
                    "Rename it in `mcp_servers`, with at most 40 letters, digits, - and _.",
                )

    def propose(self, task: Task) -> Proposal:
        with _scratch() as scratch:
            adapter = self._kind(self._settings, scratch, Transcript(task.folder, task.on_activity))
            # Outside a session's own folder the guard acts only if it has somewhere to report.
            env = {"AUTORESEARCH_REFUSALS": str(scratch / "refusals"), **task.env}
            self._run(adapter, adapter.edit_arguments(task), task, task.folder, env)
        return adapter.transcript.proposal(adapter.transcript.reply)

    def reply(self, question: Question) -> Reply:
        with _scratch() as scratch, _scratch() as empty:
            adapter = self._kind(self._settings, scratch, Transcript(empty, question.on_activity))
            self._run(adapter, adapter.text_arguments(), question, empty, {})
        return Reply(adapter.transcript.reply, adapter.transcript.usage)

    def _run(
        self, adapter: Adapter, arguments: list[str], call: AgentCall, folder: Path, env: Mapping[str, str]
    ) -> None:
        transcript = adapter.transcript
        patience = Patience(adapter.title, call, self._settings.agent_silence)
        cost_left = call.cost_left_usd
        plain = Excerpt(0, _PLAIN_TAIL)

        def on_text(text: str, from_stderr: bool) -> None:
            patience.heard()
            signs = [sign for sign in ("" if from_stderr else "{", adapter.sign_of_trouble) if sign]
            for part, has_sign in _parts(text, signs):
                if has_sign:
                    on_line(part, from_stderr)
                else:
                    transcript.log.add(part)
                    plain.add(part)

        def on_line(line: str, from_stderr: bool) -> None:
            if not take_line(adapter, line, from_stderr):
                plain.add(f"{line}\n")
            if (
                cost_left is not None
                and not transcript.finished
                and (transcript.usage.cost_usd or 0) > cost_left
            ):
                transcript.give_up(OUT_OF_MONEY)

        ended = call.launch(
            [self._program, *arguments],
            cwd=folder,
            env={**env, **adapter.env},
            stdin=call.prompt,
            cancelled=lambda: transcript.hopeless or patience.is_over(),
            on_text=on_text,
            owner=call.owner,
        )
        if ended.exit_code in (126, 127) and not transcript.trouble:
            raise UserError(
                f"{adapter.title} cannot be started: {one_line(tail(ended.output), 300)}",
                f"Install it again with `npm install -g {adapter.package}`.",
            )
        # An agent that sits out a rate limit is silent too.
        waiting = transcript.trouble is not None and transcript.trouble.passes
        if patience.ended and (call.cancelled() or not waiting):
            transcript.note(patience.ended)
            raise CutShort(patience.ended, str(transcript.log), transcript.usage)
        conclude(adapter, ended.exit_code, str(plain))


def _parts(text: str, signs: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line that holds one of the signs, and the text between those lines in one piece."""
    text += "\n"
    starts = set()
    for sign in signs:
        end = 0
        while (found := text.find(sign, end)) >= 0:
            starts.add(text.rfind("\n", 0, found) + 1)
            end = text.index("\n", found)
    done = 0
    for start in sorted(starts):
        if start > done:
            yield text[done:start], False
        done = text.index("\n", start) + 1
        yield text[start : done - 1], True
    yield text[done:], False


def take_line(adapter: Adapter, line: str, from_stderr: bool = False) -> bool:
    """Whether the line was an event."""
    try:
        event = None if from_stderr or "{" not in line else json.loads(line)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        adapter.read_plain(line)
        return False
    try:
        adapter.read(event)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        adapter.transcript.log.add(f"An event was not understood: {one_line(line)}\n")
    return True


def conclude(adapter: Adapter, exit_code: int, plain_output: str = "") -> None:
    """Raises unless the agent both said that it was done and exited with 0."""
    transcript = adapter.transcript
    if transcript.finished and exit_code == 0:
        return
    trouble = transcript.trouble
    if trouble is None:
        ending = f"it exited with code {exit_code}" if exit_code else "it ended without an answer"
        said = tail(plain_output, lines=8, limit=1000)
        errors = [line for line in said.splitlines() if line.lower().startswith("error")]
        trouble = Trouble.of(f"{ending}: {errors[-1] if errors else said}" if said else ending)
    if status := adapter.status_of(exit_code):
        trouble = Trouble.of(trouble.message, status, trouble.seconds)
    raise trouble.error(adapter.title, adapter.sign_in, str(transcript.log), transcript.usage)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="autoresearch-agent-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
