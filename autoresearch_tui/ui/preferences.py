"""What the screens remember from one start to the next. A file that cannot be read or written stops nothing."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file, save_users_file


def remembered(name: str) -> object:
    return _read().get(name)


def remembered_columns() -> dict[str, bool]:
    columns = remembered("columns")
    return {key: bool(is_shown) for key, is_shown in columns.items()} if isinstance(columns, dict) else {}


def remember(name: str, value: object) -> None:
    with suppress(OSError, RuntimeError):
        _path().parent.mkdir(parents=True, exist_ok=True)
        save_users_file(_path(), json.dumps(_read() | {name: value}, indent=2))


def _path() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(home) / "autoresearch-tui" / "preferences.json"


def _read() -> dict[str, Any]:
    with suppress(UserError, ValueError, RuntimeError):
        if isinstance(saved := json.loads(read_typed_file(_path())), dict):
            return saved
    return {}
