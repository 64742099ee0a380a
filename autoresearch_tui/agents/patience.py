"""How long one call to an agent is waited for."""

import time

from autoresearch_tui.agents.base import AgentCall
from autoresearch_tui.metric import format_duration


class Patience:
    def __init__(self, title: str, call: AgentCall, silence: float) -> None:
        self._title, self._call, self._silence = title, call, silence
        self._started = self._heard = time.monotonic()
        self.ended = ""
        """Why the wait is over, once it is."""

    def heard(self) -> None:
        self._heard = time.monotonic()

    def is_over(self) -> bool:
        self.ended = self.ended or self._reason()
        return bool(self.ended)

    def _reason(self) -> str:
        now, timeout = time.monotonic(), self._call.timeout
        if self._call.cancelled():
            return f"{self._title} was interrupted."
        self._heard += time.monotonic() - now  # The loop may have served a try, for which the agent waited.
        if timeout is not None and now - self._started > timeout:
            return f"{self._title} did not finish within {format_duration(timeout)} (agent_timeout)."
        if now - self._heard > self._silence:
            return f"{self._title} gave no sign of life for {format_duration(self._silence)} (agent_silence)."
        return ""
