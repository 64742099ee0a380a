"""Runs git. Only GitPython's command wrapper is used: its object model is not safe across threads."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, suppress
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
_PLAIN = ("submodule.recurse=false", "core.ignoreStat=false")
_OPTIONS = [word for setting in (*_QUIET, *_PLAIN) for word in ("-c", setting)]
_VERSION = re.compile(r"(\d+)\.(\d+)\S*")
_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_FLUSHES_ITS_ANSWERS = (2, 34)
"""Before this, `update-ref --stdin` held them back until its input ended."""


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
                restore_signals=False,  # At a limit on file size, git then fails in order and leaves no lock.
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

    def ask(self, *args: str, stdin: str | None = None) -> str | None:
        """Like `run`, for commands whose failure is an answer."""
        try:
            return self.run(*args, stdin=stdin)
        except GitError:
            return None

    def paths(self, *args: str) -> list[str]:
        """The fields that a command given `-z` prints."""
        return self.run(*args).split("\0")[:-1]


class GitBatch:
    """Starts when first asked, and again after a failure. It ends with its input, so it cannot outlive us."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git, self._args = git, args
        self._stays = git_is_at_least(_FLUSHES_ITS_ANSWERS)
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)

    def run(self, request: str, ending: str = "\n") -> str:
        """The answer, without the `ending` by which it is known to be whole."""
        if not self._stays:
            return f"{self._git.run(*self._args, stdin=request)}\n".removesuffix(ending)
        with self._lock:
            child = self._child if self._child and self._child.poll() is None else self._start()
            self._child = None  # Only one that has answered in full is asked again.
            assert child.stdin
            assert child.stdout
            with suppress(BrokenPipeError):  # What it said as it ended tells more.
                child.stdin.write(os.fsencode(request))
            answer = bytearray()
            while not answer.endswith(ending.encode()):
                if not (more := child.stdout.read(1 << 16)):
                    code = child.wait()
                    self._said.seek(0)
                    raise GitError(self._args[0], os.fsdecode(self._said.read()) or f"exit code {code}")
                answer += more
            self._child = child
        return os.fsdecode(bytes(answer)).removesuffix(ending)

    def _start(self) -> "subprocess.Popen[bytes]":
        self._cleanup.close()
        self._said = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return self._cleanup.enter_context(self._git.start(*self._args, stderr=self._said))
