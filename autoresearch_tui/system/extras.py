"""The optional packages, and the command that adds one to the environment that runs this program."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

EXTRAS = {"openai": "openai>=2", "optuna": "optuna>=5,<6", "ray": "ray>=2.40"}


def how_to_install(extra: str) -> str:
    """A bare `pip` would not do: after `pipx install` or `uv tool install`, it belongs to another Python."""
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        command = ["pipx", "inject", environment.name]
    elif find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install"]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable]
    return f"Install the extra: `{shlex.join([*command, EXTRAS[extra]])}`."
