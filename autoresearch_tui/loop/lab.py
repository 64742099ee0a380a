"""Opens a session for work: takes its lock, tidies up after a killed loop, and hands out the parts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import filelock

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.repair import set_torn_line_aside
from autoresearch_tui.loop.bench import Bench
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.gates import check_clean, check_no_other_loop
from autoresearch_tui.loop.ledger import Ledger
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.recorder import Recorder
from autoresearch_tui.system.process import end_orphans
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.abandoned import note_place, remove_abandoned_trees
from autoresearch_tui.workspace.base import Say, Workspace
from autoresearch_tui.workspace.in_place import InPlace, was_left_in_place
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.removal import save_unfinished_turn
from autoresearch_tui.workspace.spare import SpareCopy


@dataclass(frozen=True, slots=True)
class Lab:
    brief: Brief
    workspace: Workspace
    bench: Bench
    recorder: Recorder
    pulse: Pulse
    say: Say
    ledger: Ledger
    on_exit: ExitStack


@contextmanager
def locked(files: SessionFiles, patience: float = 0.5) -> Iterator[None]:
    """The system releases this lock when its holder dies, however that happens."""
    lock = filelock.FileLock(files.lock)
    try:
        lock.acquire(timeout=patience)
    except filelock.Timeout:
        check_no_other_loop(files)
        raise UserError(
            "A loop is already starting on this session.", "Watch it with `autoresearch-tui`."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_lab(brief: Brief, pulse: Pulse, say: Say, *, agents: int | None = None) -> Iterator[Lab]:
    """`agents` is how many need a tree to edit; by default, as many as the settings say."""
    files, settings, repository = brief.files, brief.settings, brief.repository
    with locked(files, 600 if pulse.is_taking_over else 0.5), ExitStack() as stack:
        stack.callback(pulse.end)
        pulse.live.asks_before_keep = settings.ask_before_keep
        pulse.begin()
        repository.hide_our_files()
        if orphans := end_orphans(brief.owner):
            say(f"Ended {counted(orphans, 'process', 'processes')} left by an earlier loop.")
        brief.refs.clear_stale_locks()
        for log in (files.log, files.events):
            if aside := set_torn_line_aside(log):
                say(f"The last line of {log.name} was torn; it is set aside in {aside.name}.")
        workspace: Workspace = InPlace(repository, brief.refs, say)
        if was_left_in_place(repository):
            workspace.close()
            say("Your checkout, which a killed loop had detached, is back where it was.")
            check_clean(brief, strict=False)
        note_place(repository)
        remove_abandoned_trees(repository, partial(save_unfinished_turn, workspace))
        if not settings.in_place:
            agents = settings.parallel if agents is None else agents
            workspace = private_trees(brief, say, agents=agents, station=None if settings.ray else 1)
        stack.callback(workspace.close)
        recorder = Recorder(brief)
        recorder.open()
        recorder.spare.save_inputs(brief.sealed)
        stack.callback(_save_notes, recorder.spare)
        yield Lab(brief, workspace, Bench(brief, workspace, pulse), recorder, pulse, say, Ledger(), stack)


def _save_notes(spare: SpareCopy) -> None:
    with suppress(OSError):  # A full disk must not hide why the loop stopped.
        spare.save_notes()


def private_trees(brief: Brief, say: Say, *, agents: int, station: int | None = 1) -> PrivateTrees:
    return PrivateTrees(
        brief.repository,
        brief.refs,
        say,
        sealed=brief.sealed.for_trees(brief.files),
        sealed_for_agent=brief.sealed_for_agent,
        setup=brief.settings.setup,
        links=brief.settings.link,
        agents=agents,
        station=station,
    )
