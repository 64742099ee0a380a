"""A job that runs the loop. The dashboard can start one, end it, or send it to the background."""

from abc import abstractmethod
from typing import Any

from autoresearch_tui.agents.base import Agent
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

    def warn_if_cost_is_unknown(self, agent: Agent) -> None:
        if self.budget.limits.max_cost is not None and not agent.reports_cost:
            self.warn(f"`--max-cost` cannot stop the {agent.name} agent as long as it reports no cost.")
