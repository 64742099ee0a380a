"""What a task takes to a node, and its work there: a warm copy of the project and the ordinary measurer."""

import itertools
import os
import socket
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autoresearch_tui import __version__
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.paths import PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.measuring.measurer import Answer, Request, own_measurer
from autoresearch_tui.measuring.rig import Listener, Rig
from autoresearch_tui.system.git import Git
from autoresearch_tui.system.lock import locked
from autoresearch_tui.workspace.repository import Repository, Revision, cache_folder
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


def work_on_node(parcel: Parcel, base: Callable[[], bytes], request: Request[Answer]) -> Answer:
    if parcel.version != __version__:
        raise UserError(
            f"{socket.gethostname()} has autoresearch-tui {__version__}, and the loop has {parcel.version}.",
            "Install one version on every node.",
        )
    if parcel.home:
        os.environ["HOME"] = parcel.home
    with _slot(parcel) as (number, root):
        files = _unpack(parcel, base, root)
        contract, settings = read_contract(files), Settings().overridden(**parcel.settings)
        sealed, repository = SealedFiles.read(files), Repository(files.project)
        rig = Rig(files, contract, settings, PathGuard(contract), sealed, repository)
        rig.learn_secrets()
        best, candidate = parcel.code.revisions
        rig.repository.hide_our_files()
        with own_measurer(rig, best, _OnNode(parcel.run), number) as measurer:
            measurer.recall(request.metric)
            answer = measurer.serve(replace(request, best=best, candidate=candidate))
            measurer.remember(candidate)
            return answer


class _OnNode(Listener):
    def __init__(self, run: int) -> None:
        self._run = run

    @property
    def run(self) -> int:
        return self._run


def workspaces_folder(session: str) -> Path:
    return cache_folder() / "ray" / session


@contextmanager
def _slot(parcel: Parcel) -> Iterator[tuple[int, Path]]:
    """The first free workspace. Unless the settings allow more, a node has one, and its tasks take turns."""
    folder = workspaces_folder(parcel.session)
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        patience = 0 if parcel.settings["measure_in_parallel"] else -1
        with suppress(_Taken), locked(folder / f"{number}.lock", _Taken, patience):
            yield number, folder / str(number)
            return


class _Taken(Exception):
    """Another task works there."""


def _unpack(parcel: Parcel, base: Callable[[], bytes], root: Path) -> SessionFiles:
    project = root / parcel.prefix
    project.mkdir(parents=True, exist_ok=True)
    git = Git(root)
    git.run("init", "-q", f"--object-format={'sha1' if len(parcel.base.commit) == 40 else 'sha256'}")
    has_base = git.ask("cat-file", "-e", f"{parcel.base.tree}^{{tree}}") is not None
    has_base = has_base and git.ask("cat-file", "-e", parcel.base.commit) is not None
    for content in (parcel.code.content,) if has_base else (base(), parcel.code.content):
        bundle = root / ".git" / "incoming.bundle"
        bundle.write_bytes(content)
        git.run("bundle", "unbundle", str(bundle))
        head = git.ask("rev-parse", "--verify", "-q", "HEAD") or ""
        git.run("update-ref", "--no-deref", "HEAD", parcel.base.commit, head)
    parcel.sealed.install(project)
    links = parcel.settings["link"]
    for link in links if isinstance(links, list) else ():
        if not (parcel.project / link).exists():
            raise UserError(
                f"{socket.gethostname()} has no {parcel.project / link} to link.",
                "Put it at that path on every node, or fetch it with `--setup`.",
            )
        if not os.path.lexists(project / link):
            (project / link).parent.mkdir(parents=True, exist_ok=True)
            (project / link).symlink_to(parcel.project / link)
    return SessionFiles(project)
