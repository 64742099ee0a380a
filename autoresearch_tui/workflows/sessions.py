"""Lists a project's sessions: the present one, its earlier segments, and all that came before or beside."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from autoresearch_tui.analysis.activity import Activity, Level
from autoresearch_tui.analysis.attention import Need, NeedKind, attention
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session, State
from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, find_session, folders_up_to_repository
from autoresearch_tui.journal.discovery import Source, find_logs, locate, project_of, source_of
from autoresearch_tui.metric import Direction, format_pct
from autoresearch_tui.reports.facts import iso_time
from autoresearch_tui.reports.gains import headline_gain, logged_gain
from autoresearch_tui.text import columns, one_line
from autoresearch_tui.workflows.autoreason.records import TournamentSummary, list_tournaments

Kind = Literal["current", "segment", "archived", "other", "security", "tournament"]
_SEARCH_SECONDS = 15
_MOST_LOGS = 500


@dataclass(frozen=True, slots=True)
class SessionEntry:
    kind: Kind
    name: str
    path: Path
    """The log, or a tournament's folder."""
    source: Source | None
    """None for a tournament."""
    segment: int | None = None
    """An index into Session.segments. None for the last."""
    metric: str | None = None
    direction: Direction | None = None
    runs: int = 0
    """A tournament's passes."""
    kept: int = 0
    """With the baseline."""
    baseline: float | None = None
    best: float | None = None
    gain_pct: float | None = None
    audited: bool = False
    updated_at: float = 0.0
    unit: str = ""
    note: str = ""
    """Why the log cannot be read, or why a tournament stopped."""
    kept_experiments: int = 0
    headline_gain_pct: float | None = None
    """The gain that is shown. Until there is an audit, `gain_pct` goes by the logged values."""
    # These change with the clock, and not only with the log. What is over has none of them.
    activity: Level | None = field(default=None, compare=False)
    attention: tuple[Need, ...] = field(default=(), compare=False)
    state: State = field(default="idle", compare=False)
    project: str = ""
    """Its folder, in a list of projects."""


