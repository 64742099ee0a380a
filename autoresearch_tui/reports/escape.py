"""Keeps text from logs, agents and benchmarks from acting in Markdown or in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

from autoresearch_tui.text import one_line

_PLAIN = r"[^\s`|\\<>\[\]()]"
_ACTIVE = re.compile(
    # Forges turn addresses, @names and #numbers into links even when escaped, but not inside code.
    rf"(?<!{_PLAIN})({_PLAIN}*(?:://|www\.|@|#\d|mailto:){_PLAIN}*)"
    r"|[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])",
    re.IGNORECASE,
)
# A leading double quote would open a quoted field, which could swallow the rows below.
_STARTS_FORMULA = tuple('=+-@"＝＋－＠')


def markdown_text(text: str, limit: int = 300) -> str:
    """One line that reads as `text` in a table cell, or after other words on a line."""
    return _ACTIVE.sub(lambda found: f"`{found[1]}`" if found[1] else f"\\{found[0]}", one_line(text, limit))


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[str]], limit: int = 300) -> list[str]:
    """Its lines, with each cell as text. Empty without rows."""
    top, *body = (f"| {' | '.join(markdown_text(cell, limit) for cell in row)} |" for row in (header, *rows))
    return [top, "|---" * len(header) + "|", *body] if body else []


def spreadsheet_text(text: str, limit: int = 500) -> str:
    line = one_line(text, limit)
    return f"'{line}" if line.startswith(_STARTS_FORMULA) else line
