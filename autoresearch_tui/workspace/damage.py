"""Files and folders whose owner has lost the rights that git needs, and how to be rid of them."""

import os
import shutil
import stat
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.errors import UserError

DELETED = "deleted its worktree"


class Damaged(UserError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The check or benchmark {what}.", "Mend that, then start again.")


def locked_paths(root: Path, unentered: Container[str] = ()) -> Iterator[str]:
    """Folders end in a slash, and are yielded before they are entered. Links are never followed.

    It goes by the mode and not by trying, so that root gets the same verdicts as anybody else.
    """
    if _is_locked(root):
        yield "./"
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(f"{root}/{folder}"))
        except OSError:
            continue
        for entry in entries:
            try:
                mode = entry.stat(follow_symlinks=False).st_mode
            except OSError:
                continue
            if stat.S_ISDIR(mode):
                path = f"{folder}{entry.name}/"
                if mode & stat.S_IRWXU != stat.S_IRWXU:
                    yield path
                if path not in unentered and entry.name != ".git":
                    folders.append(path)
            elif not mode & stat.S_IRUSR:
                yield folder + entry.name


def _is_locked(folder: Path) -> bool:
    try:
        return folder.lstat().st_mode & stat.S_IRWXU != stat.S_IRWXU
    except OSError:
        return False


def unlock(root: Path, unentered: Container[str] = (), spared: Container[str] = ()) -> list[str]:
    """Gives the owner's rights back, and returns where."""
    unlocked = []
    for path in locked_paths(root, unentered):
        if path not in spared:
            rights = stat.S_IRWXU if path.endswith("/") else stat.S_IRUSR | stat.S_IWUSR
            with suppress(OSError):  # It may be another user's, such as a container's.
                (root / path).chmod((root / path).stat().st_mode | rights)
                unlocked.append(path)
    return sorted(unlocked)


def remove(path: Path) -> None:
    """Removes all that can be removed, read-only folders too."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists() and unlock(path):
        shutil.rmtree(path, ignore_errors=True)
