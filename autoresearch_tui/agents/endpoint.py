"""The `openai` agent: any server that speaks the chat completions API, such as a local model's."""

import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import openai

from autoresearch_tui.agents.base import AgentCall, CutShort, Patience, Proposal, Question, Reply, Task
from autoresearch_tui.agents.excerpts import fenced
from autoresearch_tui.agents.rewrite import ALL_CHARS, BadAnswer, Rewrite
from autoresearch_tui.agents.transcript import Transcript
from autoresearch_tui.agents.trouble import Cause, Trouble, retry_after
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import listed

_TITLE = "The openai agent"
_SIGN_IN = "Set OPENAI_API_KEY to a key for the server at OPENAI_BASE_URL."
_POLL_SECONDS = 0.05
_LONGEST_TEXT = 400_000
_ROOM_TO_GROW = 8_000
_LEAST_ROOM = 2_000
_PAST_CONTEXT = re.compile(
    r"maximum context length|context_length_exceeded|exceeds the (available )?context|prompt is too long",
    re.I,
)
_QUOTED_CHARS = 4_000
_PROGRESS_CHARS = 1000
_WHOLE = ("stop", "eos", "eos_token", "stop_sequence", "end_turn")
# Tokenizers split a text about here, and then split further.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
_CONTEXTS = [1 << power for power in range(10, 21)]


