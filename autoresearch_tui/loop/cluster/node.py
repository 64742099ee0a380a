"""The task's side: a warm copy of the project on this node, and the ordinary station in it."""

import itertools
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from autoresearch_tui import __version__
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop.cluster.parcel import Parcel
from autoresearch_tui.loop.gates import read_brief
from autoresearch_tui.loop.lab import open_lab
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.station import Gauge, LocalStation
from autoresearch_tui.system.git import Git
from autoresearch_tui.workspace.private import cache_folder


def work_on_node(parcel: Parcel, base: Callable[[], bytes], job: str, gauge: Gauge, *more: Any) -> object:
    """Calls the station's method `job` on the parcel's code."""
    if parcel.version != __version__:
        raise UserError(
            f"{socket.gethostname()} has autoresearch-tui {__version__}, and the loop has {parcel.version}.",
            "Install one version on every node.",
        )
    if parcel.home:
        os.environ["HOME"] = parcel.home
    revisions = parcel.code.revisions
    with _slot(parcel) as (number, root):
        files = _unpack(parcel, base, root)
        brief = read_brief(files, parcel.settings)
        pulse = Pulse(files, brief.limits, "node", "")
        pulse.live.run = parcel.run
        with open_lab(brief, pulse, len, agents=0) as lab:
            lab.bench.station, lab.bench.unit = number, gauge.unit or lab.bench.unit
            lab.workspace.open(revisions[0], lab.bench.set_up)
            station = LocalStation(lab)
            station.recall(gauge)
            result = getattr(station, job)(*revisions, gauge, *more)
            station.remember(revisions[-1])
            return result


@contextmanager
def _slot(parcel: Parcel) -> Iterator[tuple[int, Path]]:
    """The first free workspace. Unless the settings allow more, a node has one, and its tasks take turns."""
    folder = cache_folder() / "ray" / parcel.session
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        lock = filelock.FileLock(folder / f"{number}.lock")
        try:
            lock.acquire(timeout=0 if parcel.settings["measure_in_parallel"] else -1)
        except filelock.Timeout:
            continue
        try:
            yield number, folder / str(number)
        finally:
            lock.release()
        return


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
