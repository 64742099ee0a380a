"""The job. It works in trees of its own, and removes them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.contract.scaffold import checked_glob
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.job import Job
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.measuring.audit import AuditCommits, Audited, AuditFinding
from autoresearch_tui.measuring.measurer import own_measurer
from autoresearch_tui.measuring.rig import Listener, MetricSpec, Rig
from autoresearch_tui.measuring.trees import guarding_links
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.sampling import MetricError, Progress
from autoresearch_tui.system.lock import locked
from autoresearch_tui.text import listed
from autoresearch_tui.workflows.audit.commits import commits_of, differing, with_one_benchmark, without_tests
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.removal import remove_workspace
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository, cache_folder
from autoresearch_tui.workspace.sealed import SealedFiles

_OF_THE_BENCHMARK = {"regex", "results", "wall_time", "guardrails", "holdout"}


@dataclass(frozen=True)
class Options:
    """Where there is a session, it fills in what is not given."""

    bench: str | None = None
    metric: MetricSpec = field(default_factory=MetricSpec)
    scope: Sequence[str] = ()
    overrides: dict[str, object] = field(default_factory=dict)


class NotMeasured(UserError):
    """The check or the benchmark fails on one side."""

    def __init__(self, failure: Rejected | MetricError) -> None:
        outcome, error = (
            (failure.outcome, failure.error)
            if isinstance(failure, Rejected)
            else (Outcome.BENCHMARK_FAILED, "")
        )
        self.finding = AuditFinding(outcome, str(failure), True, error)
        said = f"{failure}\n{error}\n" if error else str(failure)
        if outcome is Outcome.BASE_FAILED:
            super().__init__(
                f"The base cannot be measured. {said}",
                "Commands run in a private worktree that holds only committed files and the scripts that they name. "
                "Share ignored files with `--link PATH`, or install packages and submodules with `--setup CMD`.",
            )
        else:
            super().__init__(f"The base works, but the change does not. {said}", "Mend that and commit.")


class RangeAudit(Job[Audited]):
    """A screen can read `watch.step` and `watch.reached` from any thread."""

    def __init__(self, files: SessionFiles, commits: str, options: Options) -> None:
        if options.overrides.get("in_place"):
            raise UserError(
                "Two commits are never audited in your checkout.",
                "Leave out `--in-place`, and use `--link PATH` or `--setup CMD` for what git ignores.",
            )
        self._repository = Repository(files.project, "audit")
        self.base, self.head = commits_of(self._repository, commits)
        self.rig = _rig(files, self._repository, options)
        preflight.check_commands(self.rig)
        modes = self._repository.modes(
            self.head
        )  # Only a command that fails shows that a submodule is needed.
        preflight.check_project(
            self.rig, {path: mode for path, mode in modes.items() if mode != SUBMODULE_MODE}
        )
        self.watch = Watch(self)
        self._chosen_scope = bool(options.scope)

    def work(self) -> Audited:
        repository = self._repository
        refs = SessionRefs(repository, f"{BRANCH_PREFIX}measuring")
        busy = UserError("Another audit is measuring this project.", "Wait for it to end.")
        if read_live(self.rig.files.live):
            self.warn("A loop is running here. Each of the two will add to the other's noise.")
        with locked(cache_folder() / f"{repository.trees_folder.name}.lock", lambda: busy):
            if repository.private_folder.exists():  # After a kill.
                remove_workspace(repository, refs, self.warn)
            repository.private_folder.mkdir(parents=True)
            try:
                return self._audit()
            except (Rejected, MetricError) as failure:
                raise NotMeasured(failure) from failure
            finally:
                remove_workspace(repository, refs, self.warn)
                with suppress(OSError):
                    repository.private_folder.parent.rmdir()

    def _audit(self) -> Audited:
        rig, repository, contract = self.rig, self._repository, self.rig.contract
        changed = differing(repository, self.base, self.head)
        if not changed:
            raise UserError("No file in this folder differs.", "Run it in the repository's root.")
        commands = "\n".join(command for label, command in rig.commands() if label != "check")
        named = [path for path in changed if path in contract.scope or literal_glob(path) in contract.scope]
        old, new, notes = with_one_benchmark(
            repository, self.base, self.head, commands, rig.settings.check or "", named
        )
        if not self._chosen_scope:
            code = without_tests(differing(repository, old, new))
            globs = (literal_glob(path) for path in code if rig.guard.judge(path) is Access.OUT_OF_SCOPE)
            contract = replace(contract, scope=(*contract.scope, *globs))
            rig = replace(rig, contract=contract, guard=PathGuard(contract))
        if self.head == repository.head() and (
            edited := repository.git.paths("diff", "--name-only", "-z", "HEAD", "--", repository.prefix)
        ):
            notes.append(f"Uncommitted changes were not measured: {listed(edited)}.")
        self.watch.enter(Phase.PREPARING, f"{self.base.commit[:7]} and {self.head.commit[:7]}")
        with guarding_links(rig, self.watch.warn), own_measurer(rig, old, self.watch) as measurer:
            metric = MetricSpec(contract.metric, contract.direction, contract.unit)
            audited = measurer.serve(AuditCommits(metric, old, new))
        audited.notes[:0] = notes
        return audited

    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        self.watch.interrupted = how


class Watch(Listener):
    def __init__(self, job: RangeAudit) -> None:
        self._job = job
        self.step, self.reached, self.interrupted = "", Progress(0, None, 0), ""

    def cancelled(self) -> bool:
        return bool(self.interrupted)

    def raise_if_cancelled(self) -> None:
        if self.interrupted:
            raise UserError(f"The audit was cancelled ({self.interrupted}).", "Nothing has changed.")

    def enter(self, phase: Phase, detail: str | None = None) -> None:
        step = f"{phase.capitalize()}: {detail}" if detail else phase.capitalize()
        if step != self.step:
            self.step = step
            self._job.say(step)

    def progress(self, progress: Progress) -> None:
        self.reached = progress

    def warn(self, text: str) -> None:
        self._job.warn(text)


def _rig(files: SessionFiles, repository: Repository, options: Options) -> Rig:
    bench = (options.bench or "").strip()
    settings, contract, sealed = Settings(), Contract(""), {}
    if files.contract.exists() and files.benchmark.exists():
        spec = spec_as_started(files, {})
        settings, contract, sealed = spec.settings, spec.contract, spec.sealed.files
        if bench:
            settings = Settings.validated(settings.model_dump(exclude_unset=True, exclude=_OF_THE_BENCHMARK))
            contract = replace(contract, metric=None, direction=None, unit="")
    elif not bench:
        raise UserError(
            "There is no session here whose benchmark could be used.",
            'Name one, as in `--bench "python bench.py"`. If it prints no metric, add `--wall-time`.',
        )
    if (metric := options.metric).name not in (None, contract.metric):
        contract = replace(contract, metric=metric.name, direction=None, unit="")
    contract = replace(
        contract,
        direction=metric.direction or contract.direction,
        unit=metric.unit or contract.unit,
        scope=tuple(checked_glob(glob, files.project) for glob in options.scope) or contract.scope,
    )
    settings = settings.overridden(**options.overrides | {"in_place": False})
    if bench:
        sealed = sealed | Rig.of(repository, bench, settings, ()).sealed.files
    rig = Rig(files, contract, settings, PathGuard(contract), SealedFiles(sealed), repository)
    rig.learn_secrets()
    return rig
