"""The user's repository: where the project lies in it, and its commits."""

import hashlib
import os
import posixpath
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, folders_up_to_repository
from autoresearch_tui.redaction import redact
from autoresearch_tui.system.git import Git, GitBatch, GitError, require_git
from autoresearch_tui.workspace.our_files import hide_from_git

SUBMODULE_MODE = "160000"
SYMLINK_MODE = "120000"
_ROLES = ("AUTHOR", "COMMITTER")
FALLBACK_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in _ROLES
    for part, value in (("NAME", "autoresearch-tui"), ("EMAIL", "autoresearch-tui@localhost"))
}


@dataclass(frozen=True, slots=True)
class Revision:
    commit: str
    tree: str


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    """From the repository's root."""
    mode: str
    blob: str
    is_new: bool
    lines: int | None
    """Added plus deleted. None for a binary file."""


class Repository:
    def __init__(self, project: Path, session: str = SESSION_FOLDER) -> None:
        """`session` keeps the private state of one project's sessions apart."""
        require_git()
        try:
            root, own, common = (
                Git(project)
                .run(
                    "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"
                )
                .split("\n")
            )
        except GitError as error:
            if "not a git repository" not in error.said:
                raise
            raise UserError(
                f"{project} is not in a git repository.", "Run `git init`, commit your files and try again."
            ) from error
        self.project = project.resolve()
        self.root = Path(root).resolve()
        self.git_folder = Path(own)
        self.common_folder = Path(common)
        self.prefix = self.project.relative_to(self.root).as_posix()
        self.git = Git(self.root)
        self._diffs = GitBatch(self.git, "diff-tree", "--stdin", "-r", "-z", "--raw", "--numstat")
        self._commits = GitBatch(
            self.git, "hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"
        )
        # What a clone must not inherit, and `git clean` must not reach.
        self.private_folder = _private_folder(self.git_folder, self.prefix, session)
        self.trees_folder = cache_folder() / f"{self.project.name}-{digest(str(self.private_folder))}"

    def in_project(self, path: str) -> str:
        """A path from the repository's root as seen from the project."""
        return path if self.prefix == "." else posixpath.relpath(f"/{path}", f"/{self.prefix}")

    def from_root(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.prefix, path))

    def find(self, name: str) -> Revision | None:
        if name.startswith("-"):
            return None
        found = self.git.ask("rev-parse", f"{name}^{{commit}}", f"{name}^{{tree}}")
        return Revision(*found.split()) if found else None

    def refs_under(self, prefix: str) -> dict[str, Revision]:
        """By the rest of their names. The prefix ends in a slash."""
        listing = self.git.run("for-each-ref", "--format=%(refname) %(objectname) %(tree)", prefix)
        rows = (line.removeprefix(prefix).split(" ") for line in listing.split("\n") if line)
        return {name: Revision(commit, tree) for name, commit, tree in rows}

    def head(self) -> Revision:
        head = self.find("HEAD")
        if head is None:
            raise UserError(
                "This repository has no commits yet.",
                "Commit your files: `git add -A && git commit -m start`.",
            )
        return head

    def current_branch(self) -> str | None:
        ref = self.git.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_ancestor(self, older: Revision, newer: Revision) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", older.commit, newer.commit) is not None

    def modes(self, revision: Revision) -> dict[str, str]:
        """Git's mode for each of the project's files, by its path in the project."""
        entries = self.git.paths("ls-tree", "-r", "-z", revision.tree, "--", self.prefix)
        return {self.in_project(entry.split("\t", 1)[1]): entry[:6] for entry in entries}

    def changes(self, old_tree: str, new_tree: str) -> list[FileChange]:
        pair, ending = f"{old_tree} {new_tree}\n", f"end {os.urandom(8).hex()}\n"
        answer = self._diffs.run(pair + ending, ending)  # Git repeats both lines, around the changes.
        if not answer.startswith(pair):
            raise GitError("diff-tree", f"cannot read the trees {pair}")
        fields = answer.removeprefix(pair).split("\0")[:-1]
        count = len(fields) // 3
        changes = []
        for index in range(count):
            _, mode, _, blob, kind = fields[2 * index].split()
            added, deleted, path = fields[2 * count + index].split("\t", 2)
            lines = None if added == "-" else int(added) + int(deleted)
            changes.append(FileChange(path, mode, blob, kind == "A", lines))
        return changes

    def commit(self, tree: str, parent: str | None, message: str) -> Revision:
        """Unsigned and without hooks, since nobody is there at night to answer a prompt."""
        now = time.strftime(f"{int(time.time())} %z")
        parents = [f"parent {parent}"] if parent else []
        lines = [f"tree {tree}", *parents, *(f"{who} {now}" for who in self._identities), ""]
        text = redact(message).replace("\0", "").removesuffix("\n").encode(errors="replace")
        with tempfile.NamedTemporaryFile() as draft:
            draft.write(os.fsencode("\n".join(lines)) + b"\n" + text + b"\n")
            draft.flush()
            return Revision(self._commits.run(f"{draft.name}\n"), tree)

    def replay(
        self, parent: Revision, change: Revision, onto: Revision, paths: Iterable[str] | None = None
    ) -> str | None:
        """The tree of `onto` with the change from `parent` merged in, or its part in `paths`. None if they conflict."""
        only: list[str] = []
        if paths is not None:  # Git cannot apply a deletion that is already made.
            only = sorted({each.path for each in self.changes(onto.tree, change.tree)}.intersection(paths))
            if not only:
                return onto.tree
        with tempfile.TemporaryDirectory() as scratch:
            git, patch = Git(self.root, {"GIT_INDEX_FILE": f"{scratch}/index"}), f"{scratch}/patch"
            options = "-p", "--binary", "--full-index", f"--output={patch}"
            git.run("diff-tree", *options, parent.tree, change.tree, "--", *only)
            git.run("read-tree", onto.tree)
            merged = git.ask("apply", "--cached", "--3way", "--whitespace=nowarn", patch)
            return None if merged is None else git.run("write-tree")

    @cached_property
    def ignores_stat(self) -> bool:
        """Whether the user's git marks each file that it stages as never changing."""
        values = self.git.run("config", "--type=bool", "--get-all", "core.ignoreStat").split()
        return values[-2:-1] == ["true"]  # The last is our own.

    @cached_property
    def committer(self) -> Git:
        """With an identity of ours, if the user has set none."""
        known = self.git.ask("var", "GIT_AUTHOR_IDENT") and self.git.ask("var", "GIT_COMMITTER_IDENT")
        return self.git if known else Git(self.root, FALLBACK_IDENTITY)

    @cached_property
    def _identities(self) -> list[str]:
        """A commit's author and committer lines, without their time."""
        lines = (f"{role.lower()} {self.committer.run('var', f'GIT_{role}_IDENT')}" for role in _ROLES)
        return [line.rsplit(" ", 2)[0] for line in lines]

    def hide_our_files(self, *also: str) -> None:
        """Keeps them out of `git status` without touching a tracked .gitignore."""
        hide_from_git(self.common_folder / "info" / "exclude", self.prefix, *also)


