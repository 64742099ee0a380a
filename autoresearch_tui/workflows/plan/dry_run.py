"""The Verify phase: runs a plan as the loop will, in the loop's own worktrees, which it leaves ready.

All that `plan` uses of the inside of the loop is in this file.
"""

import itertools
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autoresearch_tui.callbacks import ignore, never
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.paths import PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Budget, Limits
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.status import LiveStatus
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.session import JobListener
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.measuring.methods import if_better_side_by_side, method_for
from autoresearch_tui.measuring.proof import Unmoved, prove_benchmark
from autoresearch_tui.measuring.trees import Trees, guarding_links, private_trees
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.referee.calibration import Calibration, first_impression
from autoresearch_tui.referee.sampling import Sample, Sampler, Side
from autoresearch_tui.referee.verdict import Rules
from autoresearch_tui.system import process
from autoresearch_tui.system.lock import locked
from autoresearch_tui.text import printable
from autoresearch_tui.workflows.new import check_no_session
from autoresearch_tui.workflows.plan import remedies
from autoresearch_tui.workflows.plan.layout import Layout
from autoresearch_tui.workflows.plan.numbers import check_not_timing_a_tool
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.scope import computing_metric
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.removal import remove_workspace
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.sealed import SealedFiles

_FEWEST_RUNS, _MOST_RUNS = 3, 8
_WORKTREES = 3  # The agent's, the best's and the candidate's.
_SAMPLING_SECONDS = 5
_LONG_RUN_SECONDS = 20


class DryRunFailed(UserError):
    def __init__(self, problem: str, cure: str, output: str, at_fault: str) -> None:
        super().__init__(problem, cure)
        self.output = output
        self.at_fault = at_fault
        """The likeliest of set-up, check, metric and scope."""


@dataclass(frozen=True)
class Findings:
    calibration: Calibration
    metric: str
    check_seconds: float
    check_is_blind: bool
    notices: list[str]
    metric_files: list[str]
    """Those in scope that compute the metric."""
    side_by_side: bool
    machine_is_busy: bool = False
    """If so, side by side is chosen untried, and the calibration is of runs alone."""
    direction: Direction | None = None
    """As the benchmark prints it, or as the metric's name suggests."""


@dataclass(frozen=True)
class Watcher:
    """Called from the thread that runs the commands."""

    on_step: Callable[[str], object] = ignore
    on_line: Callable[[str], object] = ignore
    cancelled: Callable[[], bool] = never


class _StepOutput(LiveStatus):
    """Keeps the output of the present step, and passes each line on."""

    def __init__(self, files: SessionFiles, limits: Limits, watcher: Watcher) -> None:
        super().__init__(files, Budget(limits), Mode.ASSISTED, "")
        self.lines: list[str] = []
        self._watcher = watcher

    def relay(self, source: str, line: str, run: int) -> None:
        text = printable(line.rstrip().rpartition("\r")[2])[:1000]
        self.lines.append(text)
        del self.lines[:-400]
        self._watcher.on_line(text)


