"""Runs git. Only GitPython's command wrapper is used: its object model is not safe across threads."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import IO

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line

OLDEST_GIT = (2, 32)
"""For `apply --cached --3way`. `rev-parse --path-format` came in 2.31."""
OLDEST_GIT_FOR_HOOKS = (2, 36)
"""For `hook run`."""
# Hooks and background upkeep would act on private trees while they are being measured.
_QUIET = ("core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false")
_OPTIONS = [word for setting in (*_QUIET, "submodule.recurse=false") for word in ("-c", setting)]
_VERSION = re.compile(r"(\d+)\.(\d+)\S*")
_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


class GitError(UserError):
    def __init__(self, command: str, said: str) -> None:
        super().__init__(f"git {command} failed: {one_line(said)}", "Mend that and try again.")
        self.said = said


def git_program() -> str:
    program = shutil.which("git")
    if program is None:
        raise UserError(
            "git is not installed, or not on PATH.", "Install git {}.{} or later.".format(*OLDEST_GIT)
        )
    return program


def require_git(
    oldest: tuple[int, int] = OLDEST_GIT, needed_by: str = "autoresearch-tui", way_round: str = ""
) -> str:
    """Returns the version."""
    said = _version_line(git_program())
    version = _VERSION.search(said)
    if version is None or not git_is_at_least(oldest):
        raise UserError(
            f"{needed_by} needs git {oldest[0]}.{oldest[1]} or later, and {git_program()} is {one_line(said)}.",
            f"Install a newer git, and put it first on PATH. {way_round}".strip(),
        )
    return version[0]


def git_is_at_least(oldest: tuple[int, int]) -> bool:
    version = _VERSION.search(_version_line(git_program()))
    return version is not None and (int(version[1]), int(version[2])) >= oldest


@cache
def _version_line(program: str) -> str:
    return Git(Path(program).parent).run("version")


class Git:
    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        self._program = git_program()
        import git

        self._command = git.Git(folder)
        self._folder = folder
        self._env = {**_ENVIRONMENT, **(env or {})}

    def run(self, *args: str, stdin: str | None = None) -> str:
        """The command's output, without its last newline. Paths survive whatever their encoding."""
        if not self._folder.is_dir():  # GitPython would fall back to the current folder.
            raise GitError(args[0], f"{self._folder} does not exist")
        with ExitStack() as stack:
            source = None
            if stdin is not None:
                source = stack.enter_context(tempfile.TemporaryFile(buffering=0))
                source.write(os.fsencode(stdin))
                source.seek(0)
            code, out, said = self._command.execute(
                [self._program, *_OPTIONS, *args],
                istream=source,
                env=self._env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                start_new_session=True,  # Ctrl-C must not cut a write short.
            )
        if code != 0:
            raise GitError(args[0], said or f"exit code {code}")
        return os.fsdecode(out)

    def start(self, *args: str, stderr: IO[bytes]) -> "subprocess.Popen[bytes]":
        """With pipes to its input and from its output."""
        return subprocess.Popen(
            [self._program, "-C", str(self._folder), *_OPTIONS, *args],
            env={**os.environ, "LC_ALL": "C", **self._env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,
        )

    def ask(self, *args: str) -> str | None:
        """Like `run`, for commands whose failure is an answer."""
        try:
            return self.run(*args)
        except GitError:
            return None

    def paths(self, *args: str) -> list[str]:
        """The fields that a command given `-z` prints."""
        return self.run(*args).split("\0")[:-1]
