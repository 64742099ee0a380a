"""Takes from a measuring tree what one run left, so that it cannot decide the next. Build caches stay."""

import json
import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.files import write_atomically
from autoresearch_tui.workspace.base import Step
from autoresearch_tui.workspace.leftovers import FOLDER, ByProducts, stamp, untracked_paths
from autoresearch_tui.workspace.scan import COARSEST_CLOCK_NS, remove, unlock
from autoresearch_tui.workspace.tree import Tree

TOOLCHAINS = re.compile(
    r"\.?(git|node_modules|site-packages|go|go-build.*|cargo|rustup|npm|m2|gradle|ivy2|s?ccache|pip|uv|zig(-cache)?"
    r"|bazel|nv|triton|torch(_extensions|inductor.*)?|numba|cython|pyxbld|huggingface|julia|dotnet|nuget|deno|bun"
    r"|matplotlib|fontconfig|hypothesis|(pytest|mypy|ruff)_cache|CMakeFiles|pytest-of-.*|hsperfdata_.*"
    r"|(node|v8)-compile-cache.*|autoresearch-(tui|stages-.*))"
)
_CACHE_FOLDERS = re.compile(
    r"__pycache__|_build|dist-newstyle|nimcache|\.(build|stack-work|dart_tool|tox|nox|turbo|parcel-cache|libs|deps)"
)
# A folder that holds one of these is a build's own, an environment or a fetched dependency.
_MARKERS = re.compile(
    r"CMakeCache\.txt|CACHEDIR\.TAG|build\.ninja|config\.status|\.rustc_info\.json|maven-status"
    r"|project\.assets\.json|pyvenv\.cfg|conda-meta|\.git"
)
_COMPILED = re.compile(
    rb"\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe|\0asm|!<arch>|BC\xc0\xde|gpch|CPCH|..\r\n[\0-\3]\0\0\0", re.S
)
# No stamp files: one that stayed would vouch for outputs that have gone.
_FOR_A_BUILD = re.compile(r".*\.(c|cc|cpp|cu|h|hpp|d|s|rs|go|nbi|nbc|hi|mod|jar|dll)")
_MOST_COPIED_BYTES = 64 << 20
_LONG_AGO = 10**9  # A zip file takes no date before 1980.


def is_build_product(path: Path) -> bool:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return False
        with path.open("rb") as file:
            return bool(_FOR_A_BUILD.fullmatch(path.name) or _COMPILED.match(file.read(8)))
    except OSError:
        return False


@dataclass(frozen=True)
class _State:
    """The files that are not the commit's, as one step left them."""

    stamps: dict[str, str]
    copies: dict[str, str]
    """Where each is saved, if there was room."""
    code: str
    """The git tree for which it holds. What set-up made holds for any."""
    edits: dict[str, str]
    """Stamps of the tracked files that the step changed."""


class _Look:
    """Tells without git, and without a look at each tracked file, that there is nothing to sweep."""

    def __init__(self, root: Path, caches: Collection[str], watched: Collection[str]) -> None:
        self._stamps = {path: stamp(f"{root}/{path}") for path in watched}
        self._folders: dict[str, tuple[int | None, set[str]]] = {}
        settled, waiting = time.time_ns() - COARSEST_CLOCK_NS, [""]
        while waiting:
            folder = waiting.pop()
            with suppress(OSError):
                written, entries = os.lstat(f"{root}/{folder}").st_mtime_ns, list(os.scandir(root / folder))
                self._folders[folder] = written if written < settled else None, {e.name for e in entries}
                inner = (f"{folder}{e.name}/" for e in entries if e.is_dir(follow_symlinks=False))
                waiting += (path for path in inner if path not in caches)

    def still_holds(self, root: Path) -> bool:
        try:
            return all(
                os.lstat(f"{root}/{folder}").st_mtime_ns == written
                or set(os.listdir(f"{root}/{folder}")) == names  # noqa: PTH208
                for folder, (written, names) in self._folders.items()
            ) and all(stamp(f"{root}/{path}") == was for path, was in self._stamps.items())
        except OSError:
            return False


