"""Which files a command writes or deletes, and whether it may."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.contract.shell.script import resolve
from autoresearch_tui.contract.shell.words import UNKNOWN, Arguments
from autoresearch_tui.files import SESSION_FOLDER

if TYPE_CHECKING:
    from autoresearch_tui.contract.paths import PathGuard

_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/|dm-|md\d|loop\d|k?mem$)")
_HARMLESS_DEVICE = re.compile(r"/dev/(?:null$|zero$|std|tty|fd/|shm/)")
_SYSTEM_TEMP = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp")
_EVERYTHING = re.compile(r"(?:/(?:\*+|\*\.\*|\?\*))+$")


class FileOperation(Enum):
    WRITE = auto()
    WRITE_RAW = auto()
    REPLACE_ALL = auto()
    """The path and all that it holds is moved, reverted or given other rights."""
    DELETE_ALL = auto()


def changed_paths(name: str, args: Sequence[str]) -> Iterator[tuple[FileOperation, str]]:
    paths: list[str] = []
    change = FileOperation.WRITE
    match name:
        case "rm" | "rimraf" | "trash":
            arguments = Arguments(args)
            recursive = name != "rm" or arguments.has("-r -R --recursive")
            change, paths = (
                FileOperation.DELETE_ALL if recursive else FileOperation.REPLACE_ALL,
                arguments.operands,
            )
        case "tee" | "touch" | "unlink" | "truncate" | "shred":
            paths = Arguments(args, "-s -r -d -t -n --size --reference").operands
        case "cp" | "mv" | "ln" | "install" | "rsync":
            yield from _copied(name, args)
        case "chmod" | "chown" | "chgrp":
            arguments = Arguments(args)
            paths = arguments.operands[0 if arguments.has("-x -w -r") else 1 :]
            if arguments.has("-R --recursive"):
                change = FileOperation.REPLACE_ALL
        case "sed" | "perl":
            arguments = Arguments(args, "-e -f -M -I --expression --file")
            if arguments.has("-i --in-place"):
                operands = [word for word in arguments.operands if word]  # BSD's `-i ''`.
                paths = operands if arguments.has("-e -f --expression --file") else operands[1:]
        case "dd":
            change, paths = FileOperation.WRITE_RAW, [word[3:] for word in args if word.startswith("of=")]
        case "curl" | "sort" | "wget":
            option = "-O --output-document" if name == "wget" else "-o --output"
            paths = Arguments(args, option).values(option)
    yield from ((change, path) for path in paths if path)


def _copied(name: str, args: Sequence[str]) -> Iterator[tuple[FileOperation, str]]:
    into = "" if name == "rsync" else "-t --target-directory"
    arguments = Arguments(args, f"{into} --exclude --mode" + (" -m -o -g" if name == "install" else ""))
    operands = [*arguments.operands, *arguments.values(into)]
    if len(operands) < 2:
        return
    *sources, target = operands
    if name == "mv":
        yield from ((FileOperation.REPLACE_ALL, source) for source in sources)
    mirrors = name == "rsync" and any(option.startswith("--del") for option, _ in arguments.options)
    yield FileOperation.DELETE_ALL if mirrors else FileOperation.WRITE, target
    if target.endswith(("/", ".")) or len(sources) > 1 or arguments.has(into):
        yield from (
            (FileOperation.WRITE, posixpath.join(target, posixpath.basename(path))) for path in sources
        )


class Places:
    """The project, the home folder and the temporary folders, and what may be done in each."""

    def __init__(self, project: str, guard: "PathGuard | None") -> None:
        self.project, self._guard = project, guard
        self.home = resolve("/", os.path.expanduser("~"))  # noqa: PTH111 - unlike Path.home, never raises
        self.temp = resolve("/", os.environ.get("TMPDIR") or "/tmp")

    def refusal(self, change: FileOperation, word: str, folder: str) -> str | None:
        """What is wrong with the change, as the rest of a sentence that starts with the command."""
        path = self._in_project_terms(resolve(folder, word))
        if path.startswith(UNKNOWN):
            return None
        if _DISK.match(path) or (
            change is FileOperation.WRITE_RAW
            and path.startswith("/dev/")
            and not _HARMLESS_DEVICE.match(path)
        ):
            return "writes to a device"
        whole = change in (FileOperation.REPLACE_ALL, FileOperation.DELETE_ALL)
        verb = "deletes" if change is FileOperation.DELETE_ALL else "changes"
        if whole:
            emptied = _EVERYTHING.sub("", path) or "/"
            if _may_hold(emptied, self.project):
                return f"{verb} the whole project" if emptied != "/" else f"{verb} every file"
            if _may_hold(emptied, self.home):
                return f"{verb} the home folder"
        if _lies_in(path, self.project):
            return self._refusal_inside(posixpath.relpath(path, self.project), verb, whole)
        # A path that climbs out of the project is no scratch file, even if the project lies in /tmp.
        if ".." not in word.split("/") and self._is_scratch(_EVERYTHING.sub("", path)):
            return None
        if change is FileOperation.DELETE_ALL:
            return "deletes files outside the project and the temporary folders"
        return "changes a protected path" if is_protected(path) else None

    def _refusal_inside(self, path: str, verb: str, whole: bool) -> str | None:
        top = path.partition("/")[0].lower()
        for name in (".git", SESSION_FOLDER):
            if top.startswith(".") and fnmatchcase(name, top):
                return f"{verb} {name}, which is protected"
        if self._guard is None or path == "." or not (why := self._guard.forbids(path, with_contents=whole)):
            return None
        return f"{verb} {path.replace(UNKNOWN, '…')}, which {why}"

    def _in_project_terms(self, path: str) -> str:
        """A path that reaches the project through a symbolic link is a path in the project."""
        if path.startswith(UNKNOWN) or _lies_in(path, self.project) or len(path) > 4096:
            return path
        real, project = os.path.realpath(path), os.path.realpath(self.project)
        return self.project + real.removeprefix(project) if _lies_in(real, project) else path

    def _is_scratch(self, path: str) -> bool:
        return any(
            path != temp
            and _lies_in(path, temp)
            and not (_lies_in(path, self.home) and _lies_in(self.home, temp))
            for temp in (self.temp, *_SYSTEM_TEMP)
        )


def _lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _may_hold(pattern: str, path: str) -> bool:
    """Whether the glob can match the path or a folder above it."""
    globs, names = pattern.rstrip("/").split("/"), path.split("/")
    return len(globs) <= len(names) and all(
        glob == name or fnmatchcase(name, glob) for glob, name in zip(globs, names, strict=False)
    )
