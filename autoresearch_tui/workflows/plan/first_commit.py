"""Gives a folder without any history, such as an unpacked release, the commit that experiments start from."""

import os
from pathlib import Path

from autoresearch_tui.contract.paths import is_by_product
from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.repository import Repository

_LEFT_OUT = (".git", "node_modules", ".venv", "venv", "target", "__pycache__")
_MOST_FILES = 20_000


def files_to_commit(project: Path) -> int:
    """About how many. Zero if it has a history, or is too much to be one project."""
    try:
        repository = Repository(project)
        if repository.find("HEAD") or repository.root != project:
            return 0
    except UserError:
        pass
    count = 0
    for _, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        if (count := count + len(names)) > _MOST_FILES:
            return 0
    return 0 if Path.home().is_relative_to(project) else count


def make_first_commit(project: Path) -> None:
    """Leaves out what is ignored, installed or built, and secrets."""
    git = Git(project)
    git.run("init", "-q")
    found = git.paths(
        "ls-files", "-z", "--others", "--exclude-standard", *(f"-x{name}/" for name in _LEFT_OUT)
    )
    paths = [path for path in found if not (is_protected(path) or is_by_product(path) or path.endswith("/"))]
    git.run("update-index", "--add", "-z", "--stdin", stdin="".join(f"{path}\0" for path in paths))
    message = "Start from the files as they are"
    Repository(project).committer.run("commit", "-q", "--no-gpg-sign", "-m", message)
