"""A git command that stays and answers request after request, which spares a process for each."""

import os
import subprocess
import tempfile
import threading
import weakref
from contextlib import ExitStack, suppress

from autoresearch_tui.system.git import Git, GitError, git_is_at_least

_FLUSHES_ITS_ANSWERS = (2, 34)
"""Before this, `update-ref --stdin` held them back until its input ended."""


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
