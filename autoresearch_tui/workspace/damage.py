"""Files and folders whose owner has lost the rights that git needs, and how to be rid of them."""

import shutil
from collections.abc import Container
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.workspace.scan import Scan

DELETED = "deleted its worktree"


class Damaged(UserError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The check or benchmark {what}.", "Mend that, then start again.")


def unlock(root: Path, unentered: Container[str] = (), spared: Container[str] = ()) -> list[str]:
    """Gives the owner's rights back, and returns where."""
    return Scan(root, unentered, spared, unlocks=True).locked


def remove(path: Path) -> None:
    """Removes all that can be removed, read-only folders too."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists() and unlock(path):
        shutil.rmtree(path, ignore_errors=True)