class DryRun(SessionJob[Findings]):
    """For one use. The session's own folder is not touched."""

    def __init__(self, files: SessionFiles, plan: Plan, given: Settings, watcher: Watcher) -> None:
        self._files, self.plan, self._given, self._on_step = files, plan, given, watcher.on_step
        self._repository = Repository(files.project)
        self._scratch = _scratch(files)
        self._limits = Limits.of(given, Mode.ASSISTED, None, None)
        super().__init__(self._scratch, self._limits, Mode.ASSISTED)
        self.status = self._output = _StepOutput(self._scratch, self._limits, watcher)
        self._is_cancelled = watcher.cancelled
        self._notices: list[str] = []

    def cancelled(self, run: int | None = None) -> bool:
        if self._is_cancelled():
            self.interrupt("asked for")
        return super().cancelled(run)

    def output_of(self, command: str) -> process.Finished:
        with self._opened() as (spec, trees, _):
            self._step("Running your command")
            folder = trees.stage(Side.BEST).project
            finished = process.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=folder,
                env=environment_in(folder, spec),
                timeout=spec.settings.timeout,
                cancelled=self.cancelled,
                on_line=lambda line, _: self.status.relay("benchmark", line, 0),
                owner=spec.owner,
            )
            self.raise_if_cancelled()
            return finished

    def work(self) -> Findings:
        with self._opened() as (spec, trees, benchmark):
            sampler = method_for(Trees(benchmark), side_by_side=True)
            # A benchmark that fails need not wait for the tests, unless they may build what it runs.
            samples = [self._sample(benchmark, sampler, 1)] if "-m pytest" in self.plan.check else []
            began = time.monotonic()
            if spec.settings.check:
                self._step("Running the check")
                with self._telling_if_flaky(partial(benchmark.check, Side.BEST), remedies.can_mend_check):
                    benchmark.check_first()
            check_seconds = time.monotonic() - began
            rules = Rules(self.plan.direction or Direction.LOWER, 0, spec.settings.measuring_budget, {}, None)
            samples = self._samples(benchmark, sampler, samples)
            calibration = first_impression(samples, rules)
            printed = sampler.samples[Side.BEST][-1].printed
            metric = benchmark.metric.name or printed.name or ""
            on_trial = partial(self._step, "Trying both sides at once, to lower the noise")
            at_once = if_better_side_by_side(sampler, calibration, samples, rules, on_trial)
            trees.learn_by_products()
            self._step("Breaking the files in scope, to see that the metric notices")
            head = self._repository.head()
            try:
                noticed = prove_benchmark(benchmark, trees, head, spec.files_in_scope(head), calibration)
            except Unmoved as error:
                raise DryRunFailed(
                    "The metric stays the same when the files in scope are broken, so no change could move it: "
                    f"{error.values}.",
                    "Put the code that is measured in scope, or have the command build it first.",
                    "",
                    "scope",
                ) from error
            assert self.plan.measure is not None
            in_scope = Layout(self._files.project, spec.files_in_scope(head))
            is_blind = bool(self.plan.check) and not noticed
            metric_files = computing_metric(in_scope, self.plan.measure.body, metric)
            return Findings(
                at_once or calibration,
                metric,
                check_seconds,
                is_blind,
                self._notices,
                metric_files,
                at_once is not None,
                at_once is calibration,
                printed.direction or suggested_direction(metric, printed.unit),
            )

    @contextmanager
    def _telling_if_flaky(
        self, again: Callable[[], object], is_worth_it: Callable[[Plan, str], bool]
    ) -> Iterator[None]:
        try:
            yield
        except Rejected:
            output = "\n".join(self._output.lines)
            for _ in range(remedies.TRIES - 1 if is_worth_it(self.plan, output) else 0):
                self._step("That failed. Running it again, in case a test is flaky")
                with suppress(Rejected):
                    again()
                    raise remedies.FlakyTest(output) from None
            raise

    def _sample(self, benchmark: Benchmark, sampler: Sampler, number: int) -> Sample:
        self._step(f"Measuring, run {number}")
        take = partial(sampler.take, Side.BEST, number)
        with self._telling_if_flaky(take, remedies.can_mend_benchmark):
            sample = take()
        if number == 1 and self.plan.measure:
            check_not_timing_a_tool(self.plan.measure, benchmark.outputs["benchmark-best.log"])
        return sample

    def _samples(self, benchmark: Benchmark, sampler: Sampler, samples: list[Sample]) -> list[Sample]:
        def is_enough() -> bool:
            warm = samples[1:]
            if warm and min(sample.seconds for sample in samples) > _LONG_RUN_SECONDS:
                return True
            if len(samples) >= _FEWEST_RUNS and len({sample.value for sample in samples}) == 1:
                return True
            is_time_up = sum(sample.seconds for sample in warm) > _SAMPLING_SECONDS
            return len(warm) >= (_FEWEST_RUNS if is_time_up else _MOST_RUNS)

        while not is_enough():
            samples.append(self._sample(benchmark, sampler, len(samples) + 1))
        # The first run may have had to build, or to fill a cache.
        return samples[1:] if len(samples) > _FEWEST_RUNS else samples

    def _step(self, what: str) -> None:
        self._output.lines.clear()
        self._on_step(what)

    @contextmanager
    def _opened(self) -> Iterator[tuple[SessionSpec, PrivateTrees, Benchmark]]:
        with _exclusively(self._files, self._scratch), ExitStack() as stack:
            spec = self._spec()
            process.end_orphans(spec.owner)
            self._clear_other_trees()
            stack.enter_context(guarding_links(spec, self.warn))
            trees = private_trees(spec, spec.refs, self.warn, agents=1)
            stack.callback(trees.close)
            benchmark = Benchmark(spec, trees, JobListener(self))
            numbers = itertools.count(1)

            def set_up(folder: Path) -> None:
                if spec.settings.setup:
                    self._step(f"Setting up worktree {next(numbers)} of {_WORKTREES}")
                benchmark.set_up(folder)

            try:
                self._step("Making the worktrees")
                try:
                    trees.open(self._repository.head(), set_up)
                except UserError as error:
                    problem = "The set-up failed." if self._output.lines else error.problem
                    raise DryRunFailed(
                        problem, "Mend the set-up.", "\n".join(self._output.lines), "set-up"
                    ) from error
                yield spec, trees, benchmark
            except Stopped as stopped:
                raise UserError("The dry run was interrupted.", "Nothing is saved.") from stopped
            except Rejected as failure:
                part = "check" if failure.outcome == Outcome.FAILED_CHECK else "metric"
                problem = "The unchanged code fails the check." if part == "check" else failure.reason
                cure = f"Mend the {part}, or give the worktree what it lacks."
                raise DryRunFailed(problem, cure, "\n".join(self._output.lines), part) from failure

    def _spec(self) -> SessionSpec:
        scratch, repository = self._scratch, self._repository
        for earlier in (scratch.contract, scratch.settings, scratch.benchmark):
            earlier.unlink(missing_ok=True)
        _, self._notices = self.plan.write(scratch, self._given, for_real=False)
        contract, settings = read_contract(scratch), self.plan.settings(self._given)
        refs, sealed = _refs(repository), SealedFiles.read(scratch)
        spec = SessionSpec(
            scratch,
            contract,
            settings,
            PathGuard(contract),
            sealed,
            repository,
            refs,
            Mode.ASSISTED,
            self._limits,
        )
        preflight.check_commands(spec)
        preflight.check_project(spec, repository.modes(repository.head()))
        return spec

    def _clear_other_trees(self) -> None:
        """A link that is left from another plan would lead this one's set-up into the user's own files."""
        marker = self._scratch.folder / "trees"
        shared, setup = "\0".join(sorted(self.plan.link)), self.plan.setup
        try:
            was_shared, _, was_set_up = marker.read_text().partition("\n")
        except OSError:
            was_shared, was_set_up = "unknown", ""
        if was_shared != shared or not setup.startswith(was_set_up):
            _remove_trees(self._repository)
        marker.write_text(f"{shared}\n{setup}")


