"""Moves a session's files out of the way. Nothing in them needs to be valid."""

import filecmp
import os
import shutil
from pathlib import Path

from autoresearch_tui.files import SessionFiles, timed_path


def session_entries(files: SessionFiles) -> list[Path]:
    """The contract first and the log last: half moved, a session can neither start nor be replaced."""
    staying = (files.security, files.tournaments, files.lock, files.pause_sentinel, files.held, files.live)
    entries = (
        [path for path in files.folder.iterdir() if path not in staying] if files.folder.is_dir() else []
    )
    return sorted(entries, key=lambda path: (path != files.contract, path == files.log))


def is_half_archived(files: SessionFiles) -> bool:
    return _draft(files).is_dir() and not files.contract.exists()


def save_spare_logs(files: SessionFiles, private_folder: Path) -> None:
    """Where the log is damaged or deleted, the loop's own copy may be the only good one."""
    for spare in private_folder.glob("*.jsonl"):
        if not (files.log.is_file() and filecmp.cmp(spare, files.log, shallow=False)):
            shutil.copyfile(spare, files.folder / f"{spare.name}.spare")


def archive_files(files: SessionFiles) -> Path:
    """Gathers them under a passing name, so that a move that was cut short is finished by the next."""
    for passing in (files.pause_sentinel, files.live):
        passing.unlink(missing_ok=True)
    draft, entries = _draft(files), session_entries(files)
    if any(os.path.lexists(draft / entry.name) for entry in entries):
        draft.rename(timed_path(files.archive))
    draft.mkdir(parents=True, exist_ok=True)
    for entry in entries:
        if entry.is_symlink():  # A relative link would lead nowhere from its new place.
            (draft / entry.name).symlink_to(os.path.realpath(entry))
            entry.unlink()
        else:
            shutil.move(entry, draft / entry.name)
    return draft.rename(timed_path(files.archive))


def _draft(files: SessionFiles) -> Path:
    return files.archive / "unfinished"
