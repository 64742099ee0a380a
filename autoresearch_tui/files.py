"""Where a session's files are, and how they are read and replaced safely."""

import codecs
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.errors import UserError

SESSION_FOLDER = ".autoresearch"


class SessionFiles:
    """The paths of one project's session. Making this object touches nothing."""

    def __init__(self, project: Path, folder: Path | None = None) -> None:
        """`folder` is for a session beside the main one, such as a security loop."""
        self.project = project
        self.folder = folder = folder or project / SESSION_FOLDER
        self.contract = folder / "autoresearch.md"
        self.settings = folder / "settings.toml"
        self.benchmark = folder / "autoresearch.sh"
        self.log = folder / "autoresearch.jsonl"
        self.events = folder / "events.jsonl"
        self.live = folder / "live.json"
        self.live_output = folder / "live.log"
        self.background_output = folder / "background.log"
        self.lock = folder / "loop.lock"
        self.inbox = folder / "inbox"
        self.runs = folder / "runs"
        self.ideas = folder / "autoresearch.ideas.md"
        self.pause_sentinel = folder / ".autoresearch-off"
        self.snapshot = folder / "AUTORESEARCH_STATE.json"
        self.dashboard = folder / "autoresearch-dashboard.md"
        self.results = folder / "autoresearch-results.tsv"
        self.worklog = folder / "worklog.md"
        self.security = folder / "security"
        # A level down, because the loop seals every file that it finds in a session's folder.
        self.security_session = self.security / "session"
        self.tournaments = folder / "autoreason"
        self.archive = project / "experiments" / "archive"
        self.summaries = project / "experiments"


def folders_up_to_repository(start: Path) -> list[Path]:
    """`start` and its parents as far as the root of its git repository; outside one, to the top."""
    folders = []
    for folder in (start, *start.parents):
        folders.append(folder)
        if os.path.lexists(folder / ".git"):
            break
    return folders


def find_session(start: Path) -> SessionFiles:
    """The session that `start` lies in, or else the one that would be made there."""
    start = start.resolve()
    for folder in folders_up_to_repository(start):
        if os.path.isdir(folder / SESSION_FOLDER):  # noqa: PTH112 - unlike Path.is_dir, never raises
            return SessionFiles(folder)
    return SessionFiles(start)


def session_named_by(path: Path) -> SessionFiles | None:
    """The session of a project's folder or of its own log, there or not. None for any other file."""
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, never raises
        return find_session(path)
    files = SessionFiles(path.absolute().parent.parent)
    return files if files.log == path.absolute() else None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces the file, so that a reader sees the old content or the new and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_native_id()}.tmp")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def detect_encoding(head: bytes) -> tuple[str, int]:
    """The encoding that a file's first bytes suggest, and the length of its byte-order mark."""
    for mark, encoding in (
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ):
        if head.startswith(mark):
            return encoding, len(mark)
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le", 0
    if len(head) >= 4 and head[1] and head[3] and not head[0] and not head[2]:
        return "utf-16-be", 0
    return "utf-8", 0


def read_typed_file(path: Path, limit: int = 1 << 20) -> str:
    """A small file that a person may have saved in any usual encoding, with plain newlines."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.", "Check the path and its rights.") from error
    if len(data) > limit:
        raise UserError(f"{path} is larger than {limit:,} bytes.", "Shorten it.")
    return decode_typed(data)


def decode_typed(data: bytes) -> str:
    encoding, mark = detect_encoding(data)
    try:
        text = data[mark:].decode(encoding)
    except UnicodeDecodeError:
        text = data[mark:].decode("cp1252" if encoding == "utf-8" else encoding, errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_end(path: Path, size: int = 200_000) -> str:
    """The whole lines in about the last `size` bytes of a typed file. Empty if it cannot be read."""
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return ""
        with path.open("rb") as file:
            start = file.read(4)  # A byte-order mark is here, and a multiple of 4 splits no UTF-32 character.
            skipped = max(0, path.stat().st_size - size) // 4 * 4
            file.seek(skipped, os.SEEK_CUR)
            text = decode_typed(start + file.read())
    except OSError:
        return ""
    return text.partition("\n")[2] if skipped else text


def append_lines(path: Path, lines: Sequence[str]) -> None:
    """Adds to a typed file, in its own encoding."""
    if not lines:
        return
    present = read_end(path)
    text = "\n" * bool(present and not present.endswith("\n")) + "".join(f"{line}\n" for line in lines)
    with path.open("a+b") as file:
        file.seek(0)
        file.write(text.encode(detect_encoding(file.read(4))[0], errors="replace"))
