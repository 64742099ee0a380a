"""What a task takes to a node, which shares no disk with us: the session's files, and code as git bundles."""

import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.sealed import SealedFiles


@dataclass(frozen=True, slots=True)
class Bundle:
    """One commit for each tree, on top of a base. A node needs the trees and none of their history."""

    content: bytes
    revisions: list[Revision]


@dataclass(frozen=True, slots=True)
class Parcel:
    version: str
    session: str
    """Names the workspace that stays warm on each node."""
    prefix: str
    project: Path
    """Where linked paths are looked for, on the node too."""
    sealed: SealedFiles
    settings: dict[str, object]
    base: Revision
    code: Bundle
    run: int
    home: str | None
    """The HOME to restore, on a cluster that we started under another."""


def pack(repository: Repository, trees: list[str], base: Revision | None = None) -> Bundle:
    """Without a base, the bundle stands alone; with one, it holds only what differs."""
    revisions: list[Revision] = []
    for tree in trees:
        parent = revisions[-1] if revisions else base
        revisions.append(repository.commit(tree, parent.commit if parent else None, "for a Ray task"))
    ref = f"refs/worktree/autoresearch-bundle-{uuid.uuid4().hex}"
    repository.git.run("update-ref", ref, revisions[-1].commit, "")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "code.bundle")
            repository.git.run(
                "bundle", "create", "-q", str(file), ref, *([f"^{base.commit}"] if base else [])
            )
            return Bundle(file.read_bytes(), revisions)
    finally:
        repository.git.run("update-ref", "-d", ref, revisions[-1].commit)
