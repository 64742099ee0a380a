"""Drives a program in a real terminal and reads its screen, as a person would see it."""

import contextlib
import os
import select
import signal
import time
from pathlib import Path

import pexpect
import pyte

KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "ctrl+c": "\x03",
    "ctrl+p": "\x10",
}


class Terminal:
    """`with Terminal(["autoresearch-tui"], cwd=project) as terminal: terminal.wait_for("Results History")`

    Leaving the block ends the program. Timeouts are generous: they catch hangs and assert no speed.
    """

    def __init__(self, command, *, cwd=None, env=None, size=(160, 48)):
        columns, rows = size
        self.screen = pyte.Screen(columns, rows)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        inherited = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = pexpect.spawn(
            str(command[0]),
            [str(argument) for argument in command[1:]],
            cwd=cwd and str(cwd),
            env={**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            dimensions=(rows, columns),
        )
        self.process.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.process.isalive():
                os.kill(self.pid, number)
                with contextlib.suppress(AssertionError):
                    self.wait_for_exit(timeout=10)
        self.process.close(force=True)

    @property
    def pid(self):
        return self.process.pid

    @property
    def text(self):
        """The screen now, one line a row."""
        # Not pyte's `display`, which is slow and fails on half of an overwritten wide character.
        columns, cells = range(self.screen.columns), self.screen.buffer
        return "\n".join("".join([cells[y][x].data for x in columns]) for y in range(self.screen.lines))

    def press(self, *keys):
        """Presses each key: a character, or a name from KEYS."""
        for key in keys:
            self.process.send(KEYS.get(key, key))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def hang_up(self):
        """Takes the terminal away, as a closed window or a dropped connection does."""
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), self.process.child_fd)

    def read(self, timeout=0.05):
        """Takes in what the program has written, waiting up to `timeout` for it. False once it has gone."""
        if not select.select([self.process.child_fd], [], [], timeout)[0]:
            return True
        try:
            data = os.read(self.process.child_fd, 1 << 16)
        except OSError:  # How Linux reports that the other side has closed.
            return False
        if not data:
            return False
        self.output += data
        self._stream.feed(data)
        return True

    def wait_until(self, condition, timeout=60, what="the condition"):
        """Keeps reading until `condition()` holds, and fails with the screen if it never does."""
        deadline = time.monotonic() + timeout
        while not condition():
            alive = self.read()
            if (not alive or time.monotonic() > deadline) and not condition():
                cause = "Timed out" if alive else "The program ended"
                raise AssertionError(f"{cause} while waiting for {what}. The screen:\n{self.text}")

    def wait_for(self, text, timeout=60):
        self.wait_until(lambda: text in self.text, timeout, repr(text))

    def wait_until_gone(self, text, timeout=60):
        self.wait_until(lambda: text not in self.text, timeout, f"{text!r} to go")

    def wait_for_exit(self, timeout=60):
        """The exit code, or the negated number of the signal that ended the program."""
        deadline = time.monotonic() + timeout
        while self.read() or self.process.isalive():
            time.sleep(0.001)
            assert time.monotonic() < deadline, f"The program did not end. The screen:\n{self.text}"
        return -self.process.signalstatus if self.process.signalstatus else self.process.exitstatus
