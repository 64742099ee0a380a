"""The task's side: a warm copy of the project on this node, and the ordinary measurer in it."""

import itertools
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from autoresearch_tui import __version__
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import locked
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.measure.cluster.parcel import Parcel
from autoresearch_tui.loop.measure.measurer import LocalMeasurer, MetricSpec
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.loop.session import open_session
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.repository import cache_folder


def work_on_node(
    parcel: Parcel, base: Callable[[], bytes], method: str, metric: MetricSpec, *more: Any
) -> object:
    """Calls the measurer's method on the parcel's code."""
    if parcel.version != __version__:
        raise UserError(
            f"{socket.gethostname()} has autoresearch-tui {__version__}, and the loop has {parcel.version}.",
            "Install one version on every node.",
        )
    if parcel.home:
        os.environ["HOME"] = parcel.home
    with _slot(parcel) as (number, root):
        files = _unpack(parcel, base, root)
        spec = read_spec(files, parcel.settings)
        return _NodeJob(spec, parcel, number, metric, method, more).run()


class _NodeJob(SessionJob[object]):
    def __init__(
        self,
        spec: SessionSpec,
        parcel: Parcel,
        slot: int,
        metric: MetricSpec,
        method: str,
        more: Sequence[object],
    ) -> None:
        super().__init__(spec.files, spec.limits, Mode.NODE)
        self.status.live.run = parcel.run
        self._spec, self._revisions, self._slot = spec, parcel.code.revisions, slot
        self._metric, self._method, self._more = metric, method, more

    def work(self) -> object:
        with open_session(self._spec, self, agents=0) as session:
            session.benchmark.measurer = self._slot
            session.workspace.open(self._revisions[0], session.benchmark.set_up)
            measurer = LocalMeasurer(session)
            measurer.recall(self._metric)
            result = getattr(measurer, self._method)(*self._revisions, self._metric, *self._more)
            measurer.remember(self._revisions[-1])
            return result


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
