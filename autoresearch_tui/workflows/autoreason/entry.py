"""A document entered for a tournament: everything is read and checked here, before anything is paid for."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.agents.base import TextAgent
from autoresearch_tui.errors import UserError
from autoresearch_tui.workflows.autoreason.documents import SourceText, read_document
from autoresearch_tui.workflows.autoreason.records import Terms
from autoresearch_tui.workflows.autoreason.scoring import VERSIONS

_BYTES_A_TOKEN = 3  # English prose has about 4. Numbers, JSON and other scripts have fewer.
_INSTRUCTION_BYTES = 2000


@dataclass(frozen=True, slots=True)
class Entry:
    path: Path
    text: str
    """Empty where an author is to write the first version."""
    sources: list[SourceText]
    terms: Terms
    """As typed. Answers to questions are added later."""
    writer: TextAgent
    judge: TextAgent
    writer_name: str
    judge_name: str
    judges: int
    max_passes: int
    final_judges: int
    context_tokens: int
    timeout: float

    @property
    def key(self) -> str:
        """Leaves out what may change before resuming: the agents, the limit on passes, the project's place."""
        texts = [self.path.name, self.text, *(source.text for source in self.sources)]
        return hashlib.sha256(json.dumps([texts, self.terms.model_dump(), self.judges]).encode()).hexdigest()

    def check_size(self) -> None:
        """A judge reads the most: every source, and three versions."""
        size = _INSTRUCTION_BYTES + len(VERSIONS) * len(self.text.encode())
        size += sum(len(source.text.encode()) for source in self.sources)
        what = f"{'The source with three' if self.sources else 'Three'} versions of {self.path}"
        check_fits(size, self.context_tokens, what)

    def most_calls(self, passes: int) -> int:
        """For so many passes, if no call has to be repeated."""
        return (not self.text) + passes * (3 + self.judges) + self.final_judges


def read_entered(path: Path, draft: bool) -> str:
    text = "" if draft and not path.exists() else read_document(path)
    if draft and text.strip():
        raise UserError(f"{path} has text already.", "Leave out --draft to refine it.")
    if not draft and not text.strip():
        raise UserError(
            f"{path} is empty.", "Write a first version, or have one written with --draft --task."
        )
    return "" if draft else text


def check_fits(size: int, context_tokens: int, what: str) -> None:
    tokens = size // _BYTES_A_TOKEN
    if tokens > context_tokens:
        raise UserError(
            f"{what} would be too large for the model: about {tokens:,} tokens, where it holds "
            f"{context_tokens:,}. Nothing is cut to make it fit.",
            "Split the text, or give a larger model's size with --context-tokens.",
        )
