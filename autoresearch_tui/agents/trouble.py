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
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line


class Cause(IntEnum):
    """In order of precedence: an empty account also answers 429, and a usage limit may answer 403."""

    CREDIT = auto()
    RATE = auto()
    KEY = auto()
    MODEL = auto()
    OTHER = auto()


_WORDS = {
    Cause.CREDIT: r"insufficient[_ ](quota|credits|balance)|credit balance is too low|quota exceeded\. check your plan",
    Cause.RATE: r"rate[_ -]?limit|usage[_ ]limit|hit your .{0,20}limit|too many requests|resource[_ ]exhausted"
    r"|exhausted your .{0,20}(quota|capacity)|overloaded",
    Cause.KEY: r"(invalid|incorrect|no|missing)[ _](x-)?api[ _-]key|api key (not valid|expired|is missing)"
    r"|not logged in|(log|sign) in again|authentication[_ ](error|failed)|set an auth method|variable: .\w+_key",
    Cause.MODEL: r"model[_ ]?not[_ ]?found|unknown model|model .{0,80}(not found|does not exist)",
}
_STATUSES = {
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.KEY,
    404: Cause.MODEL,
    429: Cause.RATE,
    529: Cause.RATE,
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
        message = one_line(redact(message), 2000)
        if status is None and (found := _STATUS.search(message)):
            status = int(found[1])
        signs = [cause for cause, words in _WORDS.items() if re.search(words, message.lower())]
        cause = min([*signs, _STATUSES.get(status or 0, Cause.OTHER)])
        return cls(cause, one_line(message, 300), wait_in(message) if seconds is None else seconds)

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
            case Cause.RATE:
                return RateLimited(f"{title} has to wait: {said}", output, usage, self.seconds)
        return AgentFailed(f"{title} failed: {said}", output, usage)


OUT_OF_MONEY = Trouble(Cause.OTHER, "it has spent what was left of max_cost")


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
