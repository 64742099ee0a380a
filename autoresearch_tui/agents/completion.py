"""Reads a streamed chat completion, in the forms that compatible servers give it."""

import re
from typing import Any

from autoresearch_tui.agents.patience import Patience
from autoresearch_tui.agents.transcript import Transcript
from autoresearch_tui.agents.trouble import Cause, Trouble

_PROGRESS_CHARS = 1000
_WHOLE = ("stop", "eos", "eos_token", "stop_sequence", "end_turn")
# Tokenizers split a text about here, and then split further.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
_CONTEXTS = [1 << power for power in range(10, 21)]


def receive(stream: Any, prompt: str, transcript: Transcript, patience: Patience, longest: int) -> None:
    text, ending, usage = "", None, None
    with stream:
        for chunk in stream:
            patience.heard()
            if patience.ended:
                return
            usage = chunk.usage or usage
            for choice in chunk.choices or ():
                before, ending = len(text), choice.finish_reason or ending
                text += _text(choice.delta and choice.delta.content)
                if len(text) // _PROGRESS_CHARS > before // _PROGRESS_CHARS:
                    transcript.note(f"writing: {len(text):,} characters so far")
            if len(text) > longest:  # A small model may repeat itself without end.
                ending = "length"
                break
    transcript.said(text)
    if usage:
        transcript.spent(_cost(usage), [usage.prompt_tokens], [usage.completion_tokens])
    if usage and _was_cut(prompt, usage.prompt_tokens):
        read = (
            f"the server read only {usage.prompt_tokens:,} tokens of a prompt of {len(prompt):,} characters"
        )
        transcript.troubled(Trouble(Cause.SIZE, f"{read} (in Ollama, raise OLLAMA_CONTEXT_LENGTH)"))
    elif str(ending).lower() in _WHOLE:
        transcript.finish()
    elif ending:
        transcript.troubled(Trouble.of(f"its answer was cut off ({ending})"))


def _text(content: Any) -> str:
    """Mistral sends a list of parts, some of which are reasoning."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""


def _cost(usage: Any) -> object:
    """OpenRouter's. With the user's own key for a provider, `cost` is only OpenRouter's fee."""
    cost, details = getattr(usage, "cost", None), getattr(usage, "cost_details", None)
    if getattr(usage, "is_byok", False) and isinstance(details, dict):
        return (cost or 0) + (details.get("upstream_inference_cost") or 0)
    return cost


def _was_cut(prompt: str, tokens: object) -> bool:
    """Ollama cuts a prompt to its context, or to half of it, and only the count shows that."""
    if not isinstance(tokens, int):
        return False
    pieces = len(_PIECE.findall(prompt))
    if any(abs(tokens - context) <= 8 for context in _CONTEXTS):
        return tokens < pieces
    # No context is smaller. Such a count is of a server that leaves out what it had cached.
    return 2000 <= tokens < 0.6 * pieces
