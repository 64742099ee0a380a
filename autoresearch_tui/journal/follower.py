"""Reads a growing file line by line, and notices when it is no longer the same file."""

import codecs
import io
import os
import stat
from pathlib import Path
from typing import BinaryIO

from autoresearch_tui.decoding import decode, open_narrowed
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_LINES

Line = tuple[int, int, str | None]
"""Number, offset in bytes, and text. The text is None for a line over the limit."""

_HEAD_BYTES = 64 << 10
_ANCHOR_BYTES = 4 << 10


class FileChangedError(Exception):
    """What was read no longer stands: the file was truncated, rewritten, replaced or deleted."""


class FileFollower:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.exists = False
        self.size = 0
        self.position = 0
        self.modified = 0.0
        self.encodings: dict[str, int] = {}
        """Those that were taken for lines that are not Unicode, each with its first line."""
        self._signature: tuple[int, int, int] | None = None
        # The first and the last bytes read. While both stand, the file has only been appended to.
        self._head = b""
        self._anchor = b""
        self._newline = b"\n"
        self._count = 0
        self._counted_size = self._lines = 0
        self._rest = b""
        self._skipping = False
        self._rest_taken = False

    @property
    def at_end(self) -> bool:
        return self.position >= self.size

    def read(self, max_bytes: int) -> list[Line]:
        """The whole lines among the next bytes. Raises FileChangedError, or UserError if it is unreadable."""
        try:
            data = self._read_bytes(max_bytes)
        except (FileNotFoundError, NotADirectoryError):
            if self.exists:
                raise FileChangedError from None
            return []
        except OSError as error:
            raise UserError(f"Cannot read {self.path}: {error.strerror}.", "Check its rights.") from error
        return self._split(data) if data else []

    def unfinished_line(self) -> Line | None:
        """The last line of the file, if it has no newline."""
        if not self.at_end or self._skipping or not self._rest:
            return None
        return self._line(self._count + 1, self.position - len(self._rest), self._rest, is_whole=False)

    def take_unfinished_line(self) -> None:
        """Counts that line as read. Should more of it come, the next read raises FileChangedError."""
        self._rest, self._rest_taken = b"", True

    def skip_to_tail(self, size: int) -> None:
        """Goes on from the first whole line of the last `size` bytes. Line numbers are wrong from here on."""
        position = self.size - size
        if position > self.position:
            self.position, self._rest, self._anchor, self._skipping = position, b"", b"", True

    def count_lines(self, start: int, end: int) -> int:
        """The newlines between two offsets."""
        with open_narrowed(self.path) as file:
            file.seek(start)
            sizes = (min(1 << 20, end - position) for position in range(start, end, 1 << 20))
            return sum(file.read(size).count(self._newline) for size in sizes)

    def _read_bytes(self, max_bytes: int) -> bytes:
        status = self.path.stat()
        if _signature(status) == self._signature and self.at_end:
            return b""
        self._check_limits(status)
        with open_narrowed(self.path) as file:
            size = file.seek(0, os.SEEK_END) if isinstance(file, io.BytesIO) else status.st_size
            if self.position and not self._only_appended(file, status, size):
                raise FileChangedError
            file.seek(self.position)
            data = file.read(min(max_bytes, size - self.position))
        self.exists, self.size, self.modified = True, size, status.st_mtime
        self._signature = _signature(status)
        if len(self._head) == self.position:
            self._head += data[: _HEAD_BYTES - self.position]
        self._anchor = (self._anchor + data[-_ANCHOR_BYTES:])[-_ANCHOR_BYTES:]
        self.position += len(data)
        return data

    def _check_limits(self, status: os.stat_result) -> None:
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{self.path} is not a regular file.", "Save the log to a file and open that.")
        cure = "Move its older runs to another file."
        if status.st_size > MAX_FILE_BYTES:
            raise UserError(f"{self.path} is over the limit of {MAX_FILE_BYTES >> 20} MiB for a log.", cure)
        # Lines so far foretell the total, so a file with too many is counted and refused before it is read.
        size = status.st_size
        if self._count * size > MAX_LINES / 2 * self.position and size != self._counted_size:
            self._counted_size, self._lines = size, self._count + self.count_lines(self.position, size)
        if self._lines > MAX_LINES and size == self._counted_size and size >= self.position:
            raise UserError(f"{self.path} is over the limit of {MAX_LINES:,} lines for a log.", cure)

    def _only_appended(self, file: BinaryIO, status: os.stat_result, size: int) -> bool:
        if not self._signature or status.st_ino != self._signature[0] or size < self.position:
            return False
        edited_in_place = size == self.size and _signature(status) != self._signature
        if edited_in_place and self.position > len(self._head):
            return False
        file.seek(0)
        if file.read(len(self._head)) != self._head:
            return False
        file.seek(self.position - len(self._anchor))
        return file.read(len(self._anchor)) == self._anchor

    def _split(self, data: bytes) -> list[Line]:
        data = self._rest + data
        if not self._count and not self._skipping and not self._rest_taken:
            returns_only = b"\n" not in self._head and b"\r" in self._head.rstrip(b"\r")
            self._newline = b"\r" if returns_only else b"\n"
            mark = len(codecs.BOM_UTF8) * self._head.startswith(codecs.BOM_UTF8)
            data = data[max(0, mark - (self.position - len(data))) :]
        offset = self.position - len(data)
        *pieces, self._rest = data.split(self._newline)
        lines: list[Line] = []
        if self._rest_taken and (pieces[0] if pieces else self._rest).strip():
            raise FileChangedError
        if pieces and (self._skipping or self._rest_taken):
            offset += len(pieces.pop(0)) + 1
            self._count += 1
            self._skipping = self._rest_taken = False
        for number, piece in enumerate(pieces, self._count + 1):
            size = len(piece)
            lines.append(
                self._line(number, offset, piece) if size <= MAX_LINE_BYTES else (number, offset, None)
            )
            offset += size + 1
        self._count += len(pieces)
        if len(self._rest) > MAX_LINE_BYTES and not self._skipping:
            lines.append((self._count + 1, offset, None))
            self._skipping = True
        if self._skipping:
            self._rest = b""
        return lines

    def _line(self, number: int, offset: int, piece: bytes, *, is_whole: bool = True) -> Line:
        try:
            return number, offset, piece.decode()
        except UnicodeDecodeError as error:
            if not (is_whole or self.encodings) and error.reason == "unexpected end of data":
                return number, offset, piece.decode(errors="replace")  # Its writer is amid a character.
        text, encoding = decode(piece)
        self.encodings.setdefault(encoding, number)
        return number, offset, text


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
