"""The name of every agent that `--agent` takes. The command line's help reads this, so it imports nothing."""

PROGRAMS = ("pi", "claude", "codex", "opencode", "gemini")
"""Coding agents. Each has a file of its name in agents/adapters/, with a class of its name, capitalised."""
WRITERS = (*PROGRAMS, "openai")
"""Those that have a model, and so read a prompt and can write text."""
TUNERS = ("tuner", "optuna")
"""Those that search the `tune:` markers, and read no prompt. The first is the default."""


def either(*names: str) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"
