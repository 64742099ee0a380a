"""What is known of one call to an agent, gathered as it goes, and which line of it describes the change."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from autoresearch_tui.agents.base import NO_USAGE, Proposal, Usage
from autoresearch_tui.agents.trouble import Cause, Trouble
from autoresearch_tui.system.process_output import OUTPUT_HEAD, OUTPUT_TAIL, Excerpt
from autoresearch_tui.text import one_line, printable

# A shorter wait is left to the agent's own retries, which keep its work so far.
_LONG_WAIT_SECONDS = 60
_ACTIVITY_CHARS = 160
_SUBJECTS = ("command", "pattern", "query", "path", "file_path", "filePath", "dir_path")
NO_DESCRIPTION = "(no description)"
# Models like to put a label in a list or in bold.
_NOTE = re.compile(r"[ >*_-]*(?:IDEA|LESSON)[*_]*:")
_FENCE = re.compile(r"(?:```|~~~)\w*")


class Transcript:
    def __init__(self, folder: Path, on_activity: Callable[[str], object]) -> None:
        self._prefixes = (f"{folder.resolve()}/", f"{folder.absolute()}/")
        self._on_activity = on_activity
        self.log = Excerpt(OUTPUT_HEAD, OUTPUT_TAIL)
        self.reply = ""
        self.usage = NO_USAGE
        self.finished = False
        """The agent has said that it is done. Its exit code alone proves nothing."""
        self.trouble: Trouble | None = None
        self.hopeless = False
        """The trouble will not pass, so the agent's retries are not waited for."""

    def note(self, text: str) -> None:
        """In full for the log, and as one short line for the screen."""
        text = printable(text)
        for prefix in self._prefixes:
            text = text.replace(prefix, "")
        if line := one_line(text, _ACTIVITY_CHARS):
            self.log.add(f"{text.rstrip()}\n")
            self._on_activity(line)

    def said(self, text: str) -> None:
        if text.strip():
            self.recovered()
            self.reply = text
            self.note(text)

    def used(self, tool: str, arguments: Mapping[str, object]) -> None:
        self.recovered()
        subject = next((arguments[key] for key in _SUBJECTS if arguments.get(key)), "")
        self.note(f"{tool} {subject}")

    def spent(self, cost: object, inputs: list[object], outputs: list[object]) -> None:
        """Adds to the usage whichever of these are amounts."""
        input_tokens, output_tokens = _total(inputs), _total(outputs)
        self.usage += Usage(
            _total([cost]),
            None if input_tokens is None else int(input_tokens),
            None if output_tokens is None else int(output_tokens),
        )

    def troubled(self, trouble: Trouble) -> None:
        if self.hopeless:
            return
        self.trouble, self.finished = trouble, False
        long_wait = trouble.passes and (trouble.seconds or 0) > _LONG_WAIT_SECONDS
        self.hopeless = long_wait or trouble.cause in (Cause.KEY, Cause.CREDIT, Cause.SIZE)
        self.note(f"error: {trouble.message}")

    def give_up(self, trouble: Trouble) -> None:
        self.troubled(trouble)
        self.hopeless = True

    def recovered(self) -> None:
        """The model answers again."""
        if not self.hopeless:
            self.trouble = None

    def start_over(self, why: str) -> None:
        """For another request in the same call. The log and the usage stay."""
        self.reply, self.trouble, self.finished, self.hopeless = "", None, False, False
        self.note(why)

    def finish(self) -> None:
        if not self.hopeless:
            self.trouble, self.finished = None, True

    def proposal(self, reply: str) -> Proposal:
        return Proposal(last_description(reply) or NO_DESCRIPTION, str(self.log), self.usage, reply)


def _total(values: list[object]) -> float | None:
    amounts = [value for value in values if isinstance(value, int | float) and 0 <= value < math.inf]
    return sum(amounts) if amounts else None


def last_description(reply: str) -> str:
    """The last line with words of its own that is no idea or lesson; empty if there is none."""
    lines = (one_line(line) for line in reversed(printable(reply).splitlines()))
    return next((line for line in lines if line and not _NOTE.match(line) and not _FENCE.fullmatch(line)), "")
