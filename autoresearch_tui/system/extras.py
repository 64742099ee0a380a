"""The optional packages, and the command that adds one to the environment that runs this program."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path


def extras() -> dict[str, str]:
    """The requirement of each, as the installed package declares it."""
    from importlib.metadata import requires

    found = (re.fullmatch(r"(.+?) *; extra == .(\w+).", line) for line in requires("autoresearch-tui") or ())
    return {each[2]: each[1] for each in found if each and each[2] != "dev"}


def how_to_install(extra: str) -> str:
    """A bare `pip` would not do: after `pipx install` or `uv tool install`, it belongs to another Python."""
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        command = ["pipx", "inject", environment.name]
    elif find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install"]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable]
    return f"Install the extra: `{shlex.join([*command, extras()[extra]])}`."
