"""Prepares, launches and reads the user's commands."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autoresearch_tui.callbacks import never
from autoresearch_tui.measuring.environment import TempFolders, environment_in
from autoresearch_tui.measuring.pipelines import StageFailure, WatchedScript
from autoresearch_tui.measuring.results_file import ResultsFile
from autoresearch_tui.measuring.rig import Listener, Rig
from autoresearch_tui.measuring.sandbox import Launcher, Role, Sandbox
from autoresearch_tui.readings.benchmark_tools.printed import AGENT_VARIABLES
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.system import process, process_output
from autoresearch_tui.system.peak_memory import Report, memory_report
from autoresearch_tui.text import tail

Call = tuple[Sequence[str], dict[str, Any]]
"""The arguments of a `process.run`."""


@dataclass(frozen=True)
class Command:
    role: Role
    text: str
    folder: Path
    label: str
    """Names it in the live output, and names its log."""
    timeout: float | None = None
    file: str = ""
    """If the text is that of a bash script, its path."""
    results: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    on_text: process_output.Listener | None = None
    should_stop: Callable[[], bool] = never
    takes_memory: bool = False


@dataclass(frozen=True)
class Ran:
    shown: str
    """The command, as a user would type it."""
    finished: process.Finished
    hidden: frozenset[StageFailure]
    """The failures that its pipelines hid."""
    results: ResultsFile

    @property
    def log(self) -> str:
        return f"$ {self.shown}\n{self.finished.output}"

    @property
    def report(self) -> str:
        return f"$ {self.shown}\n{tail(self.finished.output)}".strip()


class Runner:
    def __init__(self, rig: Rig, listener: Listener, measurer: int) -> None:
        self._rig, self._listener, self._measurer = rig, listener, measurer
        self._temp = TempFolders()
        self.sandbox = Sandbox(rig)
        self.shows_output = True

    def run(self, command: Command, launch: Launcher = process.run) -> Ran:
        return self.run_all([command], lambda calls: [launch(calls[0][0], **calls[0][1])])[0]

    def run_all(
        self, commands: Sequence[Command], launch: Callable[[list[Call]], list[process.Finished]]
    ) -> list[Ran]:
        """All are prepared before any is launched, and all have ended before any is read."""
        self._listener.raise_if_cancelled()
        scripts = [
            WatchedScript(each.text, "bash" if each.file else "/bin/sh", each.file) for each in commands
        ]
        files = [ResultsFile(each.folder, each.results) for each in commands]
        with ExitStack() as stack:
            reports = [
                stack.enter_context(memory_report()) if each.takes_memory else None for each in commands
            ]
            ends = launch(
                [self._prepare(stack, *each) for each in zip(commands, scripts, files, reports, strict=True)]
            )
            ends = [
                report.added_to(end) if report else end for report, end in zip(reports, ends, strict=True)
            ]
        ran = []
        for command, script, results, end in zip(commands, scripts, files, ends, strict=True):
            hidden = frozenset(script.failures(end.output, is_check=command.role is Role.CHECK))
            ran.append(Ran(f"bash {command.file}" if command.file else command.text, end, hidden, results))
        self._listener.raise_if_cancelled()
        return ran

    def _prepare(
        self,
        stack: ExitStack,
        command: Command,
        script: WatchedScript,
        results: ResultsFile,
        report: Report | None,
    ) -> Call:
        rig, listener, role = self._rig, self._listener, command.role
        stack.enter_context(results.awaited())
        shares_temp = role is Role.SET_UP or SuspicionKind.STORED_STATE in rig.settings.allow
        env = {
            "AUTORESEARCH_RUN": str(listener.run),
            "AUTORESEARCH_STATION": str(self._measurer),
            "AUTORESEARCH_SESSION": str(rig.files.project),
            **{name: "" for name in AGENT_VARIABLES if name in os.environ and role is not Role.CHECK},
            **environment_in(command.folder, rig),
            **({} if shares_temp else stack.enter_context(self._temp.fresh())),
            **script.environment,
            **command.env,
        }
        words: Sequence[str] = report.around(script.command) if report else script.command
        if rig.settings.sandbox:
            words, env = stack.enter_context(self.sandbox.confining(role, words, command.folder, env))
        show = listener.lines_of(command.label)
        is_shown = (
            self.shows_output and role is not Role.HOLDOUT
        )  # An agent in place can read the live output.
        return words, {
            "cwd": command.folder,
            "env": env,
            "timeout": command.timeout,
            "cancelled": lambda: command.should_stop() or listener.cancelled(),
            "on_text": command.on_text,
            "on_line": (lambda line, _: show(line)) if is_shown else None,
            "owner": rig.owner,
        }


# Finding the line that says what went wrong. The last is often a frame or a count.
_EXCEPTION = r"(?:[\w$]+\.)*[\w$]*(?:Error|Exception|Failure)(?: \[\w+\])?(?::.*)?$"
_FIRST, _LAST = 0, -1
# The most telling kind first. Of a chain of exceptions the last counts; of several failures, the first.
_ERRORS = (
    (rf"^E +((?:{_EXCEPTION}|assert |Failed: ).*)", _FIRST),  # pytest
    (r"^(?:FAILED|ERROR) (\S+ - .+)", _FIRST),
    (r"^thread .* panicked at .*:\n(.+)", _FIRST),  # Rust
    (r"^thread .* (panicked at .+)", _FIRST),
    (r"^((?:panic|fatal error): .+)", _FIRST),  # Go
    (r"^ *--- FAIL: .*\n +(\S+\.go:\d+: .+)", _FIRST),
    (r"^ +(\S+\.go:\d+: .+)\n *--- FAIL: ", _FIRST),
    (r"^Caused by: ([\w$]+\..+)", _LAST),  # Java
    (r'^Exception in thread ".*" (.+)', _FIRST),
    (r"^Traceback \(most recent call last\):\n(?: .*\n)+(\S.*)", _LAST),  # Python
    (rf"^[ \t]*({_EXCEPTION})", _FIRST),  # Node, JUnit
    (r"^(\S+\.go:\d+:\d+: .+|(?:\S+: )?(?:fatal )?error(?:\[\w+\]| TS\d+)?: .+)", _FIRST),  # Compilers
)
_FRAME = re.compile(r"""\s+(?:at |File "|\.\.\. \d+ more)|Node\.js v\d|\W*$""")


def error_line(output: str) -> str:
    lines = [line[:500] for line in tail(output, lines=2000, limit=100_000).split("\n")]
    text = "\n".join(lines)
    for pattern, which in _ERRORS:
        if found := re.findall(pattern, text, re.MULTILINE):
            return str(found[which])
    return next((line for line in reversed(lines) if not _FRAME.match(line)), "")
