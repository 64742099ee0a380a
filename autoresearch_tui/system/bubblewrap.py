"""Builds bubblewrap's command lines, and finds out whether they work here."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line

_OWN_PROCESSES = "--unshare-pid"
_TAKE_A_SOURCE = ("--bind", "--ro-bind", "--overlay-src")
_GPUS = ("nvidia*", "dri", "kfd", "dxg", "accel*")


class Mounts:
    """The files as one command sees them: all read-only, but for what is said here.

    What is said of a path outranks what is said of its parents, and what was said of it earlier.
    """

    def __init__(self) -> None:
        self._mounts: dict[Path, list[object]] = {}
        self._hidden: set[Path] = set()

    def read(self, path: Path, source: Path | None = None) -> None:
        self._mount(path, "--ro-bind", source or path, path)

    def write(self, path: Path, source: Path | None = None) -> None:
        self._mount(path, "--bind", source or path, path)

    def link(self, path: Path) -> None:
        """Makes a link again, in a scratch folder. Mounted, its target would show what is hidden in it."""
        self._mount(path, "--symlink", path.readlink(), path)

    def scratch(self, folder: Path) -> None:
        self._mount(folder, "--tmpfs", folder)

    def overlay(self, folder: Path) -> None:
        """It can be written, and the writes are lost. Only where `can_overlay` says so."""
        self._mount(folder, "--overlay-src", folder, "--tmp-overlay", folder)

    def hide(self, path: Path) -> None:
        if path.is_dir():
            self.scratch(path)
            self._hidden.add(path)
        elif path.exists():
            self.read(path, Path(os.devnull))

    def command(self, command: Sequence[str], cwd: Path, *, network: bool) -> list[str]:
        words: list[object] = [_program(), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        words += [_OWN_PROCESSES, "--unshare-ipc", *([] if network else ["--unshare-net"])]
        if os.geteuid() == 0:  # Or it could unmount what hides a path. It still reads other users' files.
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE"]
        for device in (path for pattern in _GPUS for path in Path("/dev").glob(pattern)):
            words += ["--dev-bind", device, device]
        for path in sorted(self._mounts, key=lambda path: len(path.parts)):
            words += self._mounts[path]
        for path in self._hidden:
            words += ["--remount-ro", path]
        return [*map(str, words), "--chdir", str(cwd), "--", *command]

    def _mount(self, path: Path, *words: object) -> None:
        self._mounts[path] = list(words)
        self._hidden.discard(path)


def mounting(
    command: Sequence[str], folder: Path, at: Path, moved: Callable[[str], str], cwd: str
) -> list[str]:
    """The same command, with `folder` at that empty folder. `moved` respells a path for that."""
    if is_confined(command):  # Some systems allow no bubblewrap inside another, so its own does the move.
        pairs = zip(["", *command], command, strict=False)
        return [word if before in _TAKE_A_SOURCE else moved(word) for before, word in pairs]
    return [*unconfined(), "--bind", str(folder), str(at), "--chdir", cwd, "--", *command]


def with_mounts(command: Sequence[str], mounts: Sequence[str]) -> list[str]:
    if is_confined(command):
        end = command.index("--chdir")
        return [*command[:end], *mounts, *command[end:]]
    return [*unconfined(), *mounts, "--", *command]


def unconfined() -> list[str]:
    """The start of a command line that only adds mounts."""
    return [_program(), "--dev-bind", "/", "/"]


def is_confined(command: Sequence[str]) -> bool:
    return _OWN_PROCESSES in command


def can_mount() -> bool:
    return not _failure(*unconfined(), "true")


def can_overlay(folder: Path) -> bool:
    """It takes a recent bubblewrap, and a kernel and a file system that allow it."""
    mounts = Mounts()
    mounts.overlay(folder)
    return not _failure(*mounts.command(["true"], folder, network=True))


def require_sandbox() -> None:
    if sys.platform != "linux":
        raise UserError(
            "The sandbox needs bubblewrap, which only Linux has.",
            "Run the loop in a Linux container or virtual machine, or start with `--no-sandbox`.",
        )
    if not shutil.which("bwrap"):
        raise UserError(
            "The sandbox needs bubblewrap, and there is no `bwrap` on the PATH.",
            "Install it, as with `sudo apt install bubblewrap`, or start with `--no-sandbox`.",
        )
    if said := _failure(*Mounts().command(["true"], Path("/"), network=False)):
        raise UserError(
            f"The sandbox cannot start: {said}",
            "bubblewrap needs user namespaces: allow them for `bwrap` (on Ubuntu, by an AppArmor profile; "
            "in Docker, with `--privileged`), or start with `--no-sandbox`.",
        )


def can_sandbox() -> bool:
    try:
        require_sandbox()
    except UserError:
        return False
    return True


def _program() -> str:
    """By our own PATH: a command's begins with its tree's .venv, which that command can write."""
    found = shutil.which("bwrap")
    return str(Path(found).absolute()) if found else "bwrap"


@cache
def _failure(*command: str) -> str:
    finished = process.run(command, cwd="/", timeout=30)
    return "" if finished.ok else one_line(finished.output, 200) or f"exit code {finished.exit_code}."
