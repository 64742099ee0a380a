"""A place to run in which nothing that earlier candidates stored can be found, and builds still can."""

import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.workspace.scan import remove
from autoresearch_tui.workspace.sweep import TOOLCHAINS, is_build_product
from autoresearch_tui.workspace.tree import Tree

SHARED_TEMP = ("/tmp", "/var/tmp", "/dev/shm")

_MOST_FILES = 20_000
_XDG = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_MOST_MOUNTS = 500
_ABSOLUTE_PATH = re.compile(r"(?<![\w./<*)\]}])~?(?:/[\w.+@-]+)+")
_AFTER_HOME = re.compile(r"(?:home|expanduser|xdg_)(.*)", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?<=[/'\"])[\w.+@-]+")
_NO_STORE = re.compile(r"/(proc|sys|dev(?!/shm/))(/.*)?")
_BUILD_NOTES = re.compile(r".*\.(gcda|profraw|tsbuildinfo|ninja\w*|lock|stamp)")


def homes() -> dict[str, Path]:
    """The folders in which programs keep things for a user, by variable."""
    named = {name: Path(os.environ[name]) for name in _XDG if os.environ.get(name)}
    return {"HOME": Path.home(), **named}


def home_entries() -> set[str]:
    found: set[str] = set()
    for folder in _mirrored():
        with suppress(OSError):
            found.update(map(str, folder.iterdir()))
    return found


def untracked_files(tree: Tree) -> set[str]:
    """From the tree's root, toolchains' folders and our own aside."""
    paths = tree.git.paths("ls-files", "--others", "--directory", "-z")
    files = (file for path in paths for file in islice(_files(tree.root / path), _MOST_FILES))
    return {file.relative_to(tree.root).as_posix() for file in files}


def written_outside(added: str, links: Sequence[Path], since_ns: int) -> list[Path]:
    """The files that are newer than that, behind the links and at the absolute paths that these lines name."""
    named = {os.path.expanduser(path) for path in _ABSOLUTE_PATH.findall(added)}  # noqa: PTH111
    places = [Path(path) for path in named if path not in SHARED_TEMP and not _NO_STORE.fullmatch(path)]
    found = set()
    for place in (*places, *links):
        with suppress(OSError):
            for file in islice(_files(Path(os.path.realpath(place))), _MOST_FILES):
                if file.stat().st_mtime_ns > since_ns and not _is_of_a_build(file):
                    found.add(file)
    return sorted(found)


def named_in_home(added: str) -> list[Path]:
    """The entries of HOME that these lines name beside it, as in `$HOME/last` or `Path.home() / "last"`."""
    names = {name for line in _AFTER_HOME.findall(added) for name in _FILE_NAME.findall(line)}
    entries = map(Path, home_entries()) if names else ()
    return sorted({entry for entry in entries if entry.name in names} - _mirrored())


def mounts_without(files: Sequence[Path]) -> list[str]:
    """For bubblewrap: their folders with all else in them. Empty if that cannot be done."""
    mounts: list[str] = []
    for folder in sorted({file.parent for file in files}):
        try:
            others = set(folder.iterdir()).difference(files)
        except OSError:
            return []
        if folder == folder.parent or len(others) + len(mounts) // 3 > _MOST_MOUNTS:
            return []
        mounts += ["--tmpfs", str(folder)]
        for entry in others:
            source = (
                ["--symlink", str(entry.readlink())] if entry.is_symlink() else ["--bind-try", str(entry)]
            )
            mounts += [*source, str(entry)]
    return mounts if mounts and bubblewrap.can_mount() else []


def _is_of_a_build(path: Path) -> bool:
    return bool(_BUILD_NOTES.fullmatch(path.name)) or is_build_product(path)


class FromNothing:
    """`known` holds what the tree and HOME may keep. With `spared`, /tmp holds only what those texts name."""

    def __init__(
        self, tree: Tree | None, known: Collection[str], spared: Sequence[str] | None, hiding: Sequence[str]
    ) -> None:
        """Without a tree, as in the user's own checkout, no file is moved. `hiding` are mounts."""
        self._tree, self._known, self._spared, self._hiding = tree, known, spared, hiding
        self._lasting: list[str] = []

    def leftovers(self) -> list[str]:
        if not (tree := self._tree):
            return []
        new = (path for path in untracked_files(tree) if path not in self._known)
        return sorted(path for path in new if not _is_of_a_build(tree.root / path))

    @contextmanager
    def entered(self) -> Iterator[None]:
        with (
            tempfile.TemporaryDirectory(prefix="ar-", ignore_cleanup_errors=True) as name,
            self._without_leftovers(),
        ):
            self._scratch = Path(name).resolve()
            self._environment = {}
            for variable, folder in homes().items():
                self._mirror(folder, self._scratch / variable)
                self._environment[variable] = str(self._scratch / variable)
            self._mounts = [*self._empty_shared_temp(), *self._hiding]
            yield

    def launch(self, command: Sequence[str], **options: Any) -> process.Finished:
        if bubblewrap.is_confined(command):  # Its /tmp is new already, and it cannot write to HOME.
            return process.run(command, **options)
        options["env"] = {**options["env"], **self._environment}
        if self._mounts:
            temp = options["env"]["TMPDIR"]
            command = bubblewrap.with_mounts(command, [*self._mounts, "--bind", temp, temp])
        return process.run(command, **options)

    def sweep(self) -> None:
        """Removes from the tree what a later run would not find anyway."""
        if tree := self._tree:
            for path in set(self.leftovers()).difference(self._lasting):
                remove(tree.root / path)

    def written(self) -> dict[str, Path]:
        """The files that are no part of a build, by the name under which the user would look for them."""
        found = (
            {path: self._tree.root / path for path in self.leftovers() if path in self._lasting}
            if self._tree
            else {}
        )
        for file in islice(_files(self._scratch), _MOST_FILES):
            if not _is_of_a_build(file):
                name = file.relative_to(self._scratch).as_posix()
                found[name.removeprefix("root") if name.startswith("root/") else f"${name}"] = file
        return found

    def has_compiled(self) -> bool:
        """Outside the tree, where a build cache that is new had to be filled again."""
        return any(map(_is_of_a_build, islice(_files(self._scratch), _MOST_FILES)))

    def _mirror(self, folder: Path, copy: Path) -> None:
        copy.mkdir()
        mirrored = _mirrored()
        with suppress(OSError):
            for entry in folder.iterdir():
                if entry in mirrored and entry.is_dir():
                    self._mirror(entry, copy / entry.name)
                elif str(entry) in self._known or TOOLCHAINS.fullmatch(entry.name):
                    (copy / entry.name).symlink_to(entry)

    def _empty_shared_temp(self) -> list[str]:
        if self._spared is None:
            return []
        named = "\n".join([*self._spared, str(self._scratch), sys.prefix, *os.environ.values()])
        mounts = []
        for folder in filter(os.path.isdir, SHARED_TEMP):
            empty = self._scratch / f"root{folder}"
            empty.mkdir(parents=True)
            mounts += ["--bind", str(empty), folder]
            for path in sorted(set(re.findall(rf"(?<![\w/]){folder}/[\w.+@-]+", named))):
                mounts += ["--bind-try", path, path]
        return mounts

    @contextmanager
    def _without_leftovers(self) -> Iterator[None]:
        if not (tree := self._tree) or not (leftovers := self.leftovers()):
            yield
            return
        self._lasting = leftovers
        aside = tree.root.with_name(f"{tree.root.name}-aside")
        remove(aside)
        aside.mkdir()
        places = {tree.root / path: aside / str(number) for number, path in enumerate(leftovers)}
        try:
            for place, kept in places.items():
                with suppress(OSError):
                    place.rename(kept)
            yield
        finally:
            for place, kept in places.items():
                with suppress(OSError):
                    kept.replace(place)
            remove(aside)


def _mirrored() -> set[Path]:
    home = Path.home()
    return {*homes().values(), home / ".local", *(home / folder for folder in _XDG.values())}


def _files(place: Path) -> Iterator[Path]:
    if place.is_symlink() or place.name == SESSION_FOLDER or TOOLCHAINS.fullmatch(place.name):
        return
    if place.is_file():
        yield place
    elif not (place / ".rustc_info.json").exists():
        with suppress(OSError):
            for entry in place.iterdir():
                yield from _files(entry)
