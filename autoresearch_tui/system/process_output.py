"""Collects a command's output in bounded memory, however much it prints."""

import codecs
import io
from collections import deque
from collections.abc import Callable
from itertools import repeat

Listener = Callable[[str, bool], object]
"""Takes text, and whether it came from stderr."""

# In characters.
OUTPUT_HEAD = 32_000
OUTPUT_TAIL = 96_000
STDOUT_TAIL = 1 << 20
LONGEST_LINE = 4 << 20  # An agent's JSON event can hold a whole file.
_BACKLOG = 16 << 20
_COST_OF_A_TEXT = 64

_LINES_IN_A_BURST = 400
_LINES_A_FLUSH = 20


class Excerpt:
    """The first `head` and the last `tail` characters of all that is added."""

    def __init__(self, head: int, tail: int) -> None:
        self._head_limit, self._tail_limit = head, tail
        self._head = ""
        self._tail: deque[str] = deque()
        self._tail_size = self._total = 0

    def add(self, text: str) -> None:
        self._total += len(text)
        room = self._head_limit - len(self._head)
        self._head += text[:room]
        if rest := text[room:]:
            self._tail.append(rest)
            self._tail_size += len(rest)
            while self._tail_size - len(self._tail[0]) >= self._tail_limit:
                self._tail_size -= len(self._tail.popleft())

    def __str__(self) -> str:
        tail = "".join(self._tail)[-self._tail_limit :]
        left_out = self._total - len(self._head) - len(tail)
        if left_out and self._head:
            return f"{self._head}\n[{left_out:,} characters left out]\n{tail}"
        return self._head + tail


class NewestLines:
    """Passes lines on for display, at a pace that costs little. A flood loses its older lines."""

    def __init__(self, on_line: Listener) -> None:
        self._on_line = on_line
        self._waiting: deque[tuple[str, bool]] = deque(maxlen=_LINES_IN_A_BURST)
        self._allowance = _LINES_IN_A_BURST

    def add(self, text: str, from_stderr: bool) -> None:
        lines = text.rsplit("\n", _LINES_IN_A_BURST)[-_LINES_IN_A_BURST:]
        self._waiting.extend(zip(lines, repeat(from_stderr)))

    def flush(self, *, final: bool = False) -> None:
        lines = list(self._waiting)[0 if final else -self._allowance :]
        self._waiting.clear()
        self._allowance = min(self._allowance - len(lines) + _LINES_A_FLUSH, _LINES_IN_A_BURST)
        for line, from_stderr in lines:
            self._on_line(line, from_stderr)


class Backlog:
    """Puts off the reading of text, so that a command that is timed does not wait for its reader."""

    def __init__(self, read: Callable[[str], object], limit: int = _BACKLOG) -> None:
        self._read, self._limit = read, limit
        self._texts: deque[str] = deque()
        self._size = 0

    def add(self, text: str, _from_stderr: bool) -> None:
        self._texts.append(text)
        self._size += len(text) + _COST_OF_A_TEXT
        self.flush(self._limit)

    def flush(self, keep: int = 0) -> None:
        while self._size > keep:
            text = self._texts.popleft()
            self._size -= len(text) + _COST_OF_A_TEXT
            self._read(text)


class Stream:
    """One pipe's bytes, passed on as text to excerpts and as blocks of whole lines to listeners."""

    def __init__(self, excerpts: list[Excerpt], listeners: list[Listener], *, is_stderr: bool) -> None:
        self._excerpts, self._listeners, self._is_stderr = excerpts, listeners, is_stderr
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        # A lone return ends a line too: progress bars redraw with it, and a metric may follow one.
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._unfinished = ""

    def feed(self, data: bytes, *, final: bool = False) -> None:
        text = self._decoder.decode(data, final)
        for excerpt in self._excerpts:
            excerpt.add(text)
        if not self._listeners:
            return
        first, ending, rest = self._newlines.decode(text, final).partition("\n")
        self._unfinished += first[: LONGEST_LINE - len(self._unfinished)]
        if ending:
            whole, ending, last = rest.rpartition("\n")
            block, self._unfinished = f"{self._unfinished}{ending}{whole}", last
            self._tell(block)
        if final and self._unfinished:
            self._tell(self._unfinished)

    def _tell(self, block: str) -> None:
        for listener in self._listeners:
            listener(block, self._is_stderr)
