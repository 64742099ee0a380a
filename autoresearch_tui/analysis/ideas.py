"""Counts the open ideas in a session's backlog."""

import re
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file
from autoresearch_tui.journal.discovery import Source

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_OPEN_ITEM = re.compile(r"^ ?(?:[-*+]|\d+[.)])[ \t]++(?!\[[xX]\]|~~)\S", re.MULTILINE)


class IdeasFile:
    def __init__(self, source: Source) -> None:
        beside_log = "ideas.md" if source.log.parent.name == ".auto" else source.files.ideas.name
        self._paths = (source.log.with_name(beside_log), source.files.ideas)
        self._read: tuple[Path, int, int] | None = None
        self._count = 0

    def count(self) -> int | None:
        """The list items that are neither ticked nor struck out. None if there is no file."""
        for path in self._paths:
            try:
                status = path.stat()
                if (signature := (path, status.st_size, status.st_mtime_ns)) != self._read:
                    self._read, self._count = signature, 0
                    if status.st_size:  # Pipes and devices have no size, and could block.
                        self._count = len(_OPEN_ITEM.findall(_COMMENT.sub("", read_typed_file(path))))
            except OSError:
                continue
            except UserError:
                pass
            return self._count
        return None
