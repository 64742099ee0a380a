"""Where a session's files are, and how they are read and replaced safely."""

import os
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from autoresearch_tui.decoding import MARK, decode, narrowed, open_narrowed
from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import numbered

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
        self.notices = folder / "notices.jsonl"
        self.background_output = folder / "background.log"
        self.lock = folder / "loop.lock"
        self.inbox = folder / "inbox"
        self.runs = folder / "runs"
        self.ideas = folder / "autoresearch.ideas.md"
        self.pause_sentinel = folder / ".autoresearch-off"
        self.held = folder / "held"
        self.snapshot = folder / "AUTORESEARCH_STATE.json"
        self.dashboard = folder / "autoresearch-dashboard.md"
        self.results = folder / "autoresearch-results.tsv"
        self.worklog = folder / "worklog.md"
        self.review = folder / "review.json"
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


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Replaces the file, so that a reader sees the old content or the new and never a part.

    Text is redacted. What must read back exactly, such as a command or a file of the user's, is given as bytes.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_native_id()}.tmp")
    try:
        draft.unlink(missing_ok=True)
        # Made afresh, so never through a link. With a mode, the content may be private.
        create = partial(os.open, mode=0o666 if mode is None else 0o600)
        with open(draft, "xb", opener=create) as file:
            file.write(redact(content).encode(errors="replace") if isinstance(content, str) else content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def save_users_file(path: Path, content: str | bytes) -> None:
    """A link into someone's dotfiles stays a link, and a private file stays private."""
    path = path.resolve()
    data = content.encode(errors="replace") if isinstance(content, str) else content
    write_atomically(path, data, path.stat().st_mode if path.exists() else None)


def last_bytes(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read(size)


def read_typed_file(path: Path, limit: int = 1 << 20) -> str:
    """A small file in any usual encoding, with plain newlines."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.", "Check the path and its rights.") from error
    if len(data) > limit:
        raise UserError(f"{path} is larger than {limit:,} bytes.", "Shorten it.")
    return decode_typed(data)


def decode_typed(data: bytes) -> str:
    """Line by line, so that a stray byte spoils no other line. Without a mark, and with plain newlines."""
    text = "\n".join(decode(line).text for line in narrowed(data).split(b"\n"))
    return text.removeprefix(MARK).replace("\r\n", "\n").replace("\r", "\n")


def read_end(path: Path, size: int = 200_000) -> str:
    """The whole lines in about the last `size` bytes of a typed file. Empty if it cannot be read."""
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return ""
        with open_narrowed(path) as file:
            if file.seek(max(0, file.seek(0, os.SEEK_END) - size)):
                file.readline()
            return decode_typed(file.read())
    except OSError:
        return ""


def append_lines(path: Path, lines: Sequence[str]) -> None:
    """Adds to a typed file in its own encoding, or saves it as UTF-8 if that encoding cannot hold them."""
    if not lines:
        return
    old = decode(path.read_bytes() if path.is_file() else b"")
    text = "\n" * (old.text[-1:] not in ("", MARK, "\n", "\r")) + "".join(
        f"{redact(line)}\n" for line in lines
    )
    if old.can_hold(text):
        with path.open("ab") as file:
            file.write(text.encode(old.encoding, errors="replace"))
    else:
        save_users_file(path, old.text + text)


def timed_path(folder: Path, prefix: str = "", suffix: str = "") -> Path:
    """A name with the present time in it that nothing has yet."""
    stamp = time.strftime("%Y-%m-%dT%H-%M-%S")
    paths = (folder / f"{name}{suffix}" for name in numbered(prefix + stamp))
    return next(path for path in paths if not os.path.lexists(path))
