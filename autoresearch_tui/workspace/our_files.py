"""Which of a project's files a session writes, and hiding just those from git."""

import os
import re
from fnmatch import translate
from pathlib import Path

from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.system.git import Git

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
_TOO_WIDE = ("**/experiments/summary-*.md", "**/experiments/archive/")
"""What the first release put under the heading."""


def is_our_file(path: str) -> bool:
    """Whether a path in the project is one that a session writes."""
    return path.startswith(f"{SESSION_FOLDER}/") or _IS_WRITTEN.match(f"{path}/") is not None


def hide_from_git(git: Git, exclude: Path, project: str) -> None:
    """`project` is its folder from the repository's root."""
    present = os.fsdecode(exclude.read_bytes()).split("\n") if exclude.exists() else []
    lines = _without_wide_patterns(present)
    projects = {project, *(_projects_hidden_widely(git) if lines != present else ())}
    wanted = [
        f"{SESSION_FOLDER}/",
        *(_anchored(folder) + glob for folder in sorted(projects) for glob in _WRITTEN),
    ]
    known = {line.rstrip("\r") for line in lines}
    if missing := [pattern for pattern in wanted if pattern not in known]:
        lines = [*lines, _HEADING, *missing, ""]
    if lines != present:
        exclude.parent.mkdir(exist_ok=True)
        write_atomically(exclude.resolve(), os.fsencode("\n".join(lines)))


def _without_wide_patterns(lines: list[str]) -> list[str]:
    kept, is_ours = [], False
    for line in lines:
        text = line.rstrip("\r")
        is_ours = text == _HEADING or (is_ours and text in (f"{SESSION_FOLDER}/", *_TOO_WIDE))
        if not (is_ours and text in _TOO_WIDE):
            kept.append(line)
    return kept


def _projects_hidden_widely(git: Git) -> set[str]:
    """The other projects of a monorepo, whose files the wide patterns hid as well."""
    paths = git.paths("ls-files", "-z", "--others", "--ignored", *(f"--exclude={glob}" for glob in _TOO_WIDE))
    return {
        path[: found.start()] or "."
        for path in paths
        for found in re.finditer(r"(?:^|/)(?=experiments/)", path)
        if is_our_file(path[found.end() :])
    }


def _anchored(folder: str) -> str:
    return "/" if folder == "." else f"/{literal_glob(folder).lstrip('/')}/".replace("\n", "?")
