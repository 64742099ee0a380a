"""The Verify phase: runs a plan as the loop will, in the loop's own worktrees, which it leaves ready.

All that `plan` uses of the inside of the loop is in this file.
"""

import itertools
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.paths import PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.bench import Bench
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.lab import locked, private_trees
from autoresearch_tui.loop.limits import Limits
from autoresearch_tui.loop.proof import prove_benchmark
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.stops import Stopped, quit_requested
from autoresearch_tui.loop.surroundings import environment_in
from autoresearch_tui.metric import Direction
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.calibration import Calibration, first_impression
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.referee.verdict import Rules
from autoresearch_tui.system import process
from autoresearch_tui.text import printable
from autoresearch_tui.workflows.new import check_no_session
from autoresearch_tui.workflows.plan.plan import Plan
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


@dataclass(frozen=True)
class Watcher:
    """Called from the thread that runs the commands."""

    on_step: Callable[[str], object] = len
    on_line: Callable[[str], object] = len
    cancelled: Callable[[], bool] = bool


class _ListeningPulse(Pulse):
    """Keeps the output of the present step, and passes each line on."""

    def __init__(self, files: SessionFiles, limits: Limits, watcher: Watcher) -> None:
        super().__init__(files, limits, "assisted", "")
        self.lines: list[str] = []
        self._watcher = watcher

    def cancelled(self, run: int | None = None) -> bool:
        if self._watcher.cancelled():
            self.request_stop(quit_requested("asked for"))
        return super().cancelled(run)

    def relay(self, source: str, line: str, run: int) -> None:
        text = printable(redact(line.rstrip().rpartition("\r")[2][:1000]))
        self.lines.append(text)
        del self.lines[:-400]
        self._watcher.on_line(text)


class DryRun:
    """For one use. The session's own folder is not touched."""

    def __init__(self, files: SessionFiles, plan: Plan, given: Settings, watcher: Watcher) -> None:
        self._files, self.plan, self._given, self._on_step = files, plan, given, watcher.on_step
        self._repository = Repository(files.project)
        self._scratch = _scratch(files)
        self._limits = Limits.of(given, "assisted", None, None)
        self._pulse = _ListeningPulse(self._scratch, self._limits, watcher)
        self._notices: list[str] = []

    def output_of(self, command: str) -> process.Finished:
        with self._opened() as (brief, trees, _):
            self._step("Running your command")
            folder = trees.stage(Side.BEST).project
            finished = process.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=folder,
                env=environment_in(folder),
                timeout=brief.settings.timeout,
                cancelled=self._pulse.cancelled,
                on_line=lambda line, _: self._pulse.relay("benchmark", line, 0),
                owner=brief.owner,
            )
            self._pulse.raise_if_cancelled()
            return finished

    def run(self) -> Findings:
        with self._opened() as (brief, trees, bench):
            began = time.monotonic()
            if brief.settings.check:
                self._step("Running the check")
                bench.check_first()
            check_seconds = time.monotonic() - began
            rules = Rules(
                self.plan.direction or Direction.LOWER, 0, brief.settings.measuring_budget, {}, None
            )
            calibration = first_impression(self._samples(bench), rules)
            metric = bench.metric or (bench.last_reading and bench.last_reading.metric) or ""
            trees.learn_by_products()
            self._step("Breaking the files in scope, to see that the metric notices")
            head = self._repository.head()
            try:
                noticed = prove_benchmark(bench, trees, head, brief.files_in_scope(head), calibration)
            except UserError as error:
                raise DryRunFailed(
                    "The metric stays the same when the files in scope are broken, so no change could move it.",
                    "Put the code that is measured in scope, or have the command build it first.",
                    "",
                    "scope",
                ) from error
            return Findings(
                calibration, metric, check_seconds, bool(self.plan.check) and not noticed, self._notices
            )

    def _samples(self, bench: Bench) -> list[Sample]:
        samples: list[Sample] = []

        def is_enough() -> bool:
            warm = samples[1:]
            if warm and min(sample.seconds for sample in samples) > _LONG_RUN_SECONDS:
                return True
            if len(samples) >= _FEWEST_RUNS and len({sample.value for sample in samples}) == 1:
                return True
            is_time_up = sum(sample.seconds for sample in warm) > _SAMPLING_SECONDS
            return len(warm) >= (_FEWEST_RUNS if is_time_up else _MOST_RUNS)

        while not is_enough():
            self._step(f"Measuring, run {len(samples) + 1}")
            samples.append(bench.take(Side.BEST, len(samples) + 1))
        # The first run may have had to build, or to fill a cache.
        return samples[1:] if len(samples) > _FEWEST_RUNS else samples

    def _step(self, what: str) -> None:
        self._pulse.lines.clear()
        self._on_step(what)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Brief, PrivateTrees, Bench]]:
        with _exclusively(self._files, self._scratch), ExitStack() as stack:
            brief = self._brief()
            process.end_orphans(brief.owner)
            self._clear_other_trees()
            trees = private_trees(brief, len, agents=1)
            stack.callback(trees.close)
            bench = Bench(brief, trees, self._pulse)
            numbers = itertools.count(1)

            def set_up(folder: Path) -> None:
                if brief.settings.setup:
                    self._step(f"Setting up worktree {next(numbers)} of {_WORKTREES}")
                bench.set_up(folder)

            try:
                self._step("Making the worktrees")
                try:
                    trees.open(self._repository.head(), set_up)
                except UserError as error:
                    problem = "The set-up failed." if self._pulse.lines else error.problem
                    raise DryRunFailed(
                        problem, "Mend the set-up.", "\n".join(self._pulse.lines), "set-up"
                    ) from error
                yield brief, trees, bench
            except Stopped as stopped:
                raise UserError("The dry run was interrupted.", "Nothing is saved.") from stopped
            except Rejected as failure:
                part = "check" if failure.outcome == "failed_check" else "metric"
                problem = "The unchanged code fails the check." if part == "check" else failure.reason
                cure = f"Mend the {part}, or give the worktree what it lacks."
                raise DryRunFailed(problem, cure, "\n".join(self._pulse.lines), part) from failure

    def _brief(self) -> Brief:
        scratch, repository = self._scratch, self._repository
        for earlier in (scratch.contract, scratch.settings, scratch.benchmark):
            earlier.unlink(missing_ok=True)
        _, self._notices = self.plan.write(scratch, self._given, for_real=False)
        contract, settings = read_contract(scratch), self.plan.settings(self._given)
        refs, sealed = _refs(repository), SealedFiles.read(scratch)
        brief = Brief(
            scratch,
            contract,
            settings,
            PathGuard(contract),
            sealed,
            repository,
            refs,
            "assisted",
            self._limits,
        )
        gates.check_commands(brief)
        gates.check_project(brief, repository.modes(repository.head()))
        return brief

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
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(scratch))
        except UserError:
            raise UserError(
                "Another dry run is under way in this project.", "Wait for it, or end it."
            ) from None
        if files.folder.is_dir():
            stack.enter_context(locked(files))
        check_no_session(files)
        yield


def _remove_trees(repository: Repository) -> None:
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    remove_workspace(repository, _refs(repository), len)