def cache_folder() -> Path:
    """By default not below a folder named `.cache`, where tools such as Vitest 0.32 find no tests."""
    chosen = os.environ.get("XDG_CACHE_HOME")
    folder = Path(chosen or Path.home() / ".cache").resolve()  # It may be a link to a larger disk.
    if not chosen and ".cache" in folder.parts:
        folder = (Path.home() / ".local/share").resolve()
    return folder / "autoresearch-tui"


def find_private_folder(project: Path, session: str) -> Path | None:
    """As `Repository` has it, but without running git, which commands that only read do not wait for."""
    project = project.resolve()
    root = folders_up_to_repository(project)[-1]
    git_folder = root / ".git"
    if git_folder.is_file():  # A linked worktree, or a submodule.
        git_folder = linked_git_folder(root)
    if not git_folder.is_dir():
        return None
    return _private_folder(git_folder.resolve(), project.relative_to(root).as_posix(), session)


def linked_git_folder(root: Path) -> Path:
    """The folder that a tree's `.git` file names."""
    link = os.fsdecode((root / ".git").read_bytes())
    return (root / link.removeprefix("gitdir: ").rstrip("\r\n")).resolve()


def _private_folder(git_folder: Path, prefix: str, session: str) -> Path:
    return git_folder / "autoresearch" / digest(prefix, session)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
