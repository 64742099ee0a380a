"""Removes a session's workspaces from the nodes when its job ends."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.lock import locked
from autoresearch_tui.loop.measure.cluster.connection import LOCAL
from autoresearch_tui.loop.measure.cluster.node import workspaces_folder
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.damage import remove
from autoresearch_tui.workspace.repository import Repository, digest

_PATIENCE_SECONDS = 15  # For a cancelled task to let go of its workspace.
_WAIT_SECONDS = 30


def workspace_name(spec: SessionSpec) -> str:
    return digest(socket.gethostname(), spec.owner)


def clear_nodes(session: OpenSession) -> None:
    """Failing to is worth a warning only: nothing there is needed."""
    spec, settings = session.spec, session.spec.settings
    home = os.environ.get("HOME") if settings.ray == LOCAL else None
    needs = {"CPU": settings.ray_cpus, "GPU": settings.ray_gpus}
    left = ["the nodes"]
    with suppress(RayError, ConnectionError):
        tasks = {
            ray.remote(_clear)
            .options(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False))
            .remote(workspace_name(spec), spec.repository.prefix, home): node["NodeManagerHostname"]
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"] and all(node["Resources"].get(name, 0) >= need for name, need in needs.items())
        }
        done = ray.wait(list(tasks), num_returns=len(tasks), timeout=_WAIT_SECONDS)[0] if tasks else []
        left = list(tasks.values())
        for task in done:
            with suppress(RayError):
                if ray.get(task):
                    left.remove(tasks[task])
    if left:
        session.job.warn(
            f"Workspaces may be left on {listed(left)}, under ~/.cache/autoresearch-tui/. Nothing needs them."
        )


def _clear(name: str, prefix: str, home: str | None) -> bool:
    """Runs on a node. Whether all is gone."""
    if home:
        os.environ["HOME"] = home
    folder = workspaces_folder(name)
    for root in [path for path in folder.glob("*") if path.is_dir()]:
        # Nodes that share a home folder meet here, and the second finds nothing.
        with (
            suppress(OSError, UserError),
            locked(root.with_suffix(".lock"), TimeoutError, _PATIENCE_SECONDS),
        ):
            _remove_workspace(root, prefix)
    if any(path.is_dir() for path in folder.glob("*")):
        return False
    remove(folder)
    return True


def _remove_workspace(root: Path, prefix: str) -> None:
    if (root / ".git").is_dir():
        repository = Repository(root / prefix)
        end_orphans(digest(str(repository.private_folder)))
        remove(repository.trees_folder)
    remove(root)
