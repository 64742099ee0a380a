"""Picks the agent that the settings name."""

from autoresearch_tui.agents.base import Agent, TextAgent
from autoresearch_tui.agents.shell import ShellAgent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError


def choose_agent(settings: Settings) -> Agent:
    if settings.agent_cmd:
        return ShellAgent(settings.agent_cmd)
    if settings.agent in (None, "tuner"):
        return Tuner()
    raise UserError(
        f"There is no built-in agent named {settings.agent!r}.",
        "Use `--agent tuner`, or give any program with `--agent-cmd CMD`.",
    )


def choose_text_agent(settings: Settings) -> TextAgent:
    if settings.agent_cmd:
        return ShellAgent(settings.agent_cmd)
    raise UserError(
        "This needs an agent that can write text, and none is chosen.",
        "Pass `--agent NAME` (pi, claude, codex, opencode, gemini or openai) or `--agent-cmd CMD`.",
    )
