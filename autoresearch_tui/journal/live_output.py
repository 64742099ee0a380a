"""live.log: the present experiment's output, a line each as `source<TAB>text`."""

from collections import deque
from pathlib import Path

from autoresearch_tui.redaction import redact
from autoresearch_tui.text import printable

_MAX_BYTES = 256_000
_LINES_A_FLUSH = 200
_LINE_CHARS = 500


class LiveOutput:
    """Lines can be added from any thread. A flood loses its oldest lines, and never slows its source."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending: deque[tuple[str, str]] = deque(maxlen=_LINES_A_FLUSH)
        self._size = _MAX_BYTES

    def add(self, source: str, line: str) -> None:
        self._pending.append((source, line))

    def start_over(self) -> None:
        self._pending.clear()
        self._size = _MAX_BYTES

    def flush(self) -> None:
        lines = [self._pending.popleft() for _ in range(len(self._pending))]
        if not lines:
            return
        # A progress bar redraws its line with returns; only its last drawing is worth showing.
        drawn = (f"{source}\t{line.rstrip().rpartition(chr(13))[2]}" for source, line in lines)
        text = "".join(f"{line[:_LINE_CHARS]}\n" for line in printable(redact("\n".join(drawn))).split("\n"))
        if self._size >= _MAX_BYTES:
            self._path.unlink(missing_ok=True)  # A new file, so that readers can tell.
            self._size = 0
        with self._path.open("ab") as file:
            self._size += file.write(text.encode())
