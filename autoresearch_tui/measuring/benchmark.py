"""Runs set-up, check, benchmark and holdout in the workspace's trees, and judges what each gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.measuring.answers.comparison import Comparison
from autoresearch_tui.measuring.commands import Command, Ran, Runner, error_line
from autoresearch_tui.measuring.curve_watch import CurveWatch, WatchedRun
from autoresearch_tui.measuring.memory import Habits, Memory
from autoresearch_tui.measuring.pipelines import StageFailure
from autoresearch_tui.measuring.rig import Listener, MetricSpec, Rig
from autoresearch_tui.measuring.sandbox import Launcher, Role
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.readings.comparable import comparable, unit_of
from autoresearch_tui.readings.metrics import MetricFormat, MetricReader
from autoresearch_tui.referee.sampling import PEAK_MEMORY, MetricError, Sample, Side
from autoresearch_tui.system import process
from autoresearch_tui.system.process_output import Backlog
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.base import Step, Workspace
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import digest
from autoresearch_tui.workspace.scan import Signature, signatures_under
from autoresearch_tui.workspace.tree import Tree

# A run that takes less can fill little memory, and measuring it would add a large share to its time.
_HEAVY_CPU_SECONDS = 0.03


@dataclass(frozen=True)
class Reading(Sample):
    """A sample, with the run that gave it."""

    ran: Ran = field(kw_only=True, compare=False, repr=False)
    seed: int = field(kw_only=True, compare=False, default=0)
    printed: MetricSpec = field(kw_only=True, compare=False, default=MetricSpec())
    """What the run said of the metric."""


@dataclass(frozen=True)
class Prepared:
    """One run of the benchmark or holdout, with what reads its output as it comes."""

    command: Command
    side: Side
    seed: int
    readers: list[MetricReader]
    backlog: Backlog
    curve: WatchedRun


class Benchmark:
    def __init__(self, rig: Rig, workspace: Workspace, listener: Listener, measurer: int = 1) -> None:
        self.rig, self.workspace, self.listener = rig, workspace, listener
        self.runner = Runner(rig, listener, measurer)
        self.memory = Memory(rig)
        self.curves = CurveWatch(rig, listener, self._warn)
        self.metric = MetricSpec(rig.contract.metric, None, rig.contract.unit)
        self.check_builds = self.memory.holds("check-builds", rig.settings.check)
        self.outputs: dict[str, str] = {}
        """The latest output of each command, by the name of the file that it is saved under."""
        self.tried_calls: dict[tuple[str, str], Comparison] = {}
        """The two git trees whose calls agreed in the latest comparison, if that was a try's."""
        self._settings = rig.settings
        self._habits = self.memory.recall(Habits)
        self._is_learning = False
        self._is_heavy = rig.settings.sandbox  # Where CPU time cannot be seen from outside.
        self._warned: set[str] = set()
        self._readied: dict[Side, Tree] = {}
        self._ran_last: dict[Tree, tuple[Step | None, object]] = {}
        """The benchmark, or None for the holdout, and on what."""

    def read_as(self, metric: MetricSpec) -> None:
        self.metric = replace(metric, unit=metric.unit or self.metric.unit)

    def unit_of(self, name: str) -> str:
        """That of a secondary metric."""
        form = self._habits.forms.get(name)
        return form.unit if form else "MB" if name == PEAK_MEMORY else ""

    @property
    def setup_seconds(self) -> float:
        return self._habits.setup_seconds if self._settings.setup else 0

    def set_up(self, folder: Path) -> None:
        if command := self._settings.setup:
            self.listener.enter(Phase.PREPARING, command)
            ran = self.runner.run(Command(Role.SET_UP, command, folder, "set-up"))
            for failure in sorted(ran.hidden):
                self._warn(f"in the set-up, {failure}.")
            if not (finished := ran.finished).ok:
                raise UserError(
                    f"The set-up command failed with exit code {finished.exit_code}:\n{tail(finished.output)}\n",
                    "Mend `setup` in .autoresearch/settings.toml, then start again.",
                )
            self._habits.setup_seconds = finished.seconds
            self.memory.save(self._habits)

    def check(self, side: Side, launch: Launcher = process.run) -> None:
        if not self._settings.check:
            return
        limit, tree = self._settings.check_timeout, self.swept(side)
        tree.built = tree.held.tree if tree.held else ""
        ran = self.runner.run(Command(Role.CHECK, self._settings.check, tree.project, "check", limit), launch)
        failure = (finished := ran.finished).ok and self._unusual(Role.CHECK, ran, side, self.check)
        self.outputs["check.log"] = ran.log
        if failure or not finished.ok:
            how = f"no result in {limit:g} s" if finished.timed_out else f"exit code {finished.exit_code}"
            said = one_line(error_line(finished.output), 160)
            reason = f"Failed the check ({failure or how}){f': {said}' if said else '.'}"
            raise Rejected(Outcome.FAILED_CHECK, reason, error=ran.report)
        if self.check_builds:
            self.workspace.note(side, Step.CHECK)

    def check_first(self) -> None:
        """Checks the unchanged code, and learns whether the check builds what the benchmark may use.

        Its habits are learnt afresh, from this run and the benchmark's next.
        """
        self._habits.failures.clear()
        self._is_learning = True
        if self._settings.check:
            tree = self.swept(Side.BEST)
            before = untracked_signatures(tree), tree.status().modified
            self.check(Side.BEST)
            if not self.check_builds and (untracked_signatures(tree), tree.status().modified) != before:
                self.workspace.note(Side.BEST, Step.CHECK)
                self.check_builds = True
                self.memory.note("check-builds", self._settings.check)

    def swept(self, side: Side) -> Tree:
        """This side's tree, without what any check or run has left."""
        tree = self.workspace.stage(side)
        self._ran_last.pop(tree, None)
        self.workspace.sweep(side, Step.SET_UP)
        return tree

    def ready(self, side: Side) -> Path:
        """For one run of the benchmark, which finds what set-up and this code's check have built."""
        tree = self._readied[side] = self.workspace.stage(side) if self.check_builds else self.swept(side)
        self._ran_last.pop(tree, None)
        if self.check_builds and tree.held:
            is_built = tree.built == tree.held.tree and self.workspace.sweep(side, Step.CHECK)
            if not is_built:
                self.check(side)  # Or this side would be measured with the other's build.
        return tree.project

    def _ready_for_holdout(self, side: Side, seed: int) -> Path:
        """It also finds what one run of the benchmark has left, such as a trained model."""
        if not self.workspace.runs_leave_files:
            return self.ready(side)
        tree = self.workspace.stage(side)
        last, code = self._ran_last.get(tree), (tree.held, tree.clearings)
        if last != (None, code) or not self.workspace.sweep(side, Step.BENCHMARK):
            if last != (Step.BENCHMARK, code):
                self.measure(self.ready(side), seed, "before-holdout", side=side)
            self.workspace.note(side, Step.BENCHMARK)
        self._ran_last[tree] = None, (tree.held, tree.clearings)
        return tree.project

    def take(self, side: Side, seed: int, launch: Launcher = process.run) -> Reading:
        """A sample that counts, so its curve is followed."""
        run = self.prepare(self.ready(side), side, seed, f"benchmark-{side}", is_followed=True)
        return self.read(run, self.runner.run(run.command, launch))

    def measure(
        self,
        folder: Path,
        seed: int,
        label: str,
        timeout: float | None = None,
        side: Side = Side.CANDIDATE,
        launch: Launcher = process.run,
    ) -> Reading:
        """A run for some other end."""
        run = self.prepare(folder, side, seed, label, timeout)
        return self.read(run, self.runner.run(run.command, launch))

    def prepare(
        self,
        folder: Path,
        side: Side,
        seed: int,
        label: str,
        timeout: float | None = None,
        *,
        role: Role = Role.BENCHMARK,
        is_followed: bool = False,
    ) -> Prepared:
        settings, metric, is_holdout = self._settings, self.metric, role is Role.HOLDOUT
        names = (metric.name, None)[: 1 + is_holdout]  # A holdout may have a metric of its own.
        readers = [MetricReader(name, settings.regex, str(folder)) for name in names]
        curve = self.curves.follow(side if is_followed else None, metric.name, metric.direction)

        def read(text: str) -> None:
            for reader in readers:
                reader.feed(text)

        def hear(text: str, from_stderr: bool) -> None:
            backlog.add(text, from_stderr)
            curve.feed(text)

        backlog = Backlog(read)
        file = "" if is_holdout else f"{SESSION_FOLDER}/{self.rig.files.benchmark.name}"
        text = self.rig.script if file else settings.holdout or ""
        env, timeout = (
            {"AUTORESEARCH_SEED": str(seed), **self.curves.environment},
            timeout or settings.timeout,
        )
        command = Command(
            role, text, folder, label, timeout, file, settings.results, env, hear, curve.should_stop
        )
        if not is_holdout and (PEAK_MEMORY in settings.guardrails or (is_followed and self._is_heavy)):
            command = replace(command, takes_memory=True)
        return Prepared(command, side, seed, readers, backlog, curve)

    def read(self, run: Prepared, ran: Ran) -> Reading:
        reader, sample = self._sample(run, ran, lambda best: self.take(best, run.seed))
        if reader.notice:
            self._warn(reader.notice)
        if tree := self._readied.pop(run.side, None):
            self._ran_last[tree] = Step.BENCHMARK, (tree.held, tree.clearings)
        if self._is_learning:
            self._is_learning = False
            self._habits.learn_forms(reader.forms)
            self.memory.save(self._habits)
        forms, wall_time = self._habits.forms, self._settings.wall_time
        unit = self.metric.unit or ("" if wall_time else unit_of(reader, forms))
        self.metric = replace(self.metric, unit=unit)
        # The first METRIC line says nothing of a time that we take ourselves.
        named = (None, None) if wall_time and self.metric.name is None else (reader.metric, reader.direction)
        form = None if wall_time else MetricFormat(unit, self.metric.direction)
        try:
            sample = comparable(sample, reader, forms, form, self._settings.guardrails)
        except MetricError as problem:
            raise Rejected(Outcome.BENCHMARK_FAILED, str(problem)) from problem
        self._is_heavy |= sample.cpu_seconds > _HEAVY_CPU_SECONDS
        if peak := ran.finished.peak_bytes:
            guarded = {PEAK_MEMORY: peak / 1e6} if PEAK_MEMORY in self._settings.guardrails else {}
            sample = replace(sample, peak_mb=peak / 1e6, secondary={**guarded, **sample.secondary})
        return Reading(**vars(sample), ran=ran, seed=run.seed, printed=MetricSpec(*named, unit))

    def take_holdout(self, side: Side, seed: int, forms: dict[str, MetricFormat]) -> Reading:
        """`forms` are those of the comparison's first run, which fills them in."""
        wall_time, direction = self._settings.wall_time, self.metric.direction
        run = self.prepare(self._ready_for_holdout(side, seed), side, seed, "holdout", role=Role.HOLDOUT)
        try:
            ran = self.runner.run(run.command)
            reader, sample = self._sample(run, ran, lambda best: self.take_holdout(best, seed, forms))
            if forms and reader.key not in forms and not wall_time:
                raise MetricError("The two sides print different metrics.")
            sample = comparable(sample, reader, forms, None if wall_time else MetricFormat("", direction), ())
        except (Rejected, MetricError) as failure:
            raise_if_skipped(failure)
            # Reasons reach the agent, which must learn nothing of the holdout but the verdict.
            raise Rejected(Outcome.HOLDOUT, "The holdout failed to give a result.") from failure
        is_own_metric = reader.metric != self.metric.name and not wall_time
        if is_own_metric and forms[reader.key].direction not in (None, direction):
            sample = replace(sample, value=-sample.value)  # It is judged in the benchmark's direction.
        return Reading(**vars(sample), ran=ran)

    def _sample(
        self, run: Prepared, ran: Ran, again: Callable[[Side], object]
    ) -> tuple[MetricReader, Sample]:
        command, finished = run.command, ran.finished

        def failed(reason: str, outcome: Outcome = Outcome.BENCHMARK_FAILED) -> Rejected:
            return Rejected(outcome, reason, error=ran.report)

        run.curve.end()
        self.outputs[f"{command.label}.log"] = ran.log
        if why := run.curve.hopeless:
            raise Rejected(Outcome.STOPPED_EARLY, f"Stopped early, after {finished.seconds:,.1f} s: {why}.")
        if finished.timed_out:
            raise failed(f"The benchmark timed out after {command.timeout:g} s.", Outcome.TIMEOUT)
        if not finished.ok:
            raise failed(f"The benchmark failed with exit code {finished.exit_code}.")
        if failure := self._unusual(command.role, ran, run.side, again):
            raise failed(f"The benchmark failed: {failure}.")
        run.backlog.flush()
        problems = []
        for reader in sorted(run.readers, key=lambda each: not each.has_metric_line):
            try:
                if command.results and (ran.results.is_written or command.role is not Role.HOLDOUT):
                    reader.feed_results(ran.results.text())  # A holdout may print instead.
                sample = reader.sample(finished.seconds, self._settings.wall_time)
            except MetricError as problem:
                problems.append(str(problem))
            else:
                run.curve.led_to(sample.value)
                return reader, replace(sample, cpu_seconds=finished.cpu_seconds)
        raise failed(problems[0])

    def _unusual(
        self, role: Role, ran: Ran, side: Side, again: Callable[[Side], object]
    ) -> StageFailure | None:
        """A failure inside a pipeline that the best does not show too."""
        habits, key = self._habits, digest(ran.shown, role.value)
        if side is Side.BEST:
            new = habits.unusual(key, ran.hidden)
            if new or key not in habits.failures:
                habits.failures.setdefault(key, set()).update(new)
                self.memory.save(habits)
            for failure in new if role is not Role.HOLDOUT else ():
                if not failure.found_nothing:
                    self._warn(
                        f"in the {role}, {failure}. The unchanged code does that, so a change may too."
                    )
            return None
        if ran.hidden and key not in habits.failures:
            again(Side.BEST)
        return next(iter(habits.unusual(key, ran.hidden)), None)

    def _warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self.listener.warn(f"Warning: {warning}")


def raise_if_skipped(failure: Exception) -> None:
    """For code that makes light of a run's failure: the user's skip is none."""
    if isinstance(failure, Rejected) and failure.outcome is Outcome.SKIPPED:
        raise failure


def untracked_signatures(tree: Tree) -> dict[str, Signature]:
    status = tree.status(whole_folders=True)
    paths = (*status.untracked, *status.ignored)
    return signatures_under(
        tree.root, [path for path in paths if not is_our_file(tree.repository.in_project(path) + "/")]
    )
