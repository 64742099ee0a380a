"""A commit's change, in bounded size. The repository may be a stranger's, so git runs nothing of it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import one_line

MAX_FILES = 40
MAX_FILE_BYTES = 2 << 20
MAX_LINES = 3000
_FEWEST_LINES = 60
_BOOKKEEPING = re.compile(r"(^|/)(\.auto(research)?/|autoresearch[^/]*\.(jsonl|md|tsv)$|results\.tsv$)")
_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)", re.DOTALL)
_CHANGES = {"A": "new", "D": "deleted", "T": "type changed"}
# A partial clone would otherwise fetch a missing object, by whatever program its settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_COMPARE = ("diff-tree", "-r", "--root", "--no-commit-id", "--no-renames", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True, slots=True)
class DiffLine:
    sign: str
    """`+`, `-`, a space, or `@` where a hunk begins."""
    number: int
    """In the old file for a removed line, and else in the new."""
    text: str


@dataclass
class FileDiff:
    path: str
    note: str = ""
    lines: list[DiffLine] = field(default_factory=list)
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class CommitDiff:
    commit: str
    subject: str
    files: list[FileDiff]
    more_files: int


def read_commit_diff(folder: Path, commit: str) -> CommitDiff:
    """Against its first parent. `commit` is text from a log. Raises UserError with the reason for no diff."""
    if not _HASH.fullmatch(commit):
        raise UserError(f"The log names no commit for this run, only “{one_line(commit, 60)}”.", "")
    root = Git(folder, _OFFLINE).ask("rev-parse", "--show-toplevel")
    if not root:
        raise UserError("This log lies in no git repository.", "Open it in a clone of its project.")
    git = Git(Path(root), _OFFLINE)
    found = git.ask("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}")
    if not found:
        raise UserError(
            f"Commit {commit[:12]} is not in this repository.",
            "It may have been dropped after its run, or never fetched.",
        )
    header, _, message = git.run("cat-file", "commit", found).partition("\n\n")
    parents = re.findall(r"^parent ([0-9a-f]+)$", header, re.MULTILINE)
    if parents and git.ask("cat-file", "-e", parents[0]) is None:
        raise UserError(f"This clone lacks the commit before {commit[:12]}.", "Run git fetch --unshallow.")
    sides = (*parents[:1], found)
    listing = git.paths(*_COMPARE, "-z", *sides)
    changes = [(path, *about.split()[2:]) for about, path in zip(listing[::2], listing[1::2], strict=True)]
    # Other tools commit their own notes and log with each change.
    changes.sort(key=lambda change: bool(_BOOKKEEPING.search(change[0])))
    shown = changes[:MAX_FILES]
    too_large = _too_large(git, [blob for _, old, new, _ in shown for blob in (old, new)])
    files: list[FileDiff] = []
    room = MAX_LINES
    for path, old, new, status in shown:
        files.append(file := FileDiff(path, _CHANGES.get(status, "")))
        if old in too_large or new in too_large:
            file.note = "too large to show"
            continue
        patch = git.run(*_COMPARE, "-p", f"--diff-filter={status}", *sides, "--", path)
        # One long file must not crowd out those after it.
        _fill(file, patch, room - _FEWEST_LINES * (len(shown) - len(files)))
        room -= len(file.lines)
    return CommitDiff(found, message.partition("\n")[0], files, len(changes) - len(files))


def _too_large(git: Git, blobs: list[str]) -> set[str]:
    sizes = git.run("cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{blob}\n" for blob in blobs))
    sized = zip(blobs, sizes.splitlines(), strict=True)
    return {blob for blob, size in sized if size.isdigit() and int(size) > MAX_FILE_BYTES}


def _fill(file: FileDiff, patch: str, room: int) -> None:
    old = new = 0
    in_hunk = False
    lines = []
    for text in patch.split("\n"):
        sign = text[:1] or " "
        if hunk := _HUNK.match(text):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            lines.append(DiffLine("@", new, hunk[3]))
        elif text.startswith("diff --git"):
            in_hunk = False
        elif text.startswith("Binary files"):
            file.note = "binary"
        elif text.startswith("new mode"):
            file.note = text
        elif in_hunk and sign in "+- ":
            if len(lines) <= room:
                lines.append(DiffLine(sign, old if sign == "-" else new, text[1:].removesuffix("\r")))
            old, new = old + (sign != "+"), new + (sign != "-")
            file.added += sign == "+"
            file.removed += sign == "-"
    file.lines = lines[:room]
    if len(lines) > room:
        file.note = "only its start is shown"
