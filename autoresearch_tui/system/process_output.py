"""Collects a command's output in bounded memory, however much it prints."""

import codecs
import io
from collections import deque
from collections.abc import Callable

OnLine = Callable[[str, bool], object]

# In characters.
OUTPUT_HEAD = 32_000
OUTPUT_TAIL = 96_000
STDOUT_TAIL = 1 << 20
LONGEST_LINE = 4 << 20  # An agent's JSON event can hold a whole file.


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


class Stream:
    """One pipe's bytes, passed on as text to excerpts and as lines to a listener."""

    def __init__(self, excerpts: list[Excerpt], on_line: OnLine | None, *, is_stderr: bool) -> None:
        self._excerpts, self._on_line, self._is_stderr = excerpts, on_line, is_stderr
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        # A lone return ends a line too: progress bars redraw with it, and a metric may follow one.
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._unfinished = ""

    def feed(self, data: bytes, *, final: bool = False) -> None:
        text = self._decoder.decode(data, final)
        for excerpt in self._excerpts:
            excerpt.add(text)
        if self._on_line is None:
            return
        first, *lines = self._newlines.decode(text, final).split("\n")
        self._unfinished += first[: LONGEST_LINE - len(self._unfinished)]
        lines.insert(0, self._unfinished)
        self._unfinished = lines.pop()
        if final and self._unfinished:
            lines.append(self._unfinished)
        for line in lines:
            self._on_line(line, self._is_stderr)
