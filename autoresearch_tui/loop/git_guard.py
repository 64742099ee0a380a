"""A `git` of our own, first on the agent's PATH, which refuses destructive commands before they run."""

import os
import shlex
import sys
from pathlib import Path

from autoresearch_tui.contract.commands import destructive

_HARMLESS = "status|diff|log|show|rev-parse|ls-files|grep|blame|cat-file|add|commit"
_SCRIPT = """#!/bin/sh
case "$1" in {harmless}) ;; *) {python} -P -m {module} {refusals} "$@" || exit ;; esac
exec {git} "$@"
"""


class GitGuard:
    def __init__(self, folder: Path, git_program: str) -> None:
        self._refusals = folder / "refused"
        self._refusals.unlink(missing_ok=True)
        script = folder / "bin" / "git"
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(
            _SCRIPT.format(
                harmless=_HARMLESS,
                python=shlex.quote(sys.executable),
                module=__name__,
                refusals=shlex.quote(str(self._refusals)),
                git=shlex.quote(git_program),
            )
        )
        script.chmod(0o755)
        self.env = {"PATH": f"{script.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}

    def take_refusal(self) -> str | None:
        """Why a command was refused since the last call, if one was."""
        if not self._refusals.exists():
            return None
        refusal = self._refusals.read_text(errors="replace")
        self._refusals.unlink()
        return refusal


def _judge(refusals: str, *arguments: str) -> int:
    why = destructive(shlex.join(["git", *arguments]))
    if why is None:
        return 0
    Path(refusals).write_text(why, errors="replace")
    print(f"autoresearch-tui refused this command: {why}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(_judge(*sys.argv[1:]))
