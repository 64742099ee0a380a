"""Every write to the user's files. What git could not bring back is saved first, and a failed write is undone."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.files import timed_path
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository, Revision
from autoresearch_tui.workspace.scan import remove, signature
from autoresearch_tui.workspace.tree import Tree, is_among

_LOSSLESS = ("unspecified", "unset", "lfs")
_WITHOUT_INTENTS = "--ita-invisible-in-index"  # `git add -N` stages no content that could be lost.


class CopySaved(str):
    """The notice of it. A listener that needs the folder need not read the sentence."""

    folder: Path


def save_copies(
    repository: Repository, source: Path, paths: Sequence[str], why: str, *, is_spare: bool = False
) -> CopySaved:
    """In a store that outlasts sessions and worktrees, and that only the user empties."""
    folder = copy_into(repository.common_folder / "autoresearch-saved", source, paths, is_spare=is_spare)
    notice = CopySaved(f"{why} in {folder}.")
    notice.folder = folder
    return notice


def copy_into(store: Path, source: Path, paths: Sequence[str], *, is_spare: bool = False) -> Path:
    """Returns a new folder there. Nothing writes into a source that `is_spare`, so a hard link serves."""
    store.mkdir(0o700, parents=True, exist_ok=True)
    (folder := timed_path(store)).mkdir()
    try:
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (_hold if is_spare else _copy)(source / path, folder / path)
    except OSError:
        remove(folder)
        raise
    return folder


class UsersTree(Tree):
    def __init__(self, repository: Repository, say: Say) -> None:
        super().__init__(repository, repository.root, repository.git_folder)
        self._say = say
        self.is_by_product: Callable[[str], bool] = lambda _: False
        self._saved: dict[str, Path] = {}

    def checkout(self, revision: Revision, differing: Iterable[str] | None = None) -> list[str]:
        paths = self.differences(revision) if differing is None else list(differing)
        with self.overwriting(paths):
            return super().checkout(revision, paths)

    def write_over(self, base: Revision, change: Revision) -> None:
        with self.overwriting([each.path for each in self.repository.changes(base.tree, change.tree)]):
            super().write_over(base, change)

    def restore(self, paths: Sequence[str], revision: Revision) -> None:
        self.note_times(paths)
        options = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        # Where a file and a folder trade places, git takes only the outer name.
        outer = {f"{path}/" for path in paths}
        named = "\0".join(path for path in paths if not is_among(path, outer))
        with self.overwriting(paths):
            self.git.run("restore", f"--source={revision.commit}", *options, stdin=named)
        self.renew_times(paths)

    @contextmanager
    def moving_to(self, revision: Revision) -> Iterator[None]:
        """Around a command that carries the user's edits over, or else refuses."""
        changes = self.repository.changes(self.repository.head().tree, revision.tree)
        paths = {each.path for each in changes} & {*self.staged(revision.tree, "ADMT", _WITHOUT_INTENTS)}
        with self.overwriting(sorted(paths), spared=self.unstaged()):
            self.git.run("update-index", "-q", "--refresh")
            yield

    @contextmanager
    def overwriting(self, paths: Sequence[str], spared: Iterable[str] = ()) -> Iterator[None]:
        """Around a git command that replaces these files. Their staged versions must be in some commit."""
        present = [path for path in paths if _is_file(self.root / path)]
        self.save_unrecorded(sorted(set(present).difference(spared)))
        holding = self.git_folder / "autoresearch-writing"
        remove(holding)
        places = {self.root / path: holding / str(number) for number, path in enumerate(paths)}
        index = self.git_folder / "index"
        try:
            holding.mkdir()
            for place, held in (*places.items(), (index, holding / "index")):
                if _is_file(place):
                    _hold(place, held)
            before = {place: signature(place) for place in places}
            try:
                yield
            except BaseException:
                if written := [place for place in places if signature(place) != before[place]]:
                    _put_back({place: places[place] for place in written} | {index: holding / "index"})
                raise
        finally:
            remove(holding)

    def save_unrecorded(self, paths: Sequence[str]) -> None:
        """Saves those whose exact bytes git would not write from the index, as when a filter strips them."""
        paths = [
            path
            for path in paths
            if not (self.is_by_product(path) or is_our_file(self.repository.in_project(path)))
        ]
        staged = self._staged_blobs(paths)
        files = [path for path in staged if not (self.root / path).is_symlink()]
        quoted = "".join(f"{_quoted(path)}\n" for path in files)
        blobs = self.git.run("hash-object", "--no-filters", "--stdin-paths", stdin=quoted) if files else ""
        unlike = [path for path, blob in zip(files, blobs.split(), strict=True) if blob != staged[path]]
        with self._staged_files(unlike) as scratch:
            unlike = [path for path in unlike if not has_same_bytes(scratch / path, self.root / path)]
        unsaved = [
            p for p in unlike if not (p in self._saved and has_same_bytes(self._saved[p] / p, self.root / p))
        ]
        if unsaved:
            self._saved |= dict.fromkeys(unsaved, self.save(unsaved, "Git does not hold all of {}"))

    def save_hidden_work(self) -> None:
        """Before anyone else may write here: saves what filters or `assume-unchanged` keep from git's sight."""
        entries = self.git.paths("ls-files", "-v", "-z")
        filtered = self.git.run(
            "check-attr", "-z", "--stdin", "filter", stdin=_joined(e[2:] for e in entries)
        )
        fields = filtered.split("\0")
        paths = {entry[2:] for entry in entries if entry[0] != "H"}
        paths |= {p for p, name in zip(fields[::3], fields[2::3], strict=False) if name not in _LOSSLESS}
        self.save_unrecorded([path for path in sorted(paths) if _is_file(self.root / path)])

    def save_staged(self, paths: Iterable[str], *held: str) -> None:
        """Before these are staged anew: saves each staged version that none of the trees `held` has."""
        unheld = set(paths)
        for tree in held:
            unheld = unheld and unheld.intersection(self.staged(tree, "AMT", _WITHOUT_INTENTS))
        if staged := list(self._staged_blobs(sorted(unheld))):
            with self._staged_files(staged) as scratch:
                self.save(staged, "You had staged another version of {}", scratch)

    def save(self, paths: Sequence[str], why: str, source: Path | None = None) -> Path:
        why = f"{why.format(listed(map(self.repository.in_project, paths)))}, so a copy is"
        self._say(notice := save_copies(self.repository, source or self.root, paths, why))
        return notice.folder

    def unstaged(self) -> list[str]:
        self.notice_edits()
        return self.git.paths("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z")

    def _staged_blobs(self, paths: Sequence[str]) -> dict[str, str]:
        listing, wanted = self.listing("ls-files", "--stage", "-z", near=paths), set(paths)
        entries = ((*about.split(), path) for about, path in (entry.split("\t", 1) for entry in listing))
        return {
            path: blob
            for mode, blob, stage, path in entries
            if path in wanted and stage == "0" and mode != SUBMODULE_MODE
        }

    @contextmanager
    def _staged_files(self, paths: Sequence[str]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            for path in paths:  # One that git will not write, as in a sparse checkout, is merely absent.
                self.git.ask("checkout-index", f"--prefix={scratch}/", "--", path)
            yield Path(scratch)


def _is_file(place: Path) -> bool:
    return place.is_symlink() or place.is_file()


def has_same_bytes(one: Path, other: Path) -> bool:
    filecmp.clear_cache()
    return one.is_file() and filecmp.cmp(one, other, shallow=False)


def _joined(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _hold(place: Path, held: Path) -> None:
    """Git replaces a file and never writes into it, so a link holds the old one without needing room."""
    try:
        os.link(place, held, follow_symlinks=False)
    except OSError:
        _copy(place, held)


def _copy(place: Path, copy: Path) -> None:
    shutil.copy2(place, copy, follow_symlinks=False)


def _put_back(places: dict[Path, Path]) -> None:
    for place in filter(_is_file, places):
        place.unlink()
    for place, held in places.items():
        if _is_file(held):
            with suppress(OSError):
                place.rmdir()
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(held, place)