class Sweeper:
    """For one tree. Paths are from its root, and folders end in a slash."""

    def __init__(self, tree: Tree, by_products: ByProducts, sealed: Collection[str]) -> None:
        self._tree, self._by_products = tree, by_products
        self._sealed = {*sealed, *(f"{folder}/" for path in sealed for folder in Path(path).parents)}
        self._store = tree.git_folder / "autoresearch-copies"
        self._states: dict[Step, _State] = {}
        with suppress(OSError, ValueError, TypeError):
            self._states[Step.SET_UP] = _State(**json.loads((self._store / "set-up.json").read_bytes()))
        self._look: tuple[_State, list[str], _Look] | None = None

    def note(self, step: Step) -> None:
        """Saves the tree as this step has left it."""
        tree, is_set_up = self._tree, step is Step.SET_UP
        self._states = {each: state for each, state in self._states.items() if each < step}
        remove(self._store if is_set_up else self._store / step.name)
        (self._store / step.name).mkdir(parents=True)
        edits = {path: stamp(tree.root / path) for path in self._modified()}
        found = self._untracked()[0] | ({} if is_set_up else edits)
        stamps = {path: at for path, at in found.items() if at and not is_build_product(tree.root / path)}
        copies = {
            path: copy
            for earlier in self._states.values()
            for path, copy in earlier.copies.items()
            if earlier.stamps[path] == stamps.get(path)
        }
        room = _MOST_COPIED_BYTES
        for size, path in sorted((_size(at), path) for path, at in stamps.items() if at != FOLDER):
            if path not in copies and (room := room - max(size, 4096)) >= 0:
                with suppress(OSError):
                    copy = f"{step.name}/{len(copies)}"
                    shutil.copy2(tree.root / path, self._store / copy, follow_symlinks=False)
                    copies[path] = copy
        self._states[step] = state = _State(stamps, copies, "" if is_set_up else self._code, edits)
        if is_set_up:
            write_atomically(self._store / "set-up.json", json.dumps(vars(state)).encode())

    def sweep(self, step: Step) -> dict[str, int] | None:
        """Back to how that step left it. Returns the size of each file undone, or None if the step must run again."""
        tree, state, known = self._tree, self._states.get(step), self._by_products.paths
        self._states = {each: kept for each, kept in self._states.items() if each <= step}
        if state is None or state.code not in ("", self._code):
            return None
        if self._look and self._look[:2] == (state, known) and self._look[2].still_holds(tree.root):
            return {}
        try:
            undone, caches = self._restore(state)
        except PermissionError:
            return None
        if undone is not None:
            self._look = state, known, _Look(tree.root, caches, [*state.stamps, *known])
        return undone

    def _restore(self, state: _State) -> tuple[dict[str, int] | None, tuple[str, ...]]:
        tree, (now, caches) = self._tree, self._untracked()
        modified = self._modified() if self._by_products.paths or state.code else []
        changed = [
            path
            for path, was in state.stamps.items()
            if stamp(tree.root / path) != was and not path.startswith(caches)
            # Otherwise a later commit tracks it.
            if path in now or state.code or not os.path.lexists(tree.root / path)
        ]
        if any(state.stamps[path] != FOLDER and path not in state.copies for path in changed):
            return None, caches
        undone = {}
        for path in sorted(now.keys() - state.stamps.keys(), reverse=True):
            if now[path] == FOLDER:
                with suppress(OSError):  # It holds a part of a build.
                    (tree.root / path).rmdir()
            elif not is_build_product(tree.root / path):
                undone[path] = _size(now[path])
                _remove(tree.root / path)
        for path in sorted(changed):
            _remove(place := tree.root / path)
            if state.stamps[path] == FOLDER:
                place.mkdir(parents=True)
            else:
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._store / state.copies[path], place, follow_symlinks=False)
                undone[path] = 0
        # Any other tracked file stays changed, for which a keep is refused.
        written = (path for path in modified if stamp(tree.root / path) != state.edits.get(path))
        if tracked := [path for path in written if self._by_products.was_seen(path)]:
            tree.git.run("checkout-index", "-f", "-u", "-z", "--stdin", stdin="\0".join(tracked))
            for path in tracked:  # Or a build would take the committed file for up to date.
                os.utime(tree.root / path, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)
        return undone | dict.fromkeys(tracked, 0), caches

    @property
    def _code(self) -> str:
        return self._tree.held.tree if self._tree.held else ""

    def _modified(self) -> list[str]:
        paths = self._tree.git.paths("ls-files", "--modified", "-z")
        return [path for path in paths if path not in self._sealed and not (self._tree.root / path).is_dir()]

    def _untracked(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """A stamp for all that lies outside the cache folders, and those folders."""
        caches: list[str] = []

        def walk(path: str) -> Iterator[tuple[str, str]]:
            if (found := stamp(place := self._tree.root / path)) != FOLDER:
                yield path, found
                return
            names = []
            with suppress(OSError):
                names = os.listdir(place)  # noqa: PTH208
            is_named = TOOLCHAINS.fullmatch(place.name) or _CACHE_FOLDERS.fullmatch(place.name)
            if is_named or any(map(_MARKERS.fullmatch, names)):
                caches.append(f"{path}/")
                return
            yield f"{path}/", FOLDER
            for name in names:
                yield from walk(f"{path}/{name}")

        found = (each for path in untracked_paths(self._tree) for each in walk(path))
        return {path: stamp for path, stamp in found if stamp and path not in self._sealed}, tuple(caches)


def _size(stamp: str) -> int:
    return int(stamp.split()[0])


def _remove(place: Path) -> None:
    try:
        remove(place)
    except PermissionError:
        unlock(place.parent)
        remove(place)
