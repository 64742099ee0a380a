"""Works out every change that installing or undoing needs, before any is made."""

import hashlib
import re
import shutil
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError, field_validator

from autoresearch_tui.errors import UserError
from autoresearch_tui.hosts.install import changes
from autoresearch_tui.hosts.install.changes import PlannedChange, content_of
from autoresearch_tui.hosts.install.entries import JsonSettings, SettingsEntry, TomlSettings, UnusableSettings
from autoresearch_tui.hosts.install.layouts import HostLayout, guard_alone, layout
from autoresearch_tui.system.git import Git

NAME = "autoresearch-tui.receipt.json"
_FORMAT = 1


class Found(BaseModel):
    """A settings file before we first touched it. None of its values is kept: they may be keys."""

    existed: bool = False
    blank: str | None = None
    """Its text, if that was only white space."""
    empty_containers: dict[str, str] = {}


class Receipt(BaseModel):
    format: int = _FORMAT
    files: dict[str, str] = {}
    """The digest of each file of ours, by its path in the host's folder."""
    settings: dict[str, Found] = {}

    @field_validator("files")
    @classmethod
    def _inside_folder(cls, files: dict[str, str]) -> dict[str, str]:
        if any(PurePosixPath(name).is_absolute() or ".." in name.split("/") for name in files):
            raise ValueError("a path leaves the folder")
        return files


def _read_receipt(path: Path) -> Receipt:
    if not path.exists():
        return Receipt()
    try:
        receipt = Receipt.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UserError(f"{path} is damaged.", "Delete it and run this again.") from error
    if receipt.format > _FORMAT:
        raise UserError(f"{path} is from a newer version.", "Upgrade autoresearch-tui.")
    return receipt


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass
class InstallPlan:
    layout: HostLayout
    heading: str
    afterword: str
    changes: list[PlannedChange] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def describe(self) -> str:
        return "\n".join([self.heading, *(change.describe() for change in self.changes), *self.notices])

    def apply(self) -> None:
        changes.apply(self.changes)
        for change in self.changes:
            if change.after is None:
                changes.remove_empty_folders(change.path, self.layout.folder)


def plan(host: str, project: Path | None, *, undo: bool, guard_only: bool = False) -> InstallPlan:
    """With no project, for all of the user's. It only reads."""
    if project == Path.home().resolve():  # There a project's settings are the global ones.
        project = None
    checkout = _GitExcludes(project)
    wanted = layout(host, project, checkout.is_tracked)
    receipt_path = wanted.folder / NAME
    receipt = _read_receipt(receipt_path)
    is_whole = any("skills/" in name for name in receipt.files)
    if is_whole:  # Keep to the files chosen then, whatever has been committed since.
        wanted = layout(host, project, lambda path: path.name not in receipt.settings)
    elif guard_only and not undo:
        wanted = guard_alone(wanted)
    where = f"in {project}" if project else "in all your projects"
    undo_command = f"autoresearch-tui install {host}{'' if project else ' --global'} --undo"
    if undo:
        work = InstallPlan(wanted, f"To remove autoresearch-tui from {wanted.title} {where}:", "Removed.")
    else:
        afterword = f"Installed. {wanted.next_step}\nTo remove it: {undo_command}"
        work = InstallPlan(
            wanted, f"To set up {wanted.title} {where}:", afterword + ("" if guard_only else _path_advice())
        )
    proposed = list(_file_changes(wanted, receipt, undo, work.notices))
    for path, entries in wanted.settings.items():
        proposed.append(_settings_change(path, entries, receipt, undo))
    written = None if undo else f"{receipt.model_dump_json(indent=2)}\n".encode()
    proposed.append(PlannedChange(receipt_path, content_of(receipt_path), written))
    work.changes = [change for change in proposed if change.before != change.after]
    if not undo and (tracked := [c.path for c in work.changes if checkout.is_tracked(c.path)]):
        raise UserError(
            f"{tracked[0]} is committed. Changing it would make the tree dirty, and share this machine's paths.",
            f"Use `autoresearch-tui install {host} --global`.",
        )
    made = [path for path in wanted.settings if not undo and not receipt.settings[path.name].existed]
    ours = [] if undo else [*(wanted.folder / name for name in wanted.files), receipt_path, *made]
    work.changes += checkout.hiding(host, ours)
    return work


