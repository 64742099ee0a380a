"""What a provider's error means for the loop: halt, wait, or count one failed turn."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from enum import IntEnum, auto

from autoresearch_tui.agents.base import AgentFailed, RateLimited, Usage
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line


class Cause(IntEnum):
    """In order of precedence: an empty account and too large a request also answer 429, a limit may answer 403."""

    MODERATION = auto()
    SIZE = auto()
    CREDIT = auto()
    RATE = auto()
    KEY = auto()
    MODEL = auto()
    OUTAGE = auto()
    OTHER = auto()


class MayPass(RateLimited):
    """Trouble that usually passes, but may be a lasting fault."""

    def is_worth_waiting(self, earlier_waits: int, has_edited: bool) -> bool:
        return self.seconds is not None or earlier_waits < _MOST_WAITS


class SeemsLimited(MayPass):
    """Told from a command's last words, which after an edit may as well be about the project."""

    def is_worth_waiting(self, earlier_waits: int, has_edited: bool) -> bool:
        return not has_edited and super().is_worth_waiting(earlier_waits, has_edited)


class SeemsTooLarge(AgentFailed):
    """Also told from a command's last words, so the loop halts only if it changed nothing."""

    def __init__(self, reason: str, output: str, halt: UserError) -> None:
        super().__init__(reason, output)
        self.halt = halt


_MOST_WAITS = 6  # Half an hour in all.
_WORDS = {
    Cause.MODERATION: r"requires moderation|input was flagged",
    Cause.SIZE: r"request[_ ](entity )?too[_ ]large",
    Cause.CREDIT: r"insufficient[_ ](quota|credits|balance)|credit balance is too low|quota exceeded\. check your plan"
    r"|out of credits|hit your spend cap|(key|budget) limit exceeded",
    Cause.RATE: r"rate[_ -]?limit|usage[_ ]limit|hit your .{0,20}limit|too many requests|resource[_ ]exhausted"
    r"|exhausted your .{0,20}(quota|capacity)|overloaded|at capacity|capacity is unavailable"
    r"|(error|code|http):? 429\b",
    Cause.KEY: r"(invalid|incorrect|no|missing)[ _](x-)?api[ _-]key|api key (not valid|expired|is missing)"
    r"|not logged in|(log|sign) in again|authentication[_ ](error|failed)|set an auth method|variable: .\w+_key",
    Cause.MODEL: r"model[_ ]?not[_ ]?found|unknown model|model .{0,80}(not found|does not exist)",
    Cause.OUTAGE: r"high demand|internal server error|bad gateway|service unavailable|gateway time-?out"
    r"|insufficient_system_resource|(api error|error code): 50[0234]\b",
}
_STATUSES = {
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.KEY,
    404: Cause.MODEL,
    413: Cause.SIZE,
    429: Cause.RATE,
    529: Cause.RATE,
    **dict.fromkeys((408, 500, 502, 503, 504, 520, 521, 522, 523, 524), Cause.OUTAGE),
}
_STATUS = re.compile(r"(?:^|\bstatus:? )([45]\d\d)\b")
_SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhd])(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)?(?![a-z])"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DELAY = re.compile(rf"(?:(?:again|retry|resets?) (?:in|after) ~?|retrydelay\W+)((?:{_SPAN}[, ]*)+)")
_CLOCK = re.compile(r"(?:again|resets?)(?: at)? (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d\d?)(:\d\d)? ?([ap]m)")


@dataclass(frozen=True, slots=True)
class Trouble:
    cause: Cause
    message: str
    seconds: float | None = None
    """Until a rate limit is lifted, if the provider says."""

    @classmethod
    def of(cls, message: str, status: int | None = None, seconds: float | None = None) -> "Trouble":
        """Give it error messages only: a model's own words may mention anything."""
        message = one_line(message, 2000)
        if status is None and (found := _STATUS.search(message)):
            status = int(found[1])
        signs = [cause for cause, words in _WORDS.items() if re.search(words, message.lower())]
        cause = min([*signs, _STATUSES.get(status or 0, Cause.OTHER)])
        # OpenRouter's answer while the requests under way hold all the credit.
        if status == 402 and (seconds is not None or "in_flight_budget_exhausted" in message):
            cause = Cause.RATE
        return cls(cause, one_line(message, 300), wait_in(message) if seconds is None else seconds)

    @property
    def passes(self) -> bool:
        return self.cause in (Cause.RATE, Cause.OUTAGE)

    def error(self, title: str, sign_in: str, output: str, usage: Usage) -> Exception:
        said = self.message if self.message.endswith((".", "!", "…", ".]")) else f"{self.message}."
        match self.cause:
            case Cause.KEY:
                return UserError(f"{title} has no key or login that its provider accepts: {said}", sign_in)
            case Cause.CREDIT:
                return UserError(
                    f"{title}'s account is out of credit: {said}", "Top it up, then start again."
                )
            case Cause.MODEL:
                return UserError(
                    f"{title} cannot find its model: {said}", "Check `--model` and the provider's address."
                )
            case Cause.SIZE:
                return too_large(title, said)
            case Cause.MODERATION:
                return AgentFailed(f"{title} was refused by its provider's moderation: {said}", output, usage)
            case Cause.OUTAGE:
                return MayPass(f"{title}'s provider is failing: {said}", output, usage, self.seconds)
            case Cause.RATE:
                return RateLimited(f"{title} has to wait: {said}", output, usage, self.seconds)
        return AgentFailed(f"{title} failed: {said}", output, usage)


OUT_OF_MONEY = Trouble(Cause.OTHER, "it has spent what was left of max_cost")


def too_large(title: str, said: str) -> UserError:
    return UserError(
        f"{title}'s request is too large for its provider, so waiting cannot help: {said}",
        "Choose a model, context length or plan that takes more tokens.",
    )


def wait_in(message: str, now: datetime | None = None) -> float | None:
    """The seconds to wait, from "try again in 1m30s" or, in local time, "resets 3pm"."""
    message, now = message.lower(), now or datetime.now()
    if delay := _DELAY.search(message):
        return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_SPAN, delay[1]))
    if clock := _CLOCK.search(message):
        day, year, hour, minutes, half = clock.groups()
        with suppress(ValueError):
            date = datetime.strptime(f"{day} {year}", "%b %d %Y") if day else now
            time = datetime.strptime(f"{hour}{minutes or ':00'}{half}", "%I:%M%p").time()
            # The seconds are not shown, so the limit may last to the end of that minute.
            wait = datetime.combine(date, time) + timedelta(minutes=1) - now
            return max(wait.total_seconds(), 0) if day else wait.total_seconds() % _SECONDS["d"]
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The Retry-After header holds seconds or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value)
    try:
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError, OverflowError):
        return None
