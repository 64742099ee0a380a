"""Opens a session for work: takes its lock, tidies up after a killed loop, and hands out the parts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.jobs.budget import Budget
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.jobs.status import LiveStatus
from autoresearch_tui.journal.repair import set_torn_line_aside
from autoresearch_tui.loop.preflight import check_clean
from autoresearch_tui.loop.record.lock import RecordLock
from autoresearch_tui.loop.record.recorder import Recorder
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring import sandbox
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.results_file import put_back_after_a_kill
from autoresearch_tui.measuring.rig import Listener
from autoresearch_tui.measuring.trees import guarding_links, private_trees
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.checkout import tell_of_lifted_change
from autoresearch_tui.workspace.in_place import InPlace, was_left_in_place
from autoresearch_tui.workspace.removal import note_place, remove_abandoned_trees


@dataclass(frozen=True, slots=True)
class OpenSession:
    spec: SessionSpec
    job: SessionJob[Any]
    workspace: Workspace
    benchmark: Benchmark
    recorder: Recorder
    lock: RecordLock
    on_exit: ExitStack

    @property
    def history(self) -> Session:
        return self.recorder.history

    @property
    def status(self) -> LiveStatus:
        return self.job.status

    @property
    def budget(self) -> Budget:
        return self.job.budget


@contextmanager
def open_session(
    spec: SessionSpec, job: SessionJob[Any], *, agents: int | None = None
) -> Iterator[OpenSession]:
    """`agents` is how many need a tree to edit; by default, as many as the settings say."""
    files, settings, repository, say = spec.files, spec.settings, spec.repository, job.warn
    job.status.live.asks_before_keep = settings.ask_before_keep
    with job.holding_session(), ExitStack() as stack:
        repository.hide_our_files()
        if notice := sandbox.notice(spec):
            say(notice)
        if orphans := end_orphans(spec.owner):
            say(f"Ended {counted(orphans, 'process', 'processes')} left by an earlier loop.")
        spec.refs.clear_stale_locks()
        for log in (files.log, files.events):
            if aside := set_torn_line_aside(log):
                say(f"The last line of {log.name} was torn; it is set aside in {aside.name}.")
        put_back_after_a_kill(spec.repository, settings.results, say)
        stack.enter_context(guarding_links(spec, say))
        workspace: Workspace = InPlace(repository, spec.refs, say)
        if was_left_in_place(repository):
            workspace.close()
            say("Your checkout, which a killed loop had detached, is back where it was.")
            check_clean(spec, strict=False)
        tell_of_lifted_change(repository, say)
        note_place(repository)
        remove_abandoned_trees(repository, workspace.save_unfinished_turn)
        if spec.has_fresh_trees:
            agents = settings.parallel if agents is None else agents
            workspace = private_trees(
                spec, spec.refs, say, agents=agents, measurer=None if settings.ray else 1
            )
        stack.callback(workspace.close)
        recorder = Recorder(spec, say)
        recorder.open()
        recorder.spare.save_inputs(spec.sealed)
        stack.callback(_save_notes, recorder.spare)
        yield OpenSession(
            spec, job, workspace, Benchmark(spec, workspace, JobListener(job)), recorder, RecordLock(), stack
        )


def _save_notes(spare: SpareCopy) -> None:
    with suppress(OSError):  # A full disk must not hide why the loop stopped.
        spare.save_notes()


class JobListener(Listener):
    """Shows measuring in the job's live status, and lets the job's requests end it."""

    def __init__(self, job: SessionJob[Any]) -> None:
        self._job = job

    @property
    def run(self) -> int:
        return self._job.status.run

    @property
    def is_out_of_time(self) -> bool:
        return self._job.budget.seconds_left == 0

    def cancelled(self) -> bool:
        return self._job.cancelled()

    def raise_if_cancelled(self) -> None:
        self._job.raise_if_cancelled()

    def enter(self, phase: Phase, detail: str | None = None) -> None:
        self._job.status.enter(phase, detail)

    def progress(self, progress: Progress) -> None:
        self._job.status.progress(progress)

    def pair(self, gain_pct: float) -> None:
        if (status := self._job.status).is_in_view:
            status.live.pair_gains_pct = f"{status.live.pair_gains_pct} {gain_pct:.3g}".strip()

    def curves(self, as_json: str) -> None:
        status = self._job.status
        if status.is_in_view if as_json else status.live.curves_run == status.run:
            status.live.curves, status.live.curves_run = as_json, status.run

    def lines_of(self, label: str) -> Callable[[str], object]:
        return partial(self._job.status.relay, label, run=self.run)

    def say(self, text: str) -> None:
        self._job.say(text)

    def warn(self, text: str) -> None:
        self._job.warn(text)
