"""A commit's change, in bounded size. The repository may be a stranger's, so git runs nothing of it."""

import re
from collections.abc import Collection, Sequence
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
    git = _git(folder)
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
    return CommitDiff(found, message.partition("\n")[0], *_files(git, (*parents[:1], found)))


def read_diff(folder: Path, old: str, new: str, hidden: Collection[str]) -> CommitDiff:
    """Between two commits or trees, by their whole hashes."""
    return CommitDiff("", "", *_files(_git(folder), (old, new), hidden))


def find_commits(folder: Path, names: Sequence[str], suffix: str = "") -> list[str]:
    """The whole hash for each name from a log, or nothing."""
    asked = "".join(f"{name if _HASH.fullmatch(name) else '-'}{suffix}^{{commit}}\n" for name in names)
    said = Git(folder, _OFFLINE).ask("cat-file", "--batch-check=%(objectname)", stdin=asked)
    return [line if _HASH.fullmatch(line) else "" for line in said.split("\n")] if said else [""] * len(names)


def changed_lines(folder: Path, pairs: Sequence[tuple[str, str]]) -> list[dict[str, int]]:
    """For each pair of commits or trees, the lines added and removed in each file but a tool's own notes."""
    git, names = _git(folder), "".join(f"{side}^{{tree}}\n" for pair in pairs for side in pair)
    trees = git.run("cat-file", "--batch-check=%(objectname)", stdin=names).split("\n")
    asked = "".join(f"{old} {new}\n" for old, new in zip(trees[::2], trees[1::2], strict=True))
    said = git.run(*_COMPARE, "--stdin", "--numstat", "-z", stdin=asked) + "\n"
    sizes: list[dict[str, int]] = []
    for added, removed, path in re.findall(r"[0-9a-f]+ [0-9a-f]+\n|(\d+|-)\t(\d+|-)\t([^\0]*)\0", said):
        if not path:  # Git repeats each pair before its files.
            sizes.append({})
        elif not _BOOKKEEPING.search(path):
            sizes[-1][path] = 0 if added == "-" else int(added) + int(removed)
    return sizes


def _git(folder: Path) -> Git:
    if not (root := Git(folder, _OFFLINE).ask("rev-parse", "--show-toplevel")):
        raise UserError("This log lies in no git repository.", "Open it in a clone of its project.")
    return Git(Path(root), _OFFLINE)


def _files(git: Git, sides: Sequence[str], hidden: Collection[str] = ()) -> tuple[list[FileDiff], int]:
    """And how many more there are."""
    listing = git.paths(*_COMPARE, "-z", *sides)
    changes = [(path, *about.split()[2:]) for about, path in zip(listing[::2], listing[1::2], strict=True)]
    changes = [change for change in changes if change[0] not in hidden]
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
    return files, len(changes) - len(files)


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
