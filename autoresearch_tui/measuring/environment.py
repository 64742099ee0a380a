"""Makes the user's commands mean in a worktree what they mean in the user's own checkout."""

import os
import re
import shlex
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.scan import remove

PYTHON_RECIPE = '--setup "python3 -m venv .venv && .venv/bin/pip install -e . pytest"'
_RELATIVE_WORD = re.compile(r"(?<![^\s;&|(])[\w.][\w./+-]*(?![^\s;&|)])")
_EDITABLE_INSTALL = re.compile(r"\bpip[\d.]*\s+install\b[^;&|]*\s(?:-e|--editable)\b|setup\.py\s+develop")
_OWN_ENVIRONMENT = re.compile(r"venv|virtualenv|--target|--prefix|conda\s+create")
_NOT_REDIRECTED = re.compile(r"HOME|(OLD)?PWD|TMPDIR|_|(GIT|XDG|AUTORESEARCH)_.*")
_SEARCH_PATH = re.compile(r".*PATH|PERL5LIB|RUBYLIB|R_LIBS.*")
_BUILD_CACHE = re.compile(r"torchinductor_.*|(node|v8)-compile-cache.*|jest(_\w+)?|metro-cache")


def environment_in(folder: Path, rig: Rig | None = None, *first: Path) -> dict[str, str]:
    """A project's own .venv counts as activated. What leads to the session's checkout leads here instead."""
    moved = dict(_redirected(folder, rig)) if rig and folder != rig.repository.project else {}
    venv = folder / ".venv"
    active = {"VIRTUAL_ENV": str(venv)} if (venv / "bin").is_dir() else {}
    places = [*first, *([venv / "bin"] if active else [])]
    path = os.pathsep.join([*map(str, places), moved.get("PATH") or os.environ.get("PATH", os.defpath)])
    return {**moved, **active, "PATH": path}


def _redirected(folder: Path, rig: Rig) -> Iterator[tuple[str, str]]:
    repository = rig.repository
    root = os.path.normpath(folder / repository.in_project("."))

    def redirect(name: str, entry: str) -> str:
        if (inside := _in_checkout(entry, repository)) is None:
            return entry
        moved = os.path.normpath(f"{root}/{inside}") + "/" * entry.endswith("/")
        if holds_scope(entry, repository, rig.guard):
            return moved
        # Data, or an ignored folder of tools, may be in the checkout alone.
        return moved + os.pathsep + entry if _SEARCH_PATH.fullmatch(name) else entry

    for name, value in os.environ.items():
        if "/" in value and not _NOT_REDIRECTED.fullmatch(name):
            new = os.pathsep.join(redirect(name, entry) for entry in value.split(os.pathsep))
            if new != value:
                yield name, new


@lru_cache(maxsize=1024)
def _in_checkout(path: str, repository: Repository) -> str | None:
    if not path.startswith("/"):
        return None
    real = Path(os.path.realpath(path))
    is_inside = real.is_relative_to(repository.root) and not real.is_relative_to(repository.trees_folder)
    return real.relative_to(repository.root).as_posix() if is_inside else None


@lru_cache(maxsize=256)
def holds_scope(path: str, repository: Repository, guard: PathGuard) -> bool:
    """Whether this absolute path is a file in scope in the user's checkout, or a folder there that has one."""
    inside = _in_checkout(path, repository)
    files = repository.git.paths("ls-files", "-z", "--", inside) if inside else []
    return any(guard.judge(repository.in_project(file)) is Access.ALLOWED for file in files)


class TempFolders:
    """A new TMPDIR for each run. Compilers' caches move to the usual one, and later runs find them there."""

    def __init__(self) -> None:
        self._caches: set[Path] = set()

    @contextmanager
    def fresh(self) -> Iterator[dict[str, str]]:
        folder = Path(tempfile.mkdtemp(prefix="ar-"))  # Short, since a socket's path must be.
        try:
            for cache in filter(Path.is_dir, self._caches):
                (folder / cache.name).symlink_to(cache)
            yield {"TMPDIR": str(folder)}
        finally:
            with suppress(OSError):
                for entry in folder.iterdir():
                    if _BUILD_CACHE.fullmatch(entry.name) and not entry.is_symlink():
                        self._caches.add(usual := folder.parent / entry.name)
                        if not usual.exists():
                            entry.rename(usual)
            remove(folder)


def with_uncommitted_programs(command: str, project: Path, committed: Container[str]) -> str:
    """Points at the user's copy of any script that the command names and a worktree lacks."""

    def locate(word: re.Match[str]) -> str:
        path = project / word[0]
        is_script = path.is_file() and (
            os.access(path, os.X_OK) or path.suffix in (".sh", ".py", ".js", ".mjs")
        )
        is_target = command[: word.start()].rstrip().endswith(">")
        named_as_path = "/" in word[0] or "." in word[0]
        lacking = is_script and named_as_path and not is_target and os.path.normpath(word[0]) not in committed
        return shlex.quote(str(path)) if lacking else word[0]

    return _RELATIVE_WORD.sub(locate, command)


def would_redirect_users_install(setup: str) -> bool:
    """Whether set-up would point the user's own Python environment at one of our worktrees."""
    return bool(_EDITABLE_INSTALL.search(setup)) and not _OWN_ENVIRONMENT.search(setup)
