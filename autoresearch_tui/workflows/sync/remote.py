"""A session on a remote: one ref, with a commit for each sync.

Its tree holds the session's files under files/, and its refs as links to commits, which are also its parents.
"""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import passwords_in_code, secrets_in
from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.repository import FALLBACK_IDENTITY, SUBMODULE_MODE, Repository, digest

_MAX_BYTES = 512 << 20
_FETCH = ("fetch", "-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


class Entry(NamedTuple):
    mode: str
    id: str


Snapshot = dict[str, Entry]


class Remote:
    def __init__(self, repository: Repository, name: str, scratch: Path) -> None:
        """Objects go to `scratch`: in the repository, an agent could read the holdout's files from them."""
        self.name, self._repository = name, repository
        folder = "" if repository.prefix == "." else f"-{digest(repository.prefix)}"
        self.ref = f"refs/autoresearch-sync/session{folder}"
        self._objects = repository.common_folder / "objects"
        (scratch / "info").mkdir()
        (scratch / "info" / "alternates").write_bytes(bytes(self._objects))
        places = {"GIT_OBJECT_DIRECTORY": str(scratch), "GIT_INDEX_FILE": str(scratch / "index")}
        self.git = Git(repository.root, places | FALLBACK_IDENTITY)
        listing = self.git.run("ls-remote", "--", name, self.ref, "refs/heads/*")
        self._tips = {ref: commit for commit, ref in (line.split("\t") for line in listing.splitlines())}
        self.tip = self._tips.get(self.ref, "")

    def fetch(self) -> Snapshot:
        if not self.tip:
            return {}
        if self.git.run("rev-parse", "--is-shallow-repository") == "true":
            # Only the history shows which keeps are merged, and the session's commits bring most of it anyway.
            self._repository.git.run(*_FETCH, "--unshallow", "--", self.name)
        self.git.run(*_FETCH, "--refmap=", "--", self.name, self.ref)
        return self.snapshot(self.tip)

    def snapshot(self, commit: str) -> Snapshot:
        lines = (line.split("\t", 1) for line in self.git.paths("ls-tree", "-r", "-z", "-l", commit))
        rows = {path: about.split() for about, path in lines}
        if sum(int(size) for *_, size in rows.values() if size.isdecimal()) > _MAX_BYTES:
            raise UserError(f"The session on {self.name} holds over {_MAX_BYTES >> 20} MB.", self.way_round)
        return {path: Entry(mode, name) for path, (mode, _, name, _) in rows.items()}

    @property
    def way_round(self) -> str:
        name, aside = shlex.quote(self.name), f"{self.ref}-before-{self.tip[:7]}"
        return (
            f"To send yours in its place, set it aside and sync again:\n"
            f"  git fetch {name} {self.ref} && git push --atomic {name} FETCH_HEAD:{aside} :{self.ref}"
        )

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", "--", older, newer) is not None

    def read(self, entry: Entry | None) -> bytes:
        answer = self.git.run("cat-file", "--batch", stdin=entry.id) if entry else ""
        return os.fsencode(answer.partition("\n")[2])

    def store(self, content: bytes, mode: int = 0) -> Entry:
        blob = self.git.run("hash-object", "-w", "--stdin", stdin=os.fsdecode(content))
        return Entry("100755" if mode & 0o100 else "100644", blob)

    def keep_commits(self, snapshot: Snapshot) -> None:
        """Copies them into the repository."""
        wanted = "".join(f"{commit}\n" for commit in _commits(snapshot))
        pack = ("pack-objects", "-q", "--revs", "--local", "--non-empty", f"{self._objects}/pack/pack")
        self.git.run(*pack, stdin=f"{wanted}^HEAD\n")

    def leaks(self, snapshot: Snapshot) -> dict[str, str]:
        """The commits that would bring a secret to the remote, each with the one that added it."""
        mark, held = os.urandom(8).hex(), (f"^{tip}" for tip in self._tips.values())
        log = self.git.run(
            *("log", "--ignore-missing", "--stdin", "--topo-order", "--reverse", f"--format={mark}%H %P%n%B"),
            *("--cc", "--root", "--text", "-U0", "--no-ext-diff", "--no-textconv", "--no-color"),
            *("--not", f"--remotes={self.name}"),
            stdin="\n".join([*_commits(snapshot), *held, ""]),
        )
        found: dict[str, str] = {}
        for shown in log.split(mark)[1:]:
            first, *lines = shown.split("\n")
            commit, *parents = first.split()
            old = "\n".join(line for line in lines if line.startswith("-"))
            new = "\n".join(line for line in lines if not line.startswith(("-", "@@")))
            if inherited := [found[parent] for parent in parents if parent in found]:
                found[commit] = inherited[0]
            elif any(secret not in old for secret in secrets_of(new)):
                found[commit] = commit
        return found

    def push(self, snapshot: Snapshot, before: Snapshot) -> None:
        """Never by force, so git refuses it if someone else was there first."""
        entries = "".join(f"{mode} {name}\t{path}\0" for path, (mode, name) in snapshot.items())
        self.git.run("update-index", "-z", "--index-info", stdin=entries)
        parents = [*filter(None, [self.tip]), *sorted(_commits(snapshot) - _commits(before))]
        options = ("--no-gpg-sign", "-m", "Sync the session", *(f"-p{parent}" for parent in parents))
        commit = self.git.run("commit-tree", *options, self.git.run("write-tree"))
        # By its address, or git might keep a ref here to what is only in the scratch folder.
        address = self.git.ask("remote", "get-url", "--push", "--", self.name) or self.name
        plain = ("--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        self.git.run("push", "-q", *plain, "--", address, f"{commit}:{self.ref}")
        self.tip = commit


def secrets_of(text: str) -> list[str]:
    return secrets_in(text) + passwords_in_code(text, sure=True)


def _commits(snapshot: Snapshot) -> set[str]:
    return {entry.id for entry in snapshot.values() if entry.mode == SUBMODULE_MODE}
