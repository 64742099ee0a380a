"""Tells cheaply whether files that git does not track have changed."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from autoresearch_tui.contract.paths import is_by_product

Signature = tuple[int, int, int] | None

_MOST_FILES_A_FOLDER = 5_000
_DEPENDENCIES = frozenset({"node_modules", "site-packages", ".git"})


def signature(path: Path) -> Signature:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def signatures_under(root: Path, paths: Iterable[str]) -> dict[str, Signature]:
    """For these files and the first files of these folders, caches and installed packages aside."""
    files = (file for path in paths for file in islice(_files(root, path.rstrip("/")), _MOST_FILES_A_FOLDER))
    return {file: signature(root / file) for file in files}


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
