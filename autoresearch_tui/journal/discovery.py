"""Finds the logs of a project, whichever tool wrote them."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, find_session, folders_up_to_repository
from autoresearch_tui.journal.dialects.evidence import FAIL, PASS
from autoresearch_tui.journal.dialects.handmade import HANDMADE
from autoresearch_tui.journal.dialects.header import OTHER_TABLE
from autoresearch_tui.journal.events import KEPT, Event, Problem, Run, Status
from autoresearch_tui.journal.follower import FileChangedError
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.journal.reading import LogStream

_LOG_FOLDERS = (SESSION_FOLDER, ".auto")
_CERTAIN = (f"{SESSION_FOLDER}/autoresearch.jsonl", ".auto/log.jsonl", "autoresearch.jsonl")
_USUAL = ("autoresearch-results.tsv", "research-results.tsv", "results.tsv")
_TABLE_OR_JSONL = (".jsonl", ".ndjson", ".tsv", ".csv")
_LIKELY_NAME = re.compile(r"research|result|experiment", re.IGNORECASE)
_LIKELY_FOLDER = re.compile(r"autoresearch|^\.auto$", re.IGNORECASE)
_PASSED_OVER = frozenset(
    {"node_modules", "venv", "site-packages", "__pycache__", "target", "vendor", "archive"}
)
# Bounds on the search, so that opening a home folder or a large repository stays instant.
_MAX_DEPTH = 3
_MAX_FOLDERS = 300
_MAX_ENTRIES = 1000
_MAX_CANDIDATES = 50
_SNIFF_BYTES = 8 << 10
_MAX_SNIFFS = 16
_VERDICTS = KEPT | {Status.DISCARD}


@dataclass(frozen=True)
class Source:
    files: SessionFiles
    log: Path
    """May not exist yet."""


def locate(path: Path) -> Source:
    """The log that `path` names, or the newest in that folder, or the one that a loop there would write."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked log belongs where its link is
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, never raises
        raise UserError(f"{path} does not exist.", "Give a project folder or a log file.")
    if not path.is_dir():
        return source_of(path.parent.resolve() / path.name)
    files, logs = find_session(path), find_logs(path)
    security = SessionFiles(files.project, files.security_session)
    is_alone = not logs and os.path.lexists(security.log) and not os.path.lexists(files.contract)
    if is_alone or (read_live(security.live) and not read_live(files.live)):
        return Source(security, security.log)
    # A session set up with this tool comes first, or an exported table would take its place.
    if not logs or (files.log in logs and os.path.lexists(files.settings)):
        return Source(files, files.log)
    return source_of(logs[0])


def folder_of_projects(path: Path, newest: Source) -> Path | None:
    """The folder, if it has no log of its own and several projects in it do."""
    folder = path.resolve()
    if not folder.is_dir() or folder not in newest.files.project.parents:
        return None
    projects = {project_of(log, folder) for log in find_logs(folder)}
    return folder if len(projects) > 1 and folder not in projects else None


def project_of(log: Path, folder: Path) -> Path:
    """The nearest repository or session around the log. Outside any, the subfolder that holds it."""
    around = [each for each in log.parents if folder in each.parents and each.name not in _LOG_FOLDERS]
    for each in around:
        if any(os.path.lexists(each / name) for name in (".git", *_CERTAIN)):
            return each
    in_repository = os.path.lexists(folders_up_to_repository(folder)[-1] / ".git")
    return around[-1] if around and not in_repository else folder


def find_logs(start: Path, most: int = _MAX_CANDIDATES) -> list[Path]:
    """The logs in and below `start`, newest first. With none there, those of the nearest folder above."""
    start = start.resolve()
    if start.name in _LOG_FOLDERS:
        start = start.parent
    logs = _logs_among(islice(_candidates(start, _MAX_DEPTH), most))
    folders = folders_up_to_repository(start)
    in_repository = os.path.lexists(folders[-1] / ".git")
    for folder in folders[1:]:
        if logs or os.path.lexists(start / SESSION_FOLDER):
            break
        # Outside a repository nothing says how far up the project goes, so only a session's own log counts.
        above = _candidates(folder, 0) if in_repository else iter([SessionFiles(folder).log])
        logs, start = _logs_among(islice(above, _MAX_CANDIDATES)), folder
    return logs


def source_of(log: Path) -> Source:
    if log.parent.name in _LOG_FOLDERS:
        return Source(SessionFiles(log.parent.parent), log)
    files = find_session(log.parent)
    return Source(
        SessionFiles(files.project, log.parent) if log.parent == files.security_session else files, log
    )


def _logs_among(candidates: Iterator[Path]) -> list[Path]:
    modified: dict[Path, float] = {}
    seen: set[Path] = set()
    for path in candidates:
        try:
            if path.is_file() and path.resolve() not in seen and _is_log(path):
                seen.add(path.resolve())
                modified[path] = path.stat().st_mtime
        except OSError:
            continue
    # Whole seconds, so that among files checked out together the likelier name wins.
    return sorted(modified, key=lambda path: -int(modified[path]))


def _candidates(root: Path, max_depth: int) -> Iterator[Path]:
    """Likely files, the likeliest first."""
    usual = [root / name for name in (*_CERTAIN, *_USUAL)]
    yield from (path for path in usual if not _is_by_product(path))
    queue = deque([(root, 0)])
    for _ in range(_MAX_FOLDERS):
        if not queue:
            return
        folder, depth = queue.popleft()
        likely_folder = bool(_LIKELY_FOLDER.search(folder.name))
        for name, is_folder in _entries(folder):
            if not is_folder:
                likely = name.lower().endswith(_TABLE_OR_JSONL) and (
                    likely_folder or _LIKELY_NAME.search(name)
                )
                if likely and folder / name not in usual and not _is_by_product(folder / name):
                    yield folder / name
            elif name in _LOG_FOLDERS:
                queue.appendleft((folder / name, _MAX_DEPTH))
            elif depth < max_depth and name[0] != "." and name not in _PASSED_OVER:
                queue.append((folder / name, depth + 1))


def _entries(folder: Path) -> list[tuple[str, bool]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((e.name, e.is_dir(follow_symlinks=False)) for e in islice(entries, _MAX_ENTRIES))
    except OSError:
        return []


def _is_by_product(path: Path) -> bool:
    """Whether our loop wrote this file beside its log, in a session's folder or in an archived one."""
    files = SessionFiles(path.parent.parent, path.parent)
    is_session = path.parent.name == SESSION_FOLDER or any(
        map(os.path.lexists, (files.settings, files.events))
    )
    return is_session and path in (files.results, files.events) and os.path.lexists(files.log)


def _is_log(path: Path) -> bool:
    if any(path.match(name) for name in _CERTAIN):
        return True
    stream = LogStream(path, once=True)
    try:
        for _ in range(_MAX_SNIFFS):
            events = [event for event in stream.read(_SNIFF_BYTES) if not isinstance(event, Problem)]
            # Test reports and the like have a status column too, but never keep or discard.
            familiar = stream.parser.dialect not in (HANDMADE, OTHER_TABLE) or _LIKELY_FOLDER.search(
                path.name
            )
            if any(familiar or _keeps_or_discards(event) for event in events):
                return True
            if stream.file.at_end or stream.parser.entries > 30:
                break
    except (UserError, FileChangedError):
        pass
    return False


def _keeps_or_discards(event: Event) -> bool:
    return isinstance(event, Run) and event.status in _VERDICTS and event.outcome not in PASS + FAIL
