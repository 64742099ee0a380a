"""Looks at files without git: what has been written, and what is locked, which it can unlock or remove."""

import os
import re
import shutil
import stat
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from autoresearch_tui.contract.paths import is_by_product

COARSEST_CLOCK_NS = 2_000_000_000
"""A file system may give two writes this far apart the same time."""
Signature = tuple[int, int, int] | None

_MOST_FILES_A_FOLDER = 5_000
_DEPENDENCIES = frozenset({"node_modules", "site-packages", ".git"})


class Scan:
    """It never follows a link. A folder's path ends in a slash.

    It goes by the mode and not by trying, so that root gets the same verdicts as anybody else.
    """

    def __init__(
        self, root: Path, unentered: Container[str] = (), spared: Container[str] = (), *, unlocks: bool
    ) -> None:
        """If it `unlocks`, it gives the owner's rights back as it goes, and lists only where it did."""
        self._root, self._spared, self._unlocks = root, spared, unlocks
        self.locked: list[str] = []
        self.passed_over: list[str] = []
        self._began = time.time_ns()
        self._folder_times: dict[str, int] = {}
        self._contents: dict[str, dict[str, int]] = {}
        """For each folder, when each file in it last changed."""
        folders = [""]
        while folders:
            with suppress(OSError):
                folders += self._enter(folders.pop(), unentered)

    def is_like(self, earlier: "Scan", except_files: Iterable[str]) -> bool:
        """Whether nothing has been written since, but for these files and the folders above them."""
        excepted = set(except_files)
        above = {path[: slash.end()] for path in excepted for slash in re.finditer("^|/", path)}
        folders = {folder for folder, _ in self._folder_times.items() ^ earlier._folder_times.items()}
        return folders <= above and all(
            folder + name in excepted
            for folder, files in self._contents.items()
            if files != (before := earlier._contents.get(folder, {}))
            for name, _ in files.items() ^ before.items()
        )

    def rewritten_since(self, earlier: "Scan") -> list[str] | None:
        """The files that may have been. None if any file or folder has come or gone."""
        if self._contents.keys() != earlier._contents.keys() or self.passed_over != earlier.passed_over:
            return None
        written, recent = [], earlier._began - COARSEST_CLOCK_NS
        for folder, files in self._contents.items():
            if files != (before := earlier._contents[folder]) or max(files.values(), default=0) > recent:
                if files.keys() != before.keys():
                    return None
                written += [folder + name for name, at in files.items() if at != before[name] or at > recent]
        return written

    def still_holds(self, root: Path) -> bool:
        """Whether no file has come or gone since."""
        try:
            return all(
                os.lstat(f"{root}/{path}").st_mtime_ns == was for path, was in self._folder_times.items()
            )
        except OSError:
            return False

    def _enter(self, folder: str, unentered: Container[str]) -> list[str]:
        place = f"{self._root}/{folder}".rstrip("/")
        about = os.lstat(place)
        self._folder_times[folder] = about.st_mtime_ns
        if about.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            self._found(folder or "./", about.st_mode | stat.S_IRWXU)
        if folder in unentered or f"/{folder}".endswith("/.git/"):
            self.passed_over.append(folder)
            return []
        files = self._contents[folder] = {}
        inner = []
        descriptor = os.open(place, os.O_RDONLY | os.O_DIRECTORY)  # Spares looking up the path for each file.
        try:
            for entry in list(os.scandir(descriptor)):
                if entry.is_dir(follow_symlinks=False):
                    inner.append(f"{folder}{entry.name}/")
                    continue
                try:
                    about = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                files[entry.name] = about.st_ctime_ns
                if not about.st_mode & stat.S_IRUSR:
                    self._found(folder + entry.name, about.st_mode | stat.S_IRUSR | stat.S_IWUSR)
        finally:
            os.close(descriptor)
        return inner

    def _found(self, path: str, rightful_mode: int) -> None:
        if path not in self._spared:
            with suppress(OSError):  # It may be another user's, such as a container's.
                if self._unlocks:
                    (self._root / path).chmod(rightful_mode)
                self.locked.append(path)


def signature(path: Path) -> Signature:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def signatures(root: Path, paths: Iterable[str]) -> dict[str, Signature]:
    return {path: signature(root / path) for path in paths}


def signatures_under(root: Path, paths: Iterable[str]) -> dict[str, Signature]:
    """For these files and the first files of these folders, caches and installed packages aside."""
    files = (file for path in paths for file in islice(_files(root, path.rstrip("/")), _MOST_FILES_A_FOLDER))
    return signatures(root, files)


def _files(root: Path, path: str, depth: int = 0) -> Iterator[str]:
    place = root / path
    if place.name in _DEPENDENCIES or is_by_product(path):
        return
    if not place.is_dir() or (depth and place.is_symlink()):
        yield path
        return
    try:
        names = sorted(os.listdir(place))  # noqa: PTH208
    except OSError:
        return
    for name in names:
        yield from _files(root, f"{path}/{name}", depth + 1)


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
