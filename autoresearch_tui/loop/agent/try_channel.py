"""How an agent asks the loop for a try: an inbox in a temporary folder that lasts for one turn.

The folder is all that the asking side needs, so it works where the session's files cannot be seen.
"""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import filelock

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import inbox

VARIABLE = "AUTORESEARCH_TRY"
_LOCK = "open.lock"


class Want(StrEnum):
    CHECK = "check"
    MEASURE = "measure"
    COMPARE = "compare"
    """Measure, and the best too. The loop chooses it."""
    PROFILE = "profile"
    ANSWERS = "answers"


@contextmanager
def opened() -> Iterator[Path]:
    with (
        TemporaryDirectory(prefix="autoresearch-try-", ignore_cleanup_errors=True) as folder,
        filelock.FileLock(Path(folder, _LOCK)),
    ):
        yield Path(folder)


def ask(want: Want) -> dict[str, Any]:
    """Waits for the loop's answer, whose `summary` says it in words."""
    named = os.environ.get(VARIABLE)
    if not (named and _is_open(Path(named))):
        raise UserError(
            "`try` is for an agent during its turn in a running loop, and this is not one.",
            'To judge a change of your own, run `autoresearch-tui experiment -m "what you changed"`.',
        )
    folder = Path(named)
    return dict(json.loads(inbox.ask(folder, want, lambda: _is_open(folder), math.inf)))


def _is_open(folder: Path) -> bool:
    """The system frees the lock of a loop that is killed."""
    if not (folder / _LOCK).exists():
        return False
    try:
        with filelock.FileLock(folder / _LOCK, timeout=0):
            return False
    except filelock.Timeout:
        return True