def tidy_up(files: SessionFiles, *, keep_trees: bool) -> None:
    """After the last dry run. Does nothing if a session has begun meanwhile."""
    repository = Repository(files.project)
    scratch = _scratch(files)
    if scratch.folder.exists():
        with suppress(UserError), _exclusively(files, scratch):
            if not keep_trees:
                _remove_trees(repository)
            shutil.rmtree(scratch.folder)


def _scratch(files: SessionFiles) -> SessionFiles:
    return SessionFiles(files.project, Repository(files.project, "dry run").private_folder)


def _refs(repository: Repository) -> SessionRefs:
    return SessionRefs(repository, f"{BRANCH_PREFIX}dry-run")


@contextmanager
def _exclusively(files: SessionFiles, scratch: SessionFiles) -> Iterator[None]:
    """The worktrees are the session's, so neither a loop nor a second wizard may be using them."""
    scratch.folder.mkdir(parents=True, exist_ok=True)
    busy = partial(UserError, "Another dry run is under way in this project.", "Wait for it, or end it.")
    with locked(scratch.lock, busy), ExitStack() as stack:
        if files.folder.is_dir():
            stack.enter_context(session_locked(files))
        check_no_session(files)
        yield


def _remove_trees(repository: Repository) -> None:
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    remove_workspace(repository, _refs(repository), ignore)
