"""Runs the user's commands in the workspace: set-up, check, benchmark and holdout."""

from collections.abc import Callable, Sequence
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.referee.metrics import MetricError, MetricReader
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.base import Workspace


class Bench:
    """The referee's sampler for the main benchmark."""

    def __init__(self, brief: Brief, workspace: Workspace, pulse: Pulse) -> None:
        self._brief = brief
        self._settings = brief.settings
        self._workspace = workspace
        self._pulse = pulse
        self.metric = brief.contract.metric
        self.last_reading: MetricReader | None = None
        self.outputs: dict[str, str] = {}
        """The latest output of each command, by the name of the file that it is saved under."""

    def set_up(self, folder: Path) -> None:
        if self._settings.setup:
            self._pulse.enter("preparing", self._settings.setup)
            finished = self._run(self._settings.setup, folder, None)
            if not finished.ok:
                raise UserError(
                    f"The set-up command failed with exit code {finished.exit_code}:\n{tail(finished.output)}\n",
                    "Mend `setup` in .autoresearch/settings.toml, then start again.",
                )

    def check(self, side: Side) -> None:
        if not self._settings.check:
            return
        limit = self._settings.check_timeout
        finished = self._run(self._settings.check, self._workspace.stage(side).project, limit)
        self.outputs["check.log"] = f"$ {self._settings.check}\n{finished.output}"
        if not finished.ok:
            how = f"no result in {limit:g} s" if finished.timed_out else f"exit code {finished.exit_code}"
            said = one_line(tail(finished.output, lines=1), 120)
            reason = f"Failed the check ({how}){f': {said}' if said else '.'}"
            raise Rejected("failed_check", reason, error=_report(self._settings.check, finished))

    def take(self, side: Side, seed: int) -> Sample:
        return self.measure(self._workspace.stage(side).project, seed, f"benchmark-{side.name.lower()}.log")

    def exchange_trees(self) -> None:
        self._workspace.exchange()

    def measure(self, folder: Path, seed: int, log: str, timeout: float | None = None) -> Sample:
        script = f"{SESSION_FOLDER}/{self._brief.files.benchmark.name}"
        return self._sample(["bash", script], folder, seed, log, self.metric, timeout)

    def take_holdout(self, side: Side, seed: int) -> Sample:
        folder, command = self._workspace.stage(side).project, self._settings.holdout or ""
        try:
            return self._sample(command, folder, seed, "holdout.log", self.metric, None, any_metric=True)
        except Rejected as failure:
            # Reasons reach the agent, which must learn nothing of the holdout but the verdict.
            raise Rejected("holdout", "The holdout failed to give a result.") from failure

    def _sample(
        self,
        command: str | Sequence[str],
        folder: Path,
        seed: int,
        log: str,
        metric: str | None,
        timeout: float | None,
        any_metric: bool = False,
    ) -> Sample:
        timeout = timeout or self._settings.timeout
        readers = [MetricReader(name, self._settings.regex) for name in (metric, None)[: 1 + any_metric]]

        def read(line: str, _from_stderr: bool) -> None:
            for reader in readers:
                reader.feed(line)

        finished = self._run(command, folder, timeout, {"AUTORESEARCH_SEED": str(seed)}, read)
        shown = command if isinstance(command, str) else " ".join(command)
        self.outputs[log] = f"$ {shown}\n{finished.output}"
        error = _report(shown, finished)
        if finished.timed_out:
            raise Rejected("timeout", f"The benchmark timed out after {timeout:g} s.", error=error)
        if not finished.ok:
            raise Rejected(
                "benchmark_failed", f"The benchmark failed with exit code {finished.exit_code}.", error=error
            )
        problems = []
        for reader in readers:
            try:
                self.last_reading = reader
                return reader.sample(finished.seconds, self._settings.wall_time)
            except MetricError as problem:
                problems.append(str(problem))
        raise Rejected("benchmark_failed", problems[0], error=error)

    def _run(
        self,
        command: str | Sequence[str],
        folder: Path,
        timeout: float | None,
        env: dict[str, str] | None = None,
        on_line: Callable[[str, bool], None] | None = None,
    ) -> process.Finished:
        self._pulse.raise_if_cancelled()
        finished = process.run(
            command,
            cwd=folder,
            env={"AUTORESEARCH_RUN": str(self._pulse.live.run), **(env or {})},
            timeout=timeout,
            cancelled=self._pulse.cancelled,
            on_line=on_line,
            owner=self._brief.owner,
        )
        self._pulse.raise_if_cancelled()
        return finished


class HoldoutBench:
    """The referee's sampler for the holdout."""

    def __init__(self, bench: Bench) -> None:
        self.take = bench.take_holdout
        self.exchange_trees = bench.exchange_trees


def _report(command: str, finished: process.Finished) -> str:
    return f"$ {command}\n{tail(finished.output)}".strip()
