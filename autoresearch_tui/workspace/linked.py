"""Holds on to the user's files behind `link`, which an agent or a benchmark can write from its worktree."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.files import write_atomically
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.scan import remove, signature, signatures_under
from autoresearch_tui.workspace.users_tree import has_same_bytes, save_copies

MOST_BYTES = 100 << 20
_RECORD, _FILES = "signatures.json", "files"


@contextmanager
def holding_linked_files(repository: Repository, links: Sequence[str], say: Say) -> Iterator[None]:
    """What is overwritten or deleted meanwhile is saved afterwards or, after a kill, at the next start."""
    save_changed_linked_files(repository, say)
    try:
        if links:
            _hold(repository, links)
        yield
    finally:
        with suppress(OSError):  # On a full disk the copies stay, for the next start.
            save_changed_linked_files(repository, say)


def save_changed_linked_files(repository: Repository, say: Say) -> None:
    folder = _folder(repository)
    held = json.loads((folder / _RECORD).read_bytes()) if (folder / _RECORD).exists() else {}
    changed, lost = [], []
    for path, before in held.items():
        source, copy = repository.root / path, folder / _FILES / path
        if signature(source) == tuple(before):
            continue
        if not copy.exists() or (source.exists() and copy.samefile(source)):
            lost.append(path)
        elif not has_same_bytes(source, copy):
            changed.append(path)

    def problem(paths: list[str]) -> str:
        return f"Changed or deleted behind a link, by you or by a run: {listed(map(repository.in_project, paths))}."

    if changed:
        why = f"{problem(changed)} What was there before is saved"
        say(save_copies(repository, folder / _FILES, changed, why, is_spare=True))
    if lost:
        say(f"{problem(lost)} That was too large to copy. `--sandbox` makes links read-only.")
    remove(folder)


def _hold(repository: Repository, links: Sequence[str]) -> None:
    folder, room = _folder(repository), MOST_BYTES
    files = dict(_files(repository.root, map(repository.from_root, links), set()))
    folder.mkdir(0o700, parents=True)
    for path, (_, size, _) in sorted(files.items(), key=lambda each: each[1][1]):
        source, copy = (repository.root / path).resolve(), folder / _FILES / path
        room -= size
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            # A hard link needs no room, and outlasts all but a write into the file itself.
            (shutil.copy2 if room >= 0 else os.link)(source, copy)
        except OSError:
            remove(copy)
    write_atomically(folder / _RECORD, json.dumps(files).encode())


def _files(
    root: Path, paths: Iterable[str], entered: set[Path]
) -> Iterator[tuple[str, tuple[int, int, int]]]:
    """With those of the folders that further links lead to."""
    for path in paths:
        if (place := Path(os.path.realpath(root / path))) not in entered:
            entered.add(place)
            for inner, found in signatures_under(root, [path]).items():
                if found and (root / inner).is_file():
                    yield inner, found
                elif found:
                    yield from _files(root, [inner], entered)


def _folder(repository: Repository) -> Path:
    return repository.private_folder / "linked"
