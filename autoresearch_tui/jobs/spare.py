"""A second copy of a session's files inside .git, where neither an agent nor `git clean` comes upon it."""

import time
from collections.abc import Iterator
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, folders_up_to_repository, write_atomically
from autoresearch_tui.journal.repair import validate_log
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, find_private_folder
from autoresearch_tui.workspace.sealed import SealedFile, SealedFiles


class SpareCopy:
    def __init__(self, files: SessionFiles, private_folder: Path) -> None:
        self.files = files
        self._is_security = files.folder.name != SESSION_FOLDER
        # The security ledger and threat model lie a level above their session.
        self._original = files.folder.parent if self._is_security else files.folder
        self._folder = private_folder / "spare"
        self.log = private_folder / files.log.name
        self.events = self._copy_of(files.events)

    @classmethod
    def of(cls, files: SessionFiles) -> "SpareCopy | None":
        """None outside a repository."""
        folder = find_private_folder(files.project, files.folder.relative_to(files.project).as_posix())
        return cls(files, folder) if folder else None

    @property
    def way_to_start_afresh(self) -> str:
        if self._is_security:
            return f"To start afresh, delete both {self._original} and {self.log.parent}."
        return "To start afresh, put the session away with `autoresearch-tui finalize --archive`."

    def save_logs(self) -> None:
        self.events.parent.mkdir(parents=True, exist_ok=True)
        if not _bytes(self.files.log).startswith(_bytes(self.log)):  # It may be all that is left of them.
            self.log.rename(self.log.with_name(f"replaced-{time.time_ns()}.jsonl"))
        for path, copy in ((self.files.log, self.log), (self.files.events, self.events)):
            if not path.exists():
                copy.unlink(missing_ok=True)
            elif (content := path.read_bytes()) != _bytes(copy):
                write_atomically(copy, content)

    def save_inputs(self, sealed: SealedFiles) -> None:
        copies = {self._copy_of(self.files.folder / name): file for name, file in sealed.files.items()}
        for copy in self._copies():
            if copy not in copies and copy != self.events and not self._original_of(copy).is_file():
                copy.unlink()
        for copy, file in copies.items():
            _keep(file, copy)
        self.save_notes()

    def save_notes(self) -> None:
        """The files that change while a loop runs, and that the log cannot rebuild."""
        beside = self._original.glob("*") if self._is_security else ()
        for path in (self.files.ideas, self.files.worklog, *beside):
            if path.is_file() and path.suffix != ".lock":
                _keep(_read(path), self._copy_of(path))

    def lost(self) -> list[Path]:
        """The session's files that are missing or cut short, and that this copy can put back."""
        files = self.files
        # Each copy is written after its original and read before it, so a running loop shows no loss.
        log, events = _bytes(self.log), _bytes(self.events)
        if not log:
            return []
        cut = [files.log] if _is_part(files.log, log) else []
        if events and _is_part(files.events, events, or_its_end=True):
            cut.append(files.events)
        needed = (files.contract, files.settings, files.benchmark)
        # A helper that alone is gone was removed on purpose.
        is_swept = not files.log.exists() or any(self._copy_of(p).exists() > p.exists() for p in needed)
        originals = map(self._original_of, self._copies()) if is_swept else ()
        lost = cut + sorted(path for path in originals if path not in cut and not path.exists())
        return lost if lost and self._is_sound() and self._is_of_this_session() else []

    def check_nothing_lost(self) -> None:
        if lost := self.lost():
            raise UserError(
                f"Deleted or cut short in {self._original}: {self.names(lost)}.",
                f"`autoresearch-tui validate --repair` restores the session from its spare copy in .git. "
                f"{self.way_to_start_afresh}",
            )

    def restore(self, lost: list[Path]) -> None:
        """The log comes last, so that a restoring that is cut short still shows as a loss."""
        for path in reversed(lost):
            _keep(_read(self.log if path == self.files.log else self._copy_of(path)), path)

    def names(self, paths: list[Path]) -> str:
        return listed(path.relative_to(self._original).as_posix() for path in paths)

    def _is_sound(self) -> bool:
        try:
            return not any(problem.is_damage for problem in validate_log(self.log).problems)
        except UserError:
            return False

    def _is_of_this_session(self) -> bool:
        """Not if the folder now holds another, whose branch has seen no run."""
        from autoresearch_tui.contract.settings import load_settings

        try:
            branch = None if _size(self.files.log) else load_settings(self.files).branch
        except UserError:
            return True
        return not branch or bool(SessionRefs(Repository(self.files.project), branch).attempts())

    def _copies(self) -> list[Path]:
        return [path for path in self._folder.rglob("*") if path.is_file() and path.suffix != ".tmp"]

    def _copy_of(self, path: Path) -> Path:
        return self._folder / path.relative_to(self._original)

    def _original_of(self, copy: Path) -> Path:
        return self._original / copy.relative_to(self._folder)


def spare_copies(files: SessionFiles) -> Iterator[SpareCopy]:
    """Of the project's sessions. Once their folder is gone, only the copies show where the project was."""
    folders = [files.project] if files.folder.is_dir() else folders_up_to_repository(files.project)
    for project in folders:
        main = SessionFiles(project)
        copies = (SpareCopy.of(each) for each in (main, SessionFiles(project, main.security_session)))
        if found := [copy for copy in copies if copy and copy.log.exists()]:
            yield from found
            return


def check_nothing_lost(files: SessionFiles) -> None:
    for spare in spare_copies(files):
        spare.check_nothing_lost()


def _is_part(path: Path, whole: bytes, *, or_its_end: bool = False) -> bool:
    if _size(path) >= len(whole):
        return False
    part = _bytes(path).rstrip()
    return part != whole.rstrip() and (
        whole.startswith(part) or (or_its_end and whole.rstrip().endswith(part))
    )


def _keep(file: SealedFile, path: Path) -> None:
    if not file.is_at(path):
        if path.is_dir():  # A folder of helpers has become one file.
            file.put(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), file.content)
    path.chmod(file.mode)


def _read(path: Path) -> SealedFile:
    return SealedFile(path.read_bytes(), path.stat().st_mode)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
