"""The session's own inputs, fixed when the loop starts: the contract, the benchmark and their helpers."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles

_MAX_BYTES = 64 << 20
_LEFTOVERS = (".bak", ".tmp", ".swp", "~", ".pyc", ".DS_Store")


@dataclass(frozen=True, slots=True)
class SealedFile:
    content: bytes
    mode: int

    def is_at(self, path: Path) -> bool:
        try:
            return not path.is_symlink() and path.read_bytes() == self.content
        except OSError:
            return False

    def put(self, path: Path) -> None:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(self.content)
        path.chmod(self.mode)


class SealedFiles:
    """By their paths inside the session's folder."""

    def __init__(self, files: dict[str, SealedFile]) -> None:
        self.files = files

    @classmethod
    def read(cls, files: SessionFiles) -> "SealedFiles":
        paths = sorted(_inputs(files))
        if sum(path.stat().st_size for path in paths) > _MAX_BYTES:
            raise UserError(
                f"The benchmark's files in {files.folder} hold over {_MAX_BYTES >> 20} MB.",
                "Move the data into the project and share it with `--link`.",
            )
        return cls(
            {
                path.relative_to(files.folder).as_posix(): SealedFile(path.read_bytes(), path.stat().st_mode)
                for path in paths
            }
        )

    def for_trees(self, files: SessionFiles, without_those_in: str = "") -> "SealedFiles":
        """What a working tree gets. The settings stay behind, because they name the holdout."""
        shared = {
            name: file
            for name, file in self.files.items()
            if name != files.settings.name and f"{SESSION_FOLDER}/{name}" not in without_those_in
        }
        return SealedFiles(shared)

    def altered_in(self, project: Path) -> list[str]:
        return [name for name, file in self.files.items() if not file.is_at(project / SESSION_FOLDER / name)]

    def install(self, project: Path) -> None:
        folder = project / SESSION_FOLDER
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        for name in self.altered_in(project):
            self.files[name].put(folder / name)


def is_input(files: SessionFiles, name: str) -> bool:
    """Whether a name in the session's folder is not the loop's own, on any file system."""
    written = set(vars(files).values()) - {files.contract, files.settings, files.benchmark}
    own = {path.name.casefold() for path in written if path.parent == files.folder}
    return name.casefold() not in own and not name.casefold().startswith((files.log.name, files.events.name))


def _inputs(files: SessionFiles) -> Iterator[Path]:
    for entry in files.folder.iterdir():
        if is_input(files, entry.name):
            for path in entry.rglob("*") if entry.is_dir() else [entry]:
                if path.is_file() and not path.name.endswith(_LEFTOVERS):
                    yield path
