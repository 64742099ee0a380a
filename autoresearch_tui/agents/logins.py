"""Where the named agents keep their logins, which they must be able to renew from inside the sandbox."""

import os
from contextlib import suppress
from pathlib import Path


def login_paths(agent: str | None) -> list[Path]:
    """Those of a named agent, made if need be. Without a name, all that exist: a command may call any agent."""
    places = _places()
    for folder in places.get(agent or "", ()):
        if folder.suffix != ".json":
            with suppress(OSError):  # The agent says what it lacks.
                folder.mkdir(0o700, parents=True, exist_ok=True)
    return [path for name, paths in places.items() if agent in (None, name) for path in paths]


def _places() -> dict[str, list[Path]]:
    def place(variable: str, in_home: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / in_home)

    standard = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
    return {
        "claude": [place("CLAUDE_CONFIG_DIR", ".claude"), Path.home() / ".claude.json"],
        "codex": [place("CODEX_HOME", ".codex")],
        "gemini": [place("GEMINI_CLI_HOME", "") / ".gemini"],
        "opencode": [place(f"XDG_{kind}_HOME", usual) / "opencode" for kind, usual in standard.items()],
        "pi": [place("PI_CODING_AGENT_DIR", ".pi/agent")],
    }
