"""Bytes into text, for every file that a person or another tool may have saved."""

import codecs
import io
import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

MARK = "\ufeff"


class Decoded(NamedTuple):
    text: str
    """With its byte-order mark and line ends, so that it encodes to the same bytes."""
    encoding: str

    def can_hold(self, text: str) -> bool:
        """Whether the text would read the same once written in this encoding."""
        return self.encoding.startswith("utf") or decode(text.encode(self.encoding, "replace")).text == text


def decode(data: bytes) -> Decoded:
    with suppress(UnicodeDecodeError):  # The library is slow to import.
        if not is_wide(data):
            return Decoded(data.decode(), "utf-8")
    from bs4.dammit import UnicodeDammit

    # Latin-1 has a character for every byte, so nothing is lost.
    likely = [json.detect_encoding(data), "windows-1252", "latin-1"]
    encoding = str(UnicodeDammit(data, user_encodings=likely).original_encoding)
    return Decoded(data.decode(encoding), encoding)


def is_wide(data: bytes) -> bool:
    """Whether it begins as UTF-16 or UTF-32. The zeros that a crash leaves are neither."""
    return any(data[:4]) and not json.detect_encoding(data[:4]).startswith("utf-8")


def narrowed(data: bytes) -> bytes:
    """UTF-16 or UTF-32 as UTF-8, less a last character that is half written. Anything else stays as it is."""
    if not is_wide(data):
        return data
    return codecs.getincrementaldecoder(json.detect_encoding(data[:4]))("replace").decode(data).encode()


def open_narrowed(path: Path) -> BinaryIO:
    """The file's `narrowed` bytes, in which a newline is one byte."""
    file = path.open("rb")
    if not is_wide(file.peek(4)):
        return file
    with file:
        status = os.fstat(file.fileno())
    return io.BytesIO(_narrowed_file(path, status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _narrowed_file(path: Path, *_version: int) -> bytes:
    return narrowed(path.read_bytes())
