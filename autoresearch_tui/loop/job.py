"""A job that runs the loop. The dashboard can start one, end it, or send it to the background."""

from abc import abstractmethod
from typing import Any

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.jobs.budget import cost_unknown
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.loop.spec import SessionSpec


class LoopJob(SessionJob[Stop]):
    def __init__(self, spec: SessionSpec, agent: str) -> None:
        super().__init__(spec.files, spec.limits, spec.mode, agent)
        self.spec = spec
        # What the user is shown before it starts.
        self.commands = spec.commands()
        self.plan = spec.limits.describe()
        self.prompt = ""
        self.came_from = ""
        """The remote whose commands these are, until the user has seen them."""

    @abstractmethod
    def succession(self) -> tuple[str, dict[str, Any]]:
        """The command that goes on in the background, and what it needs to know."""

    def reword(self, stop: Stop) -> Stop:
        """A stop's cure names `start`, which is not how every job is started."""
        return stop

    def count_cost_of(self, agent: Agent, *, takes_turns: bool = True) -> None:
        """Refuses a limit in dollars that cannot hold, now or when one is asked for later."""
        self.can_count_cost = agent.reports_cost
        if takes_turns and self.budget.limits.max_cost is not None and not agent.reports_cost:
            raise cost_unknown(f"The {agent.name} agent")
