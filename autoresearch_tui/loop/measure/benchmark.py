"""Runs the user's commands in the workspace: set-up, check, benchmark and holdout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from autoresearch_tui.callbacks import never
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.measure.curve_watch import CurveWatch
from autoresearch_tui.loop.measure.environment import environment_in
from autoresearch_tui.loop.measure.habits import Habits
from autoresearch_tui.loop.measure.pipelines import StageFailure, WatchedScript
from autoresearch_tui.loop.measure.results_file import ResultsFile
from autoresearch_tui.loop.sandbox.launcher import Launcher, Role, Sandbox
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.metric import Direction, gain_pct
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.comparable import comparable, unit_of
from autoresearch_tui.referee.metrics import MetricFormat, MetricReader
from autoresearch_tui.referee.sampling import MetricError, Sample, Side
from autoresearch_tui.system import process
from autoresearch_tui.system.process_output import Backlog, Listener
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import digest
from autoresearch_tui.workspace.signatures import Signature, signatures_under
from autoresearch_tui.workspace.tree import Tree

_ROLES = {"set-up": Role.SET_UP, "holdout": Role.HOLDOUT}


class Printed(NamedTuple):
    """What a run of the benchmark said of the metric."""

    metric: str | None
    direction: Direction | None
    unit: str


class Benchmark:
    """The referee's sampler for the main benchmark."""

    def __init__(
        self, spec: SessionSpec, workspace: Workspace, job: SessionJob[Any], measurer: int = 1
    ) -> None:
        self.measurer = measurer
        self._spec = spec
        self._settings = spec.settings
        self._workspace = workspace
        self._job = job
        self.sandbox = Sandbox(spec)
        self.metric = spec.contract.metric
        self.direction: Direction | None = None
        self.unit = spec.contract.unit
        self._warned: set[str] = set()
        self._habits = Habits.recall(spec)
        self.curves = CurveWatch(spec, job.status, self._warn)
        self._is_learning = False
        self.shows_output = True
        self._last_taken: tuple[Side, int, float] | None = None
        self._builds_marker = marker = spec.repository.private_folder / "check-builds"
        self.check_builds = marker.is_file() and marker.read_text() == self._settings.check
        self.last_reading: Printed | None = None
        self.outputs: dict[str, str] = {}
        """The latest output of each command, by the name of the file that it is saved under."""

    def set_up(self, folder: Path) -> None:
        if self._settings.setup:
            self._job.status.enter(Phase.PREPARING, self._settings.setup)
            finished, hidden = self._run("set-up", WatchedScript(self._settings.setup), folder, None)
            for failure in sorted(hidden):
                self._warn(f"in the set-up, {failure}.")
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
        tree.built = tree.held.tree if tree.held else ""
        finished, hidden = self._run("check", WatchedScript(self._settings.check), tree.project, limit)
        failure = finished.ok and self._unusual("check", self._settings.check, hidden, side, self.check)
        self.outputs["check.log"] = f"$ {self._settings.check}\n{finished.output}"
        if failure or not finished.ok:
            how = f"no result in {limit:g} s" if finished.timed_out else f"exit code {finished.exit_code}"
            said = one_line(tail(redact(finished.output), lines=1), 120)
            reason = f"Failed the check ({redact(str(failure or how))}){f': {said}' if said else '.'}"
            raise Rejected(Outcome.FAILED_CHECK, reason, error=_report(self._settings.check, finished))

    def check_first(self) -> None:
        """Checks the unchanged code, and learns whether the check builds what the benchmark may use.

        Its habits are learnt afresh, from this run and the benchmark's next.
        """
        self._habits.failures.clear()
        self._is_learning = True
        if self._settings.check:
            tree = self._workspace.stage(Side.BEST)
            before = untracked_signatures(tree)
            self.check(Side.BEST)
            if untracked_signatures(tree) != before:
                self.check_builds = True
                self._builds_marker.write_text(self._settings.check)

    def ready(self, side: Side) -> Path:
        tree = self._workspace.stage(side)
        if self.check_builds and tree.held and tree.built != tree.held.tree:
            self.check(side)  # Or this side would be measured with the other's build.
        return tree.project

    def take(self, side: Side, seed: int, launch: Launcher = process.run) -> Sample:
        return self.take_in(self.ready(side), side, seed, launch)

    def take_in(
        self, folder: Path, side: Side, seed: int, launch: Launcher, timeout: float | None = None
    ) -> Sample:
        sample = self.measure(folder, seed, f"benchmark-{side.name.lower()}.log", timeout, side, launch)
        self._show_pair(side, seed, sample.value)
        return sample

    def _show_pair(self, side: Side, seed: int, value: float) -> None:
        earlier, self._last_taken = self._last_taken, (side, seed, value)
        if self.direction and earlier and earlier[0] is not side and earlier[1] == seed:
            best, candidate = (value, earlier[2]) if side is Side.BEST else (earlier[2], value)
            if (
                gain := gain_pct(best, candidate, self.direction)
            ) is not None and self._job.status.is_in_view:
                self._job.status.live.pair_gains_pct = (
                    f"{self._job.status.live.pair_gains_pct} {gain:.3g}".strip()
                )

    def exchange_trees(self) -> None:
        self._workspace.exchange()

    def measure(
        self,
        folder: Path,
        seed: int,
        log: str,
        timeout: float | None = None,
        side: Side = Side.CANDIDATE,
        launch: Launcher = process.run,
    ) -> Sample:
        name = self._spec.files.benchmark.name
        text = self._spec.sealed.files[name].content.decode(errors="surrogateescape")
        script = WatchedScript(text, "bash", f"{SESSION_FOLDER}/{name}")
        shown = f"bash {SESSION_FOLDER}/{name}"
        reader, sample = self._sample(
            script, shown, folder, side, seed, log, timeout, self.take, launch=launch
        )
        if self._is_learning:
            self._is_learning = False
            self._habits.learn_forms(reader.forms)
            self._habits.save(self._spec)
        forms = self._habits.forms
        self.unit = self.unit or ("" if self._settings.wall_time else unit_of(reader, forms))
        # The first METRIC line says nothing of a time that we take ourselves.
        is_unrelated = self._settings.wall_time and self.metric is None
        named = (None, None) if is_unrelated else (reader.metric, reader.direction)
        self.last_reading = Printed(*named, self.unit)
        return self._comparable(reader, sample, forms, self.unit)

    def take_holdout(self, side: Side, seed: int, forms: dict[str, MetricFormat]) -> Sample:
        folder, command = self.ready(side), self._settings.holdout or ""
        take = partial(self.take_holdout, forms=forms)
        try:
            reader, sample = self._sample(
                WatchedScript(command),
                command,
                folder,
                side,
                seed,
                "holdout.log",
                None,
                take,
                any_metric=True,
            )
            if forms and reader.key not in forms and not self._settings.wall_time:
                raise Rejected(Outcome.BENCHMARK_FAILED, "The two sides print different metrics.")
            sample = self._comparable(reader, sample, forms, "", guardrails=False)
            is_own_metric = reader.metric != self.metric and not self._settings.wall_time
            own_direction = forms[reader.key].direction if is_own_metric else None
            # The referee judges it in the session's direction.
            return sample if own_direction in (None, self.direction) else replace(sample, value=-sample.value)
        except Rejected as failure:
            if failure.outcome == Outcome.SKIPPED:
                raise
            # Reasons reach the agent, which must learn nothing of the holdout but the verdict.
            raise Rejected(Outcome.HOLDOUT, "The holdout failed to give a result.") from failure

    def _comparable(
        self,
        reader: MetricReader,
        sample: Sample,
        forms: dict[str, MetricFormat],
        unit: str,
        guardrails: bool = True,
    ) -> Sample:
        required = self._settings.guardrails if guardrails else ()
        metric = None if self._settings.wall_time else MetricFormat(unit, self.direction)
        try:
            return comparable(sample, reader, forms, metric, required)
        except MetricError as problem:
            raise Rejected(Outcome.BENCHMARK_FAILED, str(problem)) from problem

    def _unusual(
        self, role: str, command: str, hidden: set[StageFailure], side: Side, run: Callable[[Side], object]
    ) -> StageFailure | None:
        """A failure inside a pipeline that the best does not show too."""
        habits, key = self._habits, digest(role, command)
        if side is Side.BEST:
            new = habits.unusual(key, hidden)
            if new or key not in habits.failures:
                habits.failures.setdefault(key, set()).update(new)
                habits.save(self._spec)
            for failure in new if role != "holdout" else ():
                self._warn(f"in the {role}, {failure}. The unchanged code does that, so a change may too.")
            return None
        if hidden and key not in habits.failures:
            run(Side.BEST)
        return next(iter(habits.unusual(key, hidden)), None)

    def _warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self._workspace.say(f"Warning: {redact(warning)}")

    def _sample(
        self,
        script: WatchedScript,
        shown: str,
        folder: Path,
        side: Side,
        seed: int,
        log: str,
        timeout: float | None,
        take: Callable[[Side, int], object],
        any_metric: bool = False,
        launch: Launcher = process.run,
    ) -> tuple[MetricReader, Sample]:
        timeout = timeout or self._settings.timeout
        names = (self.metric, None)[: 1 + any_metric]
        readers = [MetricReader(name, self._settings.regex, str(folder)) for name in names]

        def read(text: str) -> None:
            for reader in readers:
                reader.feed(text)

        backlog = Backlog(read)
        # Neither the holdout nor the proof may leave a curve.
        run = self.curves.follow(side if log.startswith("benchmark") else None, self.metric, self.direction)

        def hear(text: str, from_stderr: bool) -> None:
            backlog.add(text, from_stderr)
            run.feed(text)

        results = ResultsFile(folder, self._settings.results)
        with results.awaited():
            finished, hidden = self._run(
                log.removesuffix(".log"),
                script,
                folder,
                timeout,
                {"AUTORESEARCH_SEED": str(seed), **self.curves.environment},
                hear,
                launch,
                run.should_stop,
            )
        run.end()
        self.outputs[log] = f"$ {shown}\n{finished.output}"
        error = _report(shown, finished)
        if run.hopeless:
            raise Rejected(
                Outcome.STOPPED_EARLY, f"Stopped early, after {finished.seconds:,.1f} s: {run.hopeless}."
            )
        if finished.timed_out:
            raise Rejected(Outcome.TIMEOUT, f"The benchmark timed out after {timeout:g} s.", error=error)
        if not finished.ok:
            raise Rejected(
                Outcome.BENCHMARK_FAILED,
                f"The benchmark failed with exit code {finished.exit_code}.",
                error=error,
            )
        role = "holdout" if any_metric else "benchmark"
        if failure := self._unusual(role, shown, hidden, side, lambda best: take(best, seed)):
            raise Rejected(
                Outcome.BENCHMARK_FAILED, f"The benchmark failed: {redact(str(failure))}.", error=error
            )
        backlog.flush()
        problems = []
        for reader in sorted(readers, key=lambda each: not each.has_metric_line):
            try:
                if self._settings.results and (results.is_written or not any_metric):  # A holdout may print.
                    reader.feed_results(results.text())
                sample = reader.sample(finished.seconds, self._settings.wall_time)
            except MetricError as problem:
                problems.append(redact(str(problem)))
            else:
                run.led_to(sample.value)
                return reader, replace(sample, cpu_seconds=finished.cpu_seconds)
        raise Rejected(Outcome.BENCHMARK_FAILED, problems[0], error=error)

    def _run(
        self,
        source: str,
        script: WatchedScript,
        folder: Path,
        timeout: float | None,
        env: dict[str, str] | None = None,
        on_text: Listener | None = None,
        launch: Launcher = process.run,
        should_stop: Callable[[], bool] = never,
    ) -> tuple[process.Finished, set[StageFailure]]:
        """How it ended, and the failures that its pipelines hid."""
        run = self._job.status.run

        def show(line: str, _from_stderr: bool) -> None:
            if self.shows_output:
                self._job.status.relay(source, line, run)

        self._job.raise_if_cancelled()
        finished = self.sandbox.launcher(_ROLES.get(source, Role.MEASURED), launch)(
            script.command,
            cwd=folder,
            env={
                "AUTORESEARCH_RUN": str(run),
                "AUTORESEARCH_STATION": str(self.measurer),
                "AUTORESEARCH_SESSION": str(self._spec.files.project),
                **environment_in(folder),
                **script.environment,
                **(env or {}),
            },
            timeout=timeout,
            cancelled=lambda: should_stop() or self._job.cancelled(),
            on_text=on_text,
            # An agent in the user's checkout can read the live output.
            on_line=None if source == "holdout" else show,
            owner=self._spec.owner,
        )
        hidden = script.failures(finished.output, must_finish=source == "check")
        self._job.raise_if_cancelled()
        return finished, hidden


class Holdout:
    """The referee's sampler for the holdout."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.take = partial(benchmark.take_holdout, forms={})
        self.exchange_trees = benchmark.exchange_trees


def untracked_signatures(tree: Tree) -> dict[str, Signature]:
    status = tree.status(whole_folders=True)
    paths = (*status.untracked, *status.ignored)
    return signatures_under(
        tree.root, [path for path in paths if not is_our_file(tree.repository.in_project(path) + "/")]
    )


def _report(command: str, finished: process.Finished) -> str:
    return f"$ {command}\n{tail(redact(finished.output))}".strip()
