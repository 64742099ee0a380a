"""A change to one file: shown first, then made."""

import difflib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import save_users_file

_PIECE = re.compile(r"\s*[}\]],?|\s*[^,{}\[\]\n]*[,{\[]?")


@dataclass(frozen=True)
class PlannedChange:
    path: Path
    before: bytes | None
    after: bytes | None
    """None: there is no file."""
    shows_lines: bool = False

    def describe(self) -> str:
        verb = "create" if self.before is None else "delete" if self.after is None else "change"
        here = Path.cwd()
        lines = [f"{verb} {self.path.relative_to(here) if self.path.is_relative_to(here) else self.path}"]
        if self.shows_lines:
            lines += [f"    {line}" for line in _differences(self.before, self.after)]
        return "\n".join(lines)


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def apply(changes: Sequence[PlannedChange]) -> None:
    """All of them, or none."""
    for change in changes:
        if content_of(change.path) != change.before:
            raise UserError(f"{change.path} has changed meanwhile, so nothing was done.", "Run this again.")
        if change.before is not None and not os.access(change.path, os.W_OK):
            raise UserError(f"{change.path} is read-only, so nothing was done.", "Make it writable.")
    done: list[PlannedChange] = []
    try:
        for change in changes:
            _put(change.path, change.after)
            done.append(change)
    except BaseException:
        for change in reversed(done):
            _put(change.path, change.before)
        raise


def remove_empty_folders(path: Path, top: Path) -> None:
    with suppress(OSError):
        for folder in path.parents:
            if folder.is_relative_to(top) and folder.exists():
                folder.rmdir()


def _put(path: Path, content: bytes | None) -> None:
    path = path.resolve()
    if content is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        save_users_file(path, content)


def _differences(before: bytes | None, after: bytes | None) -> list[str]:
    """What comes and goes, without its neighbours: even the rest of a line may hold the user's keys."""
    old, new = (_PIECE.findall((text or b"").decode(errors="replace")) for text in (before, after))
    plain_old, plain_new = ([piece.strip(", \t\r\n") for piece in side] for side in (old, new))
    matcher = difflib.SequenceMatcher(None, plain_old, plain_new)
    shown = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            for sign, pieces in (("-", old[old_start:old_end]), ("+", new[new_start:new_end])):
                lines = "".join(pieces).splitlines()
                shown += [f"{sign} {line}" for line in lines if line.strip(", \t")]
    return shown