class Projects:
    """The logs of every project in a folder. Each poll reads only what they have gained."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._searched_at = folder, -math.inf
        self._watches: dict[Path, Watch] = {}

    def poll(self) -> list[SessionEntry]:
        """The most urgent need first, then what is alive, then the newest."""
        if time.monotonic() - self._searched_at > _SEARCH_SECONDS:
            logs, self._searched_at = find_logs(self._folder, _MOST_LOGS), time.monotonic()
            self._watches = {log: self._watches.get(log) or Watch(source_of(log)) for log in logs}
        entries = []
        for log, watch in self._watches.items():
            watch.poll()
            entry = _entry("other", watch.session, watch.session.segment, None, _saved_at(watch.source))
            project = os.path.relpath(project_of(log, self._folder), self._folder)
            note = watch.refusal.problem if watch.refusal else ""
            entries.append(replace(entry, project=project, note=note))
        return sorted(entries, key=_urgency)


def _urgency(entry: SessionEntry) -> tuple[float, ...]:
    kinds = [list(NeedKind).index(need.kind) for need in entry.attention]
    return -1 if entry.note else min(kinds, default=math.inf), entry.activity == "quiet", -entry.updated_at


def list_sessions(start: Path) -> list[SessionEntry]:
    """Newest first. Reads every log whole, so a screen calls it from a worker."""
    files = _project_of(start)
    entries = [entry for kind, source in _sources(files) for entry in _entries(kind, source)]
    entries += map(_tournament, list_tournaments(files))
    return sorted(entries, key=lambda entry: -entry.updated_at)


def sessions_json(entries: list[SessionEntry]) -> list[dict[str, Any]]:
    plain = [each.name for each in fields(SessionEntry) if each.name not in ("source", "state", "project")]
    return [
        {name: getattr(entry, name) for name in plain}
        | {"path": str(entry.path), "updated_at": iso_time(entry.updated_at)}
        | {"attention": [{"kind": need.kind, "message": need.message} for need in entry.attention]}
        for entry in entries
    ]


def sessions_text(entries: list[SessionEntry]) -> str:
    rows = [("Updated", "Kind", "Name", "Runs", "Kept", "Gain", "Path")]
    for entry in entries:
        estimated = not entry.audited and entry.headline_gain_pct
        rows.append(
            (
                iso_time(entry.updated_at)[:10],
                entry.kind,
                one_line(entry.name, 40),
                f"{entry.runs:,}",
                f"{entry.kept_experiments:,}" if entry.source else "–",
                ("~" if estimated else "") + format_pct(entry.headline_gain_pct),
                one_line(os.path.relpath(entry.path) + (f"  ({entry.note})" if entry.note else "")),
            )
        )
    lines = columns(rows, "<<<>>><")
    if needs := [(entry, need) for entry in entries for need in entry.attention]:
        lines += ["", "Needs you:"]
        lines += ["  " + one_line(f"{os.path.relpath(entry.path)}: {need.message}") for entry, need in needs]
    if any(row[5].startswith("~") for row in rows):
        lines += ["", "~ from the log, not audited"]
    return "\n".join(lines)


def _project_of(start: Path) -> SessionFiles:
    """After archiving there may be no session folder to go by, only the archive."""
    start = start.resolve()
    for folder in folders_up_to_repository(start):
        files = SessionFiles(folder)
        if os.path.lexists(files.folder) or os.path.lexists(files.archive):
            return files
    return find_session(start)


def _sources(files: SessionFiles) -> Iterator[tuple[Kind, Source]]:
    if os.path.lexists(files.log) or os.path.lexists(files.contract):
        yield "current", Source(files, files.log)
    homes: dict[Kind, Path] = {"archived": files.archive, "security": files.security}
    for kind, home in homes.items():
        for log in sorted(home.glob(f"*/{files.log.name}"), reverse=True):
            yield kind, Source(SessionFiles(files.project, log.parent), log)
    for log in find_logs(files.project, _MOST_LOGS):
        if log != files.log and not any(log.is_relative_to(home) for home in homes.values()):
            yield "other", locate(log)


def _entries(kind: Kind, source: Source) -> Iterator[SessionEntry]:
    saved_at = _saved_at(source)
    try:
        session = load_session(source)
    except UserError as error:
        name = source.log.parent.name if kind in ("archived", "security") else source.log.name
        yield SessionEntry(kind, name, source.log, source, updated_at=saved_at, note=error.problem)
        return
    yield _entry(kind, session, session.segment, None, saved_at)
    for index in reversed(range(len(session.segments) - 1)):
        yield _entry("segment", session, session.segments[index], index, saved_at)


def _entry(
    kind: Kind, session: Session, segment: Segment, index: int | None, saved_at: float
) -> SessionEntry:
    source, audit = session.source, segment.audit
    # A log's own times come first, because a clone or a copy resets those of its file.
    logged_at = segment.runs[-1].timestamp if segment.runs else None
    now = time.time()
    activity = None if kind in ("segment", "archived") else Activity.of(session, now)
    return SessionEntry(
        kind,
        segment.config.name or (source.log.name if kind == "other" else session.name),
        source.log,
        source,
        index,
        segment.metric,
        segment.direction,
        len(segment.runs),
        segment.kept,
        segment.baseline.value if segment.baseline else None,
        segment.best.value if segment.best else None,
        audit.improvement_pct if audit else logged_gain(segment),
        audit is not None,
        logged_at or saved_at,
        segment.unit,
        kept_experiments=segment.verdicts.kept,
        headline_gain_pct=headline_gain(segment),
        activity=activity.level if activity else None,
        attention=tuple(attention(session, activity, now)) if activity else (),
        state=session.state,
    )


def _tournament(summary: TournamentSummary) -> SessionEntry:
    return SessionEntry(
        "tournament",
        summary.name,
        summary.folder,
        None,
        runs=summary.passes,
        updated_at=summary.updated_at,
        note=(summary.stop_reason or "running").replace("_", " "),
    )


def _saved_at(source: Source) -> float:
    for path in (source.log, source.files.contract):
        try:
            return path.stat().st_mtime
        except OSError:
            continue
    return 0.0
