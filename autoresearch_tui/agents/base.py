"""What the loop asks of an agent, how long it waits, and what it gets back."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, astuple, dataclass, field
from pathlib import Path
from typing import Protocol

from autoresearch_tui.callbacks import ignore, never
from autoresearch_tui.journal.events import Run
from autoresearch_tui.metric import format_duration
from autoresearch_tui.readings.hot_spots import HotSpot
from autoresearch_tui.redaction import redact
from autoresearch_tui.system import process


@dataclass(frozen=True, slots=True)
class Usage:
    """None where the agent does not say. Input tokens include cached ones."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Usage(*(b if a is None else a + (b or 0) for a, b in pairs))


NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class AgentCall:
    """What every call to an agent has."""

    prompt: str
    _: KW_ONLY
    timeout: float | None = None
    cost_left_usd: float | None = None
    cancelled: Callable[[], bool] = never
    on_activity: Callable[[str], object] = ignore
    owner: str = ""
    """Marks the agent's processes, so that those of a killed loop can be found and ended."""
    launch: Callable[..., process.Finished] = process.run
    """Starts the agent's program, in the sandbox if there is one."""

    @property
    def is_confined(self) -> bool:
        return self.launch is not process.run


@dataclass(frozen=True, slots=True)
class Task(AgentCall):
    folder: Path
    """The project, holding the present best. The agent edits files here."""
    run: int
    history: Sequence[Run] = ()
    """The runs of this segment, oldest first."""
    files_in_scope: Callable[[], list[str]] = list
    """Tracked paths, relative to `folder`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """To add to the environment of any process that the agent starts."""
    mcp_servers: Mapping[str, str] = field(default_factory=dict)
    """The loop's own, beside those in the settings: a shell command for each name."""
    hot_spots: Sequence[HotSpot] = ()
    """Those of the best, dearest first."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "prompt", redact(self.prompt))


@dataclass(frozen=True, slots=True)
class Proposal:
    description: str
    output: str = ""
    """Everything that the agent printed, for the run's folder."""
    usage: Usage = NO_USAGE
    reply: str = ""
    """The agent's own words, from which ideas and lessons are taken."""


class AgentFailed(Exception):
    """This turn failed. The loop logs a crash and goes on."""

    def __init__(self, reason: str, output: str = "", usage: Usage = NO_USAGE) -> None:
        super().__init__(reason)
        self.output = output
        self.usage = usage


class CutShort(AgentFailed):
    """We ended the turn, so the agent may not have said what it spent."""


class RateLimited(AgentFailed):
    """The provider wants us to wait. The turn is taken again afterwards, and is no failed experiment."""

    def __init__(
        self, reason: str, output: str = "", usage: Usage = NO_USAGE, seconds: float | None = None
    ) -> None:
        super().__init__(reason, output, usage)
        self.seconds = seconds
        """How long, if it says."""

    def wait_seconds(self, earlier_waits: int) -> float:
        """Where it does not say, half a minute, doubled each time up to a quarter of an hour."""
        return min(30 << min(earlier_waits, 5), 900) if self.seconds is None else max(self.seconds, 1)


class NothingLeftToTry(Exception):
    """The agent has no more ideas. The loop stops with this message."""


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reports_cost(self) -> bool:
        """False if it is known to spend without saying how much."""

    def propose(self, task: Task) -> Proposal:
        """Makes one change to the files in `task.folder` and says what it was.

        Raises UserError where trying again cannot help, as with a refused key.
        """


@dataclass(frozen=True, slots=True)
class Question(AgentCall):
    """One fresh call with no history, no tools and no files."""

    role: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    usage: Usage = NO_USAGE


class TextAgent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reports_cost(self) -> bool: ...

    def reply(self, question: Question) -> Reply:
        """Safe to call from several threads at once. Fails as `Agent.propose` does."""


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
