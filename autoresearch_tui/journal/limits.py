"""How much of a log is read. Each is far above real use: the largest public log known is under 1 MB."""

MAX_FILE_BYTES = 512 << 20
MAX_LINES = 2_000_000
MAX_LINE_BYTES = 4 << 20
MAX_NESTING = 200
MAX_TEXT_CHARS = 100_000
"""Of one text that we write. Several fit in a line, even if every character needs an escape."""
MAX_LINES_BEFORE_FIRST_EVENT = 1000
