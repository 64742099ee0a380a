"""Bytes into text, for every file that a person or another tool may have saved.

No detector library is used. Held to our encodings, chardet 7.8 and charset-normalizer 3.5 both take a UTF-8
file with one stray byte for Windows-1252, and Cyrillic too, without a word. The first also adds 0.1 s to every
start, and the second takes short UTF-8 and Windows-1252 texts for UTF-16.
"""

import json
import re
from typing import NamedTuple

MARK = "\ufeff"
# Bytes that Windows-1252 lacks, or four of its letters and signs in a row, as GBK or Cyrillic would give.
_SIGN = rb"[\x80-\x84\x86-\x8f\x98-\x9f\xa1-\xff]"
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|(%b)(?!\1)%b{3}" % (_SIGN, _SIGN))


class Unreadable(NamedTuple):
    line: int
    cause: str


class Decoded(NamedTuple):
    text: str
    """With its byte-order mark and line ends. What could not be read is U+FFFD."""
    encoding: str
    unreadable: Unreadable | None = None

    @property
    def plain(self) -> str:
        """Without the mark, and with plain newlines."""
        return self.text.removeprefix(MARK).replace("\r\n", "\n").replace("\r", "\n")

    def can_hold(self, text: str) -> bool:
        """Whether the text would read the same once written in this encoding."""
        return self.encoding != "cp1252" or decode(text.encode("cp1252", errors="replace")).text == text


def unicode_form(head: bytes) -> str:
    """UTF-8, or the UTF-16 or UTF-32 that a file's first four bytes show, as a codec that leaves marks alone."""
    name = json.detect_encoding(head[:4]) if any(head[:4]) else "utf-8"
    if name in ("utf-16", "utf-32"):
        return f"{name}-{'le' if head[0] == 0xFF else 'be'}"
    return name.removesuffix("-sig")


def decode(data: bytes, form: str | None = None) -> Decoded:
    """`form` is the `unicode_form` of the file, where `data` is only a part of it."""
    form = form or unicode_form(data)
    try:
        return Decoded(data.decode(form), form)
    except UnicodeDecodeError as error:
        stray = error.start
    text = data.decode(form, errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    mostly_strays = 2 * text.count("\ufffd") > beyond_ascii
    if form == "utf-8" and mostly_strays and not text.startswith(MARK) and not _NOT_WESTERN.search(data):
        return Decoded(data.decode("cp1252"), "cp1252")
    cause = (
        f"Byte 0x{data[stray]:02X} is not {form[:6].upper()}: the text is damaged, or in another encoding."
    )
    return Decoded(text, form, Unreadable(data[:stray].decode(form).count("\n") + 1, cause))
