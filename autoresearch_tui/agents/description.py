"""Which line of an agent's reply describes its change."""

import re

from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line, printable

NO_DESCRIPTION = "(no description)"
# Models like to put a label in a list or in bold.
_NOTE = re.compile(r"[ >*_-]*(?:IDEA|LESSON)[*_]*:")
_FENCE = re.compile(r"(?:```|~~~)\w*")


def last_description(reply: str) -> str:
    """The last line with words of its own that is no idea or lesson; empty if there is none."""
    lines = (one_line(line) for line in reversed(printable(redact(reply)).splitlines()))
    return next((line for line in lines if line and not _NOTE.match(line) and not _FENCE.fullmatch(line)), "")