def _path_advice() -> str:
    """The tools and hooks name our Python, but the skill has the agent type the command."""
    if shutil.which("autoresearch-tui"):
        return ""
    folder = sysconfig.get_path("scripts")
    return f"\nThe agent needs `autoresearch-tui` on its PATH to make a session: add {folder} to it."


def _file_changes(
    wanted: HostLayout, receipt: Receipt, undo: bool, notices: list[str]
) -> Iterator[PlannedChange]:
    """Also brings the receipt up to date."""
    contents = {name: text.encode() for name, text in wanted.files.items()}
    for name in contents | receipt.files:
        path = wanted.folder / name
        before, after = content_of(path), None if undo else contents.get(name)
        if before is None or before == contents.get(name) or digest(before) == receipt.files.get(name):
            yield PlannedChange(path, before, after)
        elif after is not None:
            raise UserError(
                f"{path} {'has been edited' if name in receipt.files else 'belongs to something else'}, "
                "and installing would overwrite it.",
                "Move it away, then install again.",
            )
        elif name in receipt.files:
            notices.append(f"keep {path}, which has been edited")
    receipt.files = {name: digest(content) for name, content in contents.items()}


def _settings_change(path: Path, entries: list[SettingsEntry], receipt: Receipt, undo: bool) -> PlannedChange:
    before = content_of(path)
    try:
        text = (before or b"").decode()
        if "\0" in text:
            raise UnicodeError
        settings = TomlSettings(text) if path.suffix == ".toml" else JsonSettings(text)
        untouched = settings.text
        if undo:
            found = receipt.settings.get(path.name, Found())
            for entry in reversed(entries):
                settings.remove(entry, found.empty_containers)
        else:
            found = Found(existed=before is not None, blank=None if text.strip("\ufeff \t\r\n") else text)
            found.empty_containers = settings.empty_containers(entries)
            receipt.settings.setdefault(path.name, found)
            for entry in entries:
                settings.add(entry)
    except UnicodeError as error:
        raise UserError(f"{path} is not in UTF-8, so nothing was changed.", "Save it as UTF-8.") from error
    except UnusableSettings as error:
        raise UserError(f"{path} {error}, so nothing was changed.", "Mend that, then try again.") from error
    after: bytes | None = settings.text.encode()
    if settings.text == untouched:
        after = before
    elif settings.is_blank() and not found.existed:
        after = None
    elif settings.is_blank() and found.blank is not None:
        after = found.blank.encode()
    return PlannedChange(path, before, after, shows_lines=True)


class _GitExcludes:
    """Keeps what is installed in a project out of git's sight. Outside a repository it does nothing."""

    def __init__(self, project: Path | None) -> None:
        self._project = project
        places = ("--path-format=absolute", "--show-toplevel", "--git-path", "info/exclude")
        found = project and Git(project).ask("rev-parse", *places)
        root, _, exclude = (found or "").partition("\n")
        self._root, self._exclude = Path(root) if root else None, Path(exclude)

    def is_tracked(self, path: Path) -> bool:
        if not self._root or not (path := path.resolve()).is_relative_to(self._root):
            return False
        return bool(Git(self._root).ask("ls-files", "--", str(path)))

    def hiding(self, host: str, paths: list[Path]) -> list[PlannedChange]:
        if not (self._project and self._root):
            return []
        # Linked worktrees share the file, so each installation has a block of its own.
        title = f"autoresearch-tui install {host} {digest(bytes(self._project))[:8]}"
        inside = [path for path in map(Path.resolve, paths) if path.is_relative_to(self._root)]
        patterns = [re.sub(r"([\\*?\[ ])", r"\\\1", f"/{path.relative_to(self._root)}") for path in inside]
        block = "\n".join(["", f"# {title}", *patterns, f"# end of {title}", ""]) if paths else ""
        before = content_of(self._exclude)
        text = (before or b"").decode(errors="surrogateescape")
        present = re.search(rf"\n?# {title}\n.*?# end of {title}\n", text, re.DOTALL)
        head, rest = (text[: present.start()], text[present.end() :]) if present else (text, "")
        if not block and head[-1:] not in ("", "\n") and rest[:1] not in ("", "\n"):
            block = "\n"
        after = (head + block + rest).encode(errors="surrogateescape")
        return [] if after == (before or b"") else [PlannedChange(self._exclude, before, after)]
