"""Runs the user's commands in the workspace: set-up, check, benchmark and holdout."""

from collections.abc import Callable, Sequence
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.surroundings import environment_in
from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.metrics import MetricError, MetricReader
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.repository import is_our_file
from autoresearch_tui.workspace.signatures import Signature, signatures_under
from autoresearch_tui.workspace.tree import Tree


class Bench:
    """The referee's sampler for the main benchmark."""

    def __init__(self, brief: Brief, workspace: Workspace, pulse: Pulse, station: int = 1) -> None:
        self.station = station
        self._brief = brief
        self._settings = brief.settings
        self._workspace = workspace
        self._pulse = pulse
        self.metric = brief.contract.metric
        self.direction: Direction | None = None
        self._last_taken: tuple[Side, int, float] | None = None
        self._built: dict[Tree, str] = {}
        self._builds_marker = marker = brief.repository.private_folder / "check-builds"
        self.check_builds = marker.is_file() and marker.read_text() == self._settings.check
        self.last_reading: MetricReader | None = None
        self.outputs: dict[str, str] = {}
        """The latest output of each command, by the name of the file that it is saved under."""

    def set_up(self, folder: Path) -> None:
        if self._settings.setup:
            self._pulse.enter("preparing", self._settings.setup)
            finished = self._run("set-up", self._settings.setup, folder, None)
            if not finished.ok:
                raise UserError(
                    f"The set-up command failed with exit code {finished.exit_code}:\n{tail(finished.output)}\n",
                    "Mend `setup` in .autoresearch/settings.toml, then start again.",
                )

    def check(self, side: Side) -> None:
        if not self._settings.check:
            return
        limit = self._settings.check_timeout
        tree = self._workspace.stage(side)
        self._built[tree] = tree.held.tree if tree.held else ""
        finished = self._run("check", self._settings.check, tree.project, limit)
        self.outputs["check.log"] = f"$ {self._settings.check}\n{finished.output}"
        if not finished.ok:
            how = f"no result in {limit:g} s" if finished.timed_out else f"exit code {finished.exit_code}"
            said = one_line(tail(redact(finished.output), lines=1), 120)
            reason = f"Failed the check ({how}){f': {said}' if said else '.'}"
            raise Rejected("failed_check", reason, error=_report(self._settings.check, finished))

    def check_first(self) -> None:
        """Checks the unchanged code, and learns whether the check builds what the benchmark may use."""
        if self._settings.check:
            tree = self._workspace.stage(Side.BEST)
            before = _untracked_signatures(tree)
            self.check(Side.BEST)
            if _untracked_signatures(tree) != before:
                self.check_builds = True
                self._builds_marker.write_text(self._settings.check)

    def _ready(self, side: Side) -> Path:
        tree = self._workspace.stage(side)
        if self.check_builds and tree.held and self._built.get(tree) != tree.held.tree:
            self.check(side)  # Or this side would be measured with the other's build.
        return tree.project

    def forget_builds(self) -> None:
        self._built.clear()

    def take(self, side: Side, seed: int) -> Sample:
        sample = self.measure(self._ready(side), seed, f"benchmark-{side.name.lower()}.log")
        self._show_pair(side, seed, sample.value)
        return sample

    def _show_pair(self, side: Side, seed: int, value: float) -> None:
        earlier, self._last_taken = self._last_taken, (side, seed, value)
        if self.direction and earlier and earlier[0] is not side and earlier[1] == seed:
            best, candidate = (value, earlier[2]) if side is Side.BEST else (earlier[2], value)
            if (gain := gain_pct(best, candidate, self.direction)) is not None and self._pulse.is_in_view:
                self._pulse.live.pair_gains_pct = f"{self._pulse.live.pair_gains_pct} {gain:.3g}".strip()

    def exchange_trees(self) -> None:
        self._workspace.exchange()

    def measure(self, folder: Path, seed: int, log: str, timeout: float | None = None) -> Sample:
        script = f"{SESSION_FOLDER}/{self._brief.files.benchmark.name}"
        return self._sample(["bash", script], folder, seed, log, self.metric, timeout)

    def take_holdout(self, side: Side, seed: int) -> Sample:
        folder, command = self._ready(side), self._settings.holdout or ""
        try:
            return self._sample(command, folder, seed, "holdout.log", self.metric, None, any_metric=True)
        except Rejected as failure:
            if failure.outcome == "skipped":
                raise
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

        finished = self._run(
            log.removesuffix(".log"), command, folder, timeout, {"AUTORESEARCH_SEED": str(seed)}, read
        )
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
        source: str,
        command: str | Sequence[str],
        folder: Path,
        timeout: float | None,
        env: dict[str, str] | None = None,
        on_line: Callable[[str, bool], None] | None = None,
    ) -> process.Finished:
        run = self._pulse.run

        def tell(line: str, from_stderr: bool) -> None:
            if source != "holdout":  # An agent in the user's checkout can read the live output.
                self._pulse.relay(source, line, run)
            if on_line:
                on_line(line, from_stderr)

        self._pulse.raise_if_cancelled()
        finished = process.run(
            command,
            cwd=folder,
            env={
                "AUTORESEARCH_RUN": str(run),
                "AUTORESEARCH_STATION": str(self.station),
                "AUTORESEARCH_SESSION": str(self._brief.files.project),
                **environment_in(folder),
                **(env or {}),
            },
            timeout=timeout,
            cancelled=self._pulse.cancelled,
            on_line=tell,
            owner=self._brief.owner,
        )
        self._pulse.raise_if_cancelled()
        return finished


class HoldoutBench:
    """The referee's sampler for the holdout."""

    def __init__(self, bench: Bench) -> None:
        self.take = bench.take_holdout
        self.exchange_trees = bench.exchange_trees


def _untracked_signatures(tree: Tree) -> dict[str, Signature]:
    status = tree.status(whole_folders=True)
    paths = (*status.untracked, *status.ignored)
    return signatures_under(
        tree.root, [path for path in paths if not is_our_file(tree.repository.in_project(path) + "/")]
    )


def _report(command: str, finished: process.Finished) -> str:
    return f"$ {command}\n{tail(redact(finished.output))}".strip()
