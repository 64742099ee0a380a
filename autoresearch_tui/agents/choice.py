"""Picks the agent that the settings name."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from autoresearch_tui.agents.adapters.base import Adapter
from autoresearch_tui.agents.base import Agent, TextAgent
from autoresearch_tui.agents.program import ProgramAgent
from autoresearch_tui.agents.shell import ShellAgent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.contract.agent_names import PROGRAMS, TUNERS, WRITERS, either
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.extras import how_to_install
from autoresearch_tui.text import one_line

if TYPE_CHECKING:
    from autoresearch_tui.agents.endpoint import EndpointAgent

ADAPTERS: dict[str, type[Adapter]] = {
    name: getattr(import_module(f"autoresearch_tui.agents.adapters.{name}"), name.capitalize())
    for name in PROGRAMS
}


def choose_agent(settings: Settings) -> Agent:
    if not has_writer(settings):
        return _tuner(settings)
    agent = _model_agent(settings)
    if isinstance(agent, ProgramAgent):
        agent.check_can_edit()
    return agent


def choose_text_agent(settings: Settings) -> TextAgent:
    if not has_writer(settings):
        raise UserError(
            "This needs an agent that can write text, which the tuner cannot."
            if settings.agent
            else "This needs an agent that can write text, and none is chosen.",
            f"Pass `--agent NAME` ({either(*WRITERS)}) or `--agent-cmd CMD`.",
        )
    return _model_agent(settings)


def has_writer(settings: Settings) -> bool:
    """Whether the agent reads a prompt, as no tuner does."""
    return bool(settings.agent_cmd) or settings.agent not in (None, *TUNERS)


def _tuner(settings: Settings) -> Tuner:
    if settings.agent != "optuna":
        return Tuner()
    _require_extra("optuna")
    from autoresearch_tui.agents.optuna_tuner import OptunaTuner  # Optional, and slow to import.

    return OptunaTuner()


def _require_extra(name: str) -> None:
    if find_spec(name) is None:
        raise UserError(f"The {name} agent needs the `{name}` package.", how_to_install(name))


def _model_agent(settings: Settings) -> "ShellAgent | ProgramAgent | EndpointAgent":
    if settings.agent_cmd:
        return ShellAgent(settings.agent_cmd)
    if settings.agent in ADAPTERS:
        return ProgramAgent(ADAPTERS[settings.agent], settings)
    if settings.agent != "openai":
        raise UserError(
            f"There is no built-in agent named `{one_line(settings.agent or '', 60)}`.",
            f"Choose {either(*TUNERS, *WRITERS)}, or give any program with `--agent-cmd CMD`.",
        )
    _require_extra("openai")
    from autoresearch_tui.agents.endpoint import EndpointAgent  # Optional, and slow to import.

    return EndpointAgent(settings)
