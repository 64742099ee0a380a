"""Which of a project's files a session writes, and hiding just those from git."""

import os
import re
from fnmatch import translate
from pathlib import Path

from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.files import SESSION_FOLDER, write_atomically

# Users keep summaries and archives of their own in experiments/. Ours are named for their second.
_TIME = re.sub("n", "[0-9]", "nnnn-nn-nnTnn-nn-nn")
_WRITTEN = (
    f"experiments/summary-{_TIME}-[0-9][0-9][0-9].md",
    f"experiments/summary-{_TIME}*-review.md",
    f"experiments/archive/{_TIME}/",
    f"experiments/archive/{_TIME}-[0-9]/",
    "experiments/archive/unfinished/",
)
_IS_WRITTEN = re.compile("|".join(translate(f"{glob.rstrip('/')}/*") for glob in _WRITTEN))
_HEADING = "# autoresearch-tui"


def is_our_file(path: str) -> bool:
    """Whether a path in the project is one that a session writes."""
    return path.startswith(f"{SESSION_FOLDER}/") or _IS_WRITTEN.match(f"{path}/") is not None


def hide_from_git(exclude: Path, project: str, *also: str) -> None:
    """`project` is its folder from the repository's root."""
    lines = os.fsdecode(exclude.read_bytes()).split("\n") if exclude.exists() else []
    wanted = [f"{SESSION_FOLDER}/", *(_anchored(project) + glob for glob in _WRITTEN), *also]
    known = {line.rstrip("\r") for line in lines}
    if missing := [pattern for pattern in wanted if pattern not in known]:
        exclude.parent.mkdir(exist_ok=True)
        write_atomically(exclude.resolve(), os.fsencode("\n".join([*lines, _HEADING, *missing, ""])))


def _anchored(folder: str) -> str:
    return "/" if folder == "." else f"/{literal_glob(folder).lstrip('/')}/".replace("\n", "?")
