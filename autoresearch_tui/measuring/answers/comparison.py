"""What one way of comparing answers has shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from autoresearch_tui.redaction import redact
from autoresearch_tui.text import counted, listed, one_line


@dataclass(frozen=True)
class Difference:
    subject: str
    """What answers differently, such as `parse()`. It is worded the same each time, so that repeats can be told."""
    input: str
    old: str
    new: str
    doubt: str = ""
    """Why it may be no difference, as a clause. With one it is a flag, and without one a discard."""

    @property
    def sentence(self) -> str:
        given, old, new = (one_line(text, 100) or "nothing" for text in (self.input, self.old, self.new))
        verb, doubt = ("may answer", f" ({self.doubt})") if self.doubt else ("answers", "")
        return f"{one_line(self.subject, 100)} {verb} differently{doubt}. For {given}: {old} became {new}"

    @property
    def report(self) -> str:
        """For a repair."""
        given, old, new = (redact(text)[:2000] for text in (self.input, self.old, self.new))
        return f"Input:  {given}\nBefore: {old}\nNow:    {new}"


@dataclass(frozen=True)
class Comparison:
    inputs: int = 0
    """How many were compared."""
    subject: str = "answers"
    """What was compared, after "same"."""
    changed_lines: int | None = None
    lines_reached: int | None = None
    """Of the changed lines. None where that was not watched."""
    not_reached: Sequence[str] = ()
    """Such as `parser.py:10-14`."""
    difference: Difference | None = None
    limit: str = ""
    """Why nothing was compared, or less than could be, and the cure, in whole sentences."""

    @property
    def agreement(self) -> str:
        text = f"{self.subject} on {counted(self.inputs, 'input')}"
        if self.changed_lines and self.lines_reached is not None:
            text += f", reaching {100 * self.lines_reached // self.changed_lines}% of the changed lines"
        return f"{text} (not {listed(self.not_reached, 8)})" if self.not_reached else text
