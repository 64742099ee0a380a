"""Every call to a model. Each is written down as it returns, so none is paid for twice."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from autoresearch_tui.agents.base import NO_USAGE, AgentFailed, Question, RateLimited, Usage
from autoresearch_tui.jobs.budget import cost_unknown
from autoresearch_tui.metric import format_duration, format_money
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import strip_escapes
from autoresearch_tui.workflows.autoreason.entry import Entry, check_fits
from autoresearch_tui.workflows.autoreason.live_record import RESUME, Interrupted, LiveRecord
from autoresearch_tui.workflows.autoreason.prompts import Prompt
from autoresearch_tui.workflows.autoreason.records import CALLS, Call, Ending
from autoresearch_tui.workflows.autoreason.scoring import Unusable

T = TypeVar("T")

_TRIES = 2
_MOST_WAITS = 8
"""For a rate limit. After as many, the call has failed."""


class NoAnswer(Exception):
    def __init__(self, call: Call) -> None:
        super().__init__(call.problem)
        self.call = call


class Caller:
    def __init__(self, entry: Entry, live: LiveRecord, say: Callable[[str], object]) -> None:
        self._entry, self._live_record, self._say = entry, live, say
        self._calls: list[Call] = []
        for path in sorted((live.folder / CALLS).glob("*.json")):
            with suppress(ValidationError):  # A damaged one is asked again.
                self._calls.append(Call.model_validate_json(path.read_bytes()))
        self._count()
        self._spent_before, self._made_before = live.record.cost_usd or 0, len(self._calls)

    def ask(self, step: str, prompt: Prompt, read: Callable[[str], T]) -> tuple[T, str]:
        """What `read` makes of the reply, and the reply. One that is of no use is asked for once more."""
        while True:
            made = [call for call in self._calls if call.step == step and call.prompt.startswith(prompt.text)]
            for call in made:
                with suppress(Unusable):
                    return read(call.reply), call.reply
            # Whoever resumes after a halt has seen to its cause, so the failures before it do not count.
            failed = [call for call in made if call.problem and call.halts == self._live_record.record.halts]
            if len(failed) >= _TRIES:
                raise NoAnswer(failed[-1])
            again = ""
            if failed and failed[-1].reply:
                again = (
                    f"\nAn earlier answer was of no use. {failed[-1].problem} Keep to the form asked for.\n"
                )
            self._call(step, prompt.role, prompt.text + again, read)

    def cost_of(self, prefix: str) -> float | None:
        return _total([call for call in self._calls if call.step.startswith(prefix)]).cost_usd

    def _call(self, step: str, role: str, prompt: str, read: Callable[[str], object]) -> None:
        entry, live = self._entry, self._live_record
        spent = (live.record.cost_usd or 0) - self._spent_before
        if entry.max_cost is not None and spent >= entry.max_cost:
            message = f"Cost budget: {format_money(spent)} spent of {format_money(entry.max_cost)}."
            raise Interrupted(Ending(reason="cost_budget", message=message, cure=RESUME))
        if entry.max_cost and any(
            call.reply and not call.cost_usd for call in self._calls[self._made_before :]
        ):
            raise cost_unknown()
        check_fits(len(prompt.encode()), entry.context_tokens, f"The {role}'s prompt")
        agent = entry.judge if role == "judge" else entry.writer
        question = Question(
            prompt, role, timeout=entry.timeout, cancelled=live.is_cancelled, owner=str(live.folder)
        )
        text, problem, usage, not_before = "", "", NO_USAGE, 0.0
        try:
            for waits in range(_MOST_WAITS + 1):
                try:
                    with live.calling(not_before):
                        reply = agent.reply(question)
                    text, usage = _cleaned(reply.text, prompt), usage + reply.usage
                    read(text)
                except Unusable as fault:
                    problem = f"The reply {fault}."
                except AgentFailed as failure:
                    usage += failure.usage
                    live.raise_if_cancelled()
                    if isinstance(failure, RateLimited) and waits < _MOST_WAITS:
                        seconds = failure.wait_seconds(waits)
                        self._say(f"{failure} Waiting {format_duration(seconds)}.")
                        not_before = time.time() + seconds
                        continue
                    problem = str(failure)
                break
        finally:
            if text or problem or usage != NO_USAGE:
                call = Call(step=step, role=role, prompt=prompt, reply=text, problem=problem)
                self._keep(call, usage)

    def _keep(self, call: Call, usage: Usage) -> None:
        call.cost_usd, call.input_tokens, call.output_tokens = (
            usage.cost_usd,
            usage.input_tokens,
            usage.output_tokens,
        )
        with self._live_record.changing() as record:
            call.halts = record.halts
            number = 1 + sum(made.step == call.step for made in self._calls)
            call.save(self._live_record.folder / CALLS / f"{call.step}-try-{number}.json")
            self._calls.append(call)
            self._count()

    def _count(self) -> None:
        record, total = self._live_record.record, _total(self._calls)
        record.calls, record.cost_usd = len(self._calls), total.cost_usd
        record.input_tokens, record.output_tokens = total.input_tokens, total.output_tokens


def _total(calls: list[Call]) -> Usage:
    return sum((Usage(call.cost_usd, call.input_tokens, call.output_tokens) for call in calls), NO_USAGE)


def _cleaned(reply: str, prompt: str) -> str:
    text = (
        reply if strip_escapes(prompt) != prompt else strip_escapes(reply)
    )  # They may be the document's own.
    text = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
    # What looks like a key in the user's own text is part of that text.
    return redact(text) if redact(prompt) == prompt else text