class EndpointAgent:
    name = "openai"

    def __init__(self, settings: Settings) -> None:
        self._url = os.environ.get("OPENAI_BASE_URL", "").strip() or None
        if not (self._url or os.environ.get("OPENAI_API_KEY")):
            raise UserError(
                "The openai agent has no server to talk to.",
                "Set OPENAI_BASE_URL, such as http://127.0.0.1:8080/v1, or OPENAI_API_KEY for OpenAI itself.",
            )
        if self._url and not _is_web_address(self._url):
            raise UserError(
                "OPENAI_BASE_URL is not a web address.", "Write it like http://127.0.0.1:8080/v1."
            )
        if not (self._url or settings.model):
            raise UserError("The openai agent needs the name of a model.", "Pass `--model NAME`.")
        self._silence, self._model = settings.agent_silence, settings.model
        self._repairs = 1 if settings.repairs is None else settings.repairs
        self._refused_options: set[str] = set()
        self._room = ALL_CHARS
        self.reports_cost = bool(self._url)  # OpenAI does not. Of another server, the first reply tells.

    def propose(self, task: Task) -> Proposal:
        transcript = Transcript(task.folder, task.on_activity)
        rewrite = Rewrite(task, self._room)
        began, context, repairs = time.monotonic(), task.prompt, self._repairs
        while True:
            left = task.timeout and task.timeout - (time.monotonic() - began)
            if trouble := self._ask_for_edits(
                replace(task, prompt=context, timeout=left), transcript, rewrite
            ):
                rewrite = self._shrunk(task, transcript, rewrite, trouble)
                continue
            try:
                return transcript.proposal(rewrite.apply(transcript.reply))
            except BadAnswer as error:
                if not repairs:
                    raise _failure(Trouble(Cause.OTHER, str(error)), transcript) from error
                context, repairs = f"{task.prompt}\n{_correction(transcript.reply, error)}", repairs - 1
                transcript.start_over(f"asking again, because {error}")

    def reply(self, question: Question) -> Reply:
        transcript = Transcript(Path.cwd(), question.on_activity)
        if trouble := self._ask(question, transcript, question.prompt, {}, _LONGEST_TEXT):
            raise _failure(trouble, transcript)
        text = transcript.reply
        # Some chat templates write the opening tag themselves.
        if "</think>" not in question.prompt or text.lstrip().startswith("<think>"):
            text = re.sub(r"(?s)\A.*?</think>\s*", "", text)
        return Reply(text, transcript.usage)

    def _ask_for_edits(self, task: Task, transcript: Transcript, rewrite: Rewrite) -> Trouble | None:
        transcript.note(f"asking for edits to {listed(rewrite.files)}")
        schema = {"name": "rewrite", "strict": True, "schema": rewrite.schema()}
        options = {"response_format": {"type": "json_schema", "json_schema": schema}}
        longest = 3 * rewrite.shown_chars + _ROOM_TO_GROW
        return self._ask(task, transcript, rewrite.prompt(task.prompt), options, longest)

    def _shrunk(self, task: Task, transcript: Transcript, rewrite: Rewrite, trouble: Trouble) -> Rewrite:
        """Half as much of the files. Raises the trouble where that cannot help."""
        if trouble.cause is not Cause.SIZE and not _PAST_CONTEXT.search(trouble.message):
            raise _failure(trouble, transcript)
        if (room := min(self._room, rewrite.shown_chars) // 2) >= _LEAST_ROOM:
            with suppress(UserError):  # No line fits any more.
                rewrite, self._room = Rewrite(task, room), room
                transcript.start_over(f"too large: showing {room:,} characters of the files from now on")
                return rewrite
        raise _failure(Trouble(Cause.SIZE, trouble.message), transcript)

    def _ask(
        self, call: AgentCall, transcript: Transcript, prompt: str, options: dict[str, Any], longest: int
    ) -> Trouble | None:
        patience = Patience(_TITLE, call, self._silence)
        # A local server needs no key, but the client insists on one. The loop does the retrying.
        key = os.environ.get("OPENAI_API_KEY", "").strip() or "none"
        with openai.OpenAI(
            base_url=self._url, api_key=key, max_retries=0, timeout=2 * self._silence
        ) as client:
            talk = _in_background(
                lambda: _receive(self._open(client, prompt, options), prompt, transcript, patience, longest)
            )
            while not wait([talk], _POLL_SECONDS).done and not patience.is_over():
                pass
        if patience.ended:
            raise CutShort(patience.ended, str(transcript.log), transcript.usage)
        try:
            talk.result()
        except UserError:
            raise
        except openai.APIConnectionError as error:
            return Trouble(Cause.OTHER, f"cannot reach {client.base_url.host} ({error.__cause__ or error})")
        except openai.APIError as error:
            return _trouble_of(error)
        except Exception as error:  # A stream that breaks off raises the transport's errors, or the parser's.
            return Trouble.of(str(error) or repr(error))
        if transcript.finished:
            return None
        return transcript.trouble or Trouble(Cause.OTHER, "the server ended without an answer")

    def _open(self, client: openai.OpenAI, prompt: str, options: dict[str, Any]) -> Any:
        """Asks with all the options, then without each that the server will not take."""
        self._model = self._model or _only_model(client)
        options = {**options, "stream_options": {"include_usage": True}}
        while True:
            options = {key: value for key, value in options.items() if key not in self._refused_options}
            try:
                return client.chat.completions.create(
                    model=self._model, messages=[{"role": "user", "content": prompt}], stream=True, **options
                )
            except (
                openai.BadRequestError,
                openai.UnprocessableEntityError,
                openai.InternalServerError,
            ) as error:
                said = (
                    error.message.lower()
                    .replace("schema", "response_format")
                    .replace("grammar", "response_format")
                )
                refused = [key for key in options if key in said]
                if not refused:
                    raise
                self._refused_options.update(refused)


def _correction(answer: str, error: BadAnswer) -> str:
    return (
        f"# Your last answer changed nothing\n\nIt was refused: {error}. "
        f"Keep the idea, and send all of its edits again, corrected. It began:\n\n{fenced(answer[:_QUOTED_CHARS])}"
    )


def _trouble_of(error: openai.APIError) -> Trouble:
    code = str(error.code)
    # Only the code tells an empty account from a rate limit.
    message = f"{error.message} ({code})" if "_" in code else error.message
    if isinstance(error, openai.APIStatusError):
        return Trouble.of(message, error.status_code, retry_after(error.response.headers))
    # Once a stream has begun, the status comes as the code.
    return Trouble.of(message, int(code) if code.isdecimal() else None)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and url.isprintable()
        )
    except ValueError:
        return False


def _only_model(client: openai.OpenAI) -> str:
    names = [model.id for model in client.models.list()]
    if len(names) != 1:
        raise UserError(f"The server offers {listed(names, 10) or 'no models'}.", "Name one with `--model`.")
    return names[0]


def _failure(trouble: Trouble, transcript: Transcript) -> Exception:
    return trouble.error(_TITLE, _SIGN_IN, str(transcript.log), transcript.usage)


def _in_background(work: Callable[[], None]) -> Future[None]:
    """A blocked read cannot be interrupted, so it is left behind in a thread that holds up no exit."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _receive(stream: Any, prompt: str, transcript: Transcript, patience: Patience, longest: int) -> None:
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
