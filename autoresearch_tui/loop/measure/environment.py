"""Makes the user's commands mean in a worktree what they mean in the user's own checkout."""

import os
import re
import shlex
from collections.abc import Container
from pathlib import Path

PYTHON_RECIPE = '--setup "python3 -m venv .venv && .venv/bin/pip install -e . pytest"'
_RELATIVE_WORD = re.compile(r"(?<![^\s;&|(])[\w.][\w./+-]*(?![^\s;&|)])")
_EDITABLE_INSTALL = re.compile(r"\bpip[\d.]*\s+install\b[^;&|]*\s(?:-e|--editable)\b|setup\.py\s+develop")
_OWN_ENVIRONMENT = re.compile(r"venv|virtualenv|--target|--prefix|conda\s+create")


def environment_in(folder: Path, *first: Path) -> dict[str, str]:
    """A project's own .venv counts as activated."""
    venv = folder / ".venv"
    active = {"VIRTUAL_ENV": str(venv)} if (venv / "bin").is_dir() else {}
    places = [*first, *([venv / "bin"] if active else [])]
    path = os.pathsep.join([*map(str, places), os.environ.get("PATH", os.defpath)])
    return {**active, "PATH": path}


def with_uncommitted_programs(command: str, project: Path, committed: Container[str]) -> str:
    """Points at the user's copy of any script that the command names and a worktree lacks."""

    def locate(word: re.Match[str]) -> str:
        path = project / word[0]
        is_script = path.is_file() and (
            os.access(path, os.X_OK) or path.suffix in (".sh", ".py", ".js", ".mjs")
        )
        is_target = command[: word.start()].rstrip().endswith(">")
        named_as_path = "/" in word[0] or "." in word[0]
        lacking = is_script and named_as_path and not is_target and os.path.normpath(word[0]) not in committed
        return shlex.quote(str(path)) if lacking else word[0]

    return _RELATIVE_WORD.sub(locate, command)


def would_redirect_users_install(setup: str) -> bool:
    """Whether set-up would point the user's own Python environment at one of our worktrees."""
    return bool(_EDITABLE_INSTALL.search(setup)) and not _OWN_ENVIRONMENT.search(setup)
