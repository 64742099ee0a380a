"""Opens a session for work: takes its lock, tidies up after a killed loop, and hands out the parts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.jobs.budget import Budget
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.status import LiveStatus
from autoresearch_tui.journal.repair import set_torn_line_aside
from autoresearch_tui.loop.measure.benchmark import Benchmark
from autoresearch_tui.loop.preflight import check_clean
from autoresearch_tui.loop.record.lock import RecordLock
from autoresearch_tui.loop.record.recorder import Recorder
from autoresearch_tui.loop.sandbox import hidden
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.abandoned import note_place, remove_abandoned_trees
from autoresearch_tui.workspace.base import Say, Workspace
from autoresearch_tui.workspace.in_place import InPlace, was_left_in_place
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.shared_venv import SharedVenv
from autoresearch_tui.workspace.spare import SpareCopy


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
        if notice := hidden.notice(spec):
            say(notice)
        if orphans := end_orphans(spec.owner):
            say(f"Ended {counted(orphans, 'process', 'processes')} left by an earlier loop.")
        spec.refs.clear_stale_locks()
        for log in (files.log, files.events):
            if aside := set_torn_line_aside(log):
                say(f"The last line of {log.name} was torn; it is set aside in {aside.name}.")
        workspace: Workspace = InPlace(repository, spec.refs, say)
        if was_left_in_place(repository):
            workspace.close()
            say("Your checkout, which a killed loop had detached, is back where it was.")
            check_clean(spec, strict=False)
        note_place(repository)
        remove_abandoned_trees(repository, workspace.save_unfinished_turn)
        if not settings.in_place:
            agents = settings.parallel if agents is None else agents
            workspace = private_trees(spec, say, agents=agents, measurer=None if settings.ray else 1)
        stack.callback(workspace.close)
        recorder = Recorder(spec)
        recorder.open()
        recorder.spare.save_inputs(spec.sealed)
        stack.callback(_save_notes, recorder.spare)
        yield OpenSession(
            spec, job, workspace, Benchmark(spec, workspace, job), recorder, RecordLock(), stack
        )


def _save_notes(spare: SpareCopy) -> None:
    with suppress(OSError):  # A full disk must not hide why the loop stopped.
        spare.save_notes()


def private_trees(spec: SessionSpec, say: Say, *, agents: int, measurer: int | None = 1) -> PrivateTrees:
    commands = "\n".join(command for label, command in spec.commands() if label != "agent")
    return PrivateTrees(
        spec.repository,
        spec.refs,
        say,
        sealed=spec.sealed.for_trees(spec.files),
        sealed_for_agent=spec.sealed_for_agent,
        setup=spec.settings.setup,
        links=spec.settings.link,
        venv=SharedVenv.find(spec.repository, spec.settings.setup or "", spec.settings.link, commands),
        commit_hooks=spec.settings.commit_hooks,
        agents=agents,
        measurer=measurer,
    )
