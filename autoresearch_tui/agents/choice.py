"""Picks the agent that the settings name."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from autoresearch_tui.agents.adapters.claude import Claude
from autoresearch_tui.agents.adapters.codex import Codex
from autoresearch_tui.agents.adapters.gemini import Gemini
from autoresearch_tui.agents.adapters.opencode import Opencode
from autoresearch_tui.agents.adapters.pi import Pi
from autoresearch_tui.agents.base import Agent, TextAgent
from autoresearch_tui.agents.program import ProgramAgent
from autoresearch_tui.agents.shell import ShellAgent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line

if TYPE_CHECKING:
    from autoresearch_tui.agents.endpoint import EndpointAgent

ADAPTERS = {adapter.name: adapter for adapter in (Pi, Claude, Codex, Opencode, Gemini)}
_WRITERS = f"{', '.join(ADAPTERS)} or openai"


def choose_agent(settings: Settings) -> Agent:
    if _is_tuner(settings):
        return Tuner()
    agent = _model_agent(settings)
    if isinstance(agent, ProgramAgent):
        agent.check_can_edit()
    return agent


def choose_text_agent(settings: Settings) -> TextAgent:
    if _is_tuner(settings):
        raise UserError(
            "This needs an agent that can write text, which the tuner cannot."
            if settings.agent
            else "This needs an agent that can write text, and none is chosen.",
            f"Pass `--agent NAME` ({_WRITERS}) or `--agent-cmd CMD`.",
        )
    return _model_agent(settings)


def _is_tuner(settings: Settings) -> bool:
    return not settings.agent_cmd and settings.agent in (None, "tuner")


def _model_agent(settings: Settings) -> "ShellAgent | ProgramAgent | EndpointAgent":
    if settings.agent_cmd:
        return ShellAgent(settings.agent_cmd)
    if settings.agent in ADAPTERS:
        return ProgramAgent(ADAPTERS[settings.agent], settings)
    if settings.agent != "openai":
        raise UserError(
            f"There is no built-in agent named `{one_line(settings.agent or '', 60)}`.",
            f"Choose tuner, {_WRITERS}, or give any program with `--agent-cmd CMD`.",
        )
    if find_spec("openai") is None:
        raise UserError(
            "The openai agent needs the `openai` package.",
            "Install the extra: `pip install '.[openai]'` in the folder that you installed from.",
        )
    from autoresearch_tui.agents.endpoint import EndpointAgent  # Optional, and slow to import.

    return EndpointAgent(settings)
