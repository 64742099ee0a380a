"""Finds the tournament that a command goes on with, or makes a new one, and holds it while it runs."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.redaction import redact
from autoresearch_tui.system.lock import locked
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.text import numbered, one_line
from autoresearch_tui.workflows.autoreason.entry import Entry
from autoresearch_tui.workflows.autoreason.live_record import LiveRecord
from autoresearch_tui.workflows.autoreason.records import (
    FINAL,
    PAUSED,
    QUIT,
    Live,
    Terms,
    Tournament,
    list_tournaments,
    read_tournament,
)


def find_resumable(
    files: SessionFiles, entry: Entry, say: Callable[[str], object], *, wants_result: bool = False
) -> tuple[Path, Tournament] | None:
    """The latest tournament on the same input, if it is unfinished, may now go further or has the wanted result."""
    key = entry.key
    for found in list_tournaments(files):
        with suppress(UserError):
            record = read_tournament(found.folder)
            if record.key == key:
                break
    else:
        return None
    if record.running:
        raise _already_running(entry)
    if is_over(entry, record) and not (wants_result and _has_same_agents(entry, record)):
        say(f"This starts a new tournament. The last on this input has finished: {found.folder / FINAL}")
        return None
    return found.folder, record


def cost_of_a_call(files: SessionFiles, entry: Entry) -> float | None:
    """The mean in the latest tournament of these agents. Nothing else tells their prices."""
    for found in list_tournaments(files):
        with suppress(UserError):
            record = read_tournament(found.folder)
            if record.cost_usd and record.calls and _has_same_agents(entry, record):
                return record.cost_usd / record.calls
    return None


def _has_same_agents(entry: Entry, record: Tournament) -> bool:
    return (record.writer, record.judge) == (redact(entry.writer_name), redact(entry.judge_name))


def is_over(entry: Entry, record: Tournament) -> bool:
    more_passes = record.stop_reason == "max_passes" and entry.max_passes > record.max_passes
    more_judges = entry.final_judges > record.final_judges and entry.max_passes >= record.max_passes
    goes_further = _has_same_agents(entry, record) and (more_passes or more_judges)
    return bool(record.stop and record.stop.finished) and not goes_further


def create(files: SessionFiles, entry: Entry, terms: Terms) -> tuple[Path, Tournament]:
    now = datetime.now(UTC)
    files.tournaments.mkdir(parents=True, exist_ok=True)
    (files.tournaments / ".gitignore").write_text("*\n")
    slug = re.sub(r"[^a-z0-9]+", "-", entry.path.stem.lower())[:40].strip("-") or "document"
    for name in numbered(f"{now:%Y%m%d-%H%M%S}-{slug}"):
        folder = files.tournaments / name
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder, Tournament(
        name=one_line(entry.path.name),
        key=entry.key,
        seed=secrets.randbits(48),
        created_at=now.isoformat(timespec="seconds"),
        terms=terms,
        judges=entry.judges,
    )


@contextmanager
def holding(folder: Path, record: Tournament, entry: Entry) -> Iterator[LiveRecord]:
    with locked(folder / ".lock", partial(_already_running, entry), patience=0):
        if record.live:
            end_orphans(str(folder))
        for request in (PAUSED, QUIT):
            (folder / request).unlink(missing_ok=True)
        this = LiveState()
        live = Live(pid=this.pid, pid_started=this.pid_started)
        live_record = LiveRecord(folder, record, live)
        with live_record.changing():
            record.halts += bool(record.stop and record.stop.halted)
            record.writer, record.judge = redact(entry.writer_name), redact(entry.judge_name)
            record.max_passes, record.final_judges = entry.max_passes, entry.final_judges
            record.passes = [played for played in record.passes if played.winner]
            record.live, record.stop, record.comparison, record.warnings = live, None, None, []
        yield live_record


def _already_running(entry: Entry) -> UserError:
    return UserError(
        f"A tournament on {entry.path} is running already.",
        "End it with `autoresearch-tui quit`, or start another beside it with --fresh.",
    )
