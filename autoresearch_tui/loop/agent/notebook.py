"""Ideas and lessons that outlast one turn: the backlog, and notes in the worklog."""

import re
from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.files import SessionFiles, append_lines, read_end
from autoresearch_tui.reports import worklog
from autoresearch_tui.reports.escape import markdown_text
from autoresearch_tui.text import one_line, tail

_ENTRY = re.compile(r"^[ \t>*_-]*(IDEA|LESSON)[*_]*:[*_]*[ \t]*(\S.*)$", re.MULTILINE)
_NOTHING_LEFT = re.compile(r"^[ \t>*_`-]*NOTHING LEFT[*_`]*(?:[:.][*_`]*|$)(.*)", re.MULTILINE)
_MOST_FROM_A_REPLY = 5
_SHOWN_CHARS = 3_000


def take_from_reply(files: SessionFiles, reply: str, run: int) -> list[str]:
    """Returns the lessons."""
    entries = _ENTRY.findall(reply)[:_MOST_FROM_A_REPLY]
    add_ideas(files, [text for kind, text in entries if kind == "IDEA"])
    lessons = [one_line(text, 300) for kind, text in entries if kind == "LESSON"]
    append_lines(files.worklog, [f"  - Lesson of run {run}: {_plain(text)}" for text in lessons])
    return lessons


def why_nothing_is_left(reply: str) -> str:
    """Empty unless the agent says so."""
    found = _NOTHING_LEFT.search(reply)
    return (one_line(found[1], 300) or "it gives no reason.") if found else ""


def take_from_worktree(files: SessionFiles, project: Path) -> None:
    """Agents that know other loops write their ideas into the backlog's file, in their own tree."""
    written = SessionFiles(project).ideas
    # Through a link we would read for the agent what the sandbox hides from it.
    is_linked = written.is_symlink() or written.parent.is_symlink()
    if project != files.project and written.is_file() and not is_linked:
        items = re.findall(r"^\s*(?:[-*+]\s+)?([^#\s].*)$", read_end(written), re.MULTILINE)
        add_ideas(files, items[-_MOST_FROM_A_REPLY:])
        written.unlink()


def add_ideas(files: SessionFiles, ideas: Sequence[str]) -> int:
    """Returns how many were new."""
    known = set(read_end(files.ideas).splitlines()) if ideas else set()
    new = [line for line in dict.fromkeys(f"- {_plain(idea)}" for idea in ideas) if line not in known]
    append_lines(files.ideas, new)
    return len(new)


def backlog(files: SessionFiles) -> str:
    return tail(read_end(files.ideas), lines=60, limit=_SHOWN_CHARS)


def worklog_notes(files: SessionFiles) -> str:
    """What people and agents have written there, without the line for each run."""
    lines = read_end(files.worklog).removeprefix(worklog.HEADING).splitlines()
    notes = (line.strip() for line in lines if line.strip() and not line.endswith("-->"))
    return tail("\n".join(notes), lines=40, limit=_SHOWN_CHARS)


def _plain(text: str) -> str:
    return markdown_text(one_line(text, 300))
