"""Another go for the agent, within the same experiment, after its change failed the check or the benchmark."""

from dataclasses import dataclass, replace

from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.choice import has_writer
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.agent.prompt import for_the_agent
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.repository import Revision

_REPAIRABLE = (Outcome.FAILED_CHECK, Outcome.BENCHMARK_FAILED, Outcome.TIMEOUT)


@dataclass(frozen=True, slots=True)
class Fault:
    """What a repair starts from."""

    number: int
    attempt: Revision
    description: str
    failure: Rejected

    def task(self, spec: SessionSpec, usual: Task) -> Task:
        env = {**usual.env, "AUTORESEARCH_REPAIR": str(self.number)}
        return replace(usual, prompt=self._prompt(spec) + usual.prompt, env=env)

    def _prompt(self, spec: SessionSpec) -> str:
        said = for_the_agent(spec, f"{self.failure.reason}\n{self.failure.error}")
        error = "\n".join(f"    {line}" for line in said.splitlines())
        return (
            f"# Repair your change\n\nThis is repair {self.number} of at most {repairs_allowed(spec)}. "
            f"Your files hold the best plus your change ({one_line(self.description, 200)}), which failed:\n\n"
            f"{error}\n\nMend the cause and keep the idea; start no other. If it cannot work, undo it. "
            "The rest of this prompt is as it was for that change.\n\n"
        )


def repairs_allowed(spec: SessionSpec) -> int:
    settings = spec.settings
    if not has_writer(settings):
        return 0
    if settings.repairs is not None:
        return settings.repairs
    return 0 if settings.agent_cmd or spec.mode is Mode.RALPH else 1


def fault_to_repair(session: OpenSession, result: Result, failure: Rejected) -> Fault | None:
    budget, done = session.budget, len(result.repairs)
    if failure.outcome not in _REPAIRABLE or not result.attempt or done >= repairs_allowed(session.spec):
        return None
    money, seconds = budget.cost_left_usd, budget.seconds_left
    if money is not None and money <= (result.usage.cost_usd or 0):
        return None
    if seconds is not None and seconds <= budget.reserve_seconds:
        return None
    return Fault(done + 1, result.attempt, result.description, failure)
