"""A measurer whose every job is one Ray task, so that both sides of a comparison run on one node."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import ray
from ray.exceptions import GetTimeoutError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from autoresearch_tui import __version__
from autoresearch_tui.callbacks import Say
from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring import sandbox
from autoresearch_tui.measuring.cluster.connection import LOCAL
from autoresearch_tui.measuring.cluster.node import Parcel, pack, work_on_node, workspaces_folder
from autoresearch_tui.measuring.measurer import Answer, Request
from autoresearch_tui.measuring.requests import Calibrate, Judge
from autoresearch_tui.measuring.rig import Listener, Rig
from autoresearch_tui.outcomes import Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.system.lock import locked
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.text import listed, tail
from autoresearch_tui.workspace.repository import Repository, Revision, digest
from autoresearch_tui.workspace.scan import remove

_PATIENCE_SECONDS = 15  # For a cancelled task to let go of its workspace.
_WAIT_SECONDS = 30
_RETRIES = 5
_POLL_SECONDS = 0.1
_ON_A_NODE = {"ray": "", "parallel": 1}


def _task(parcel: Parcel, base: list[Any], request: Request[Any]) -> object:
    """Errors that are the user's to fix come back as values, so that Ray retries only a lost worker."""
    try:
        return work_on_node(parcel, lambda: cast(bytes, ray.get(base[0])), request)
    except (UserError, Rejected) as error:
        return error


class RayMeasurer:
    def __init__(self, rig: Rig, start: Revision, listener: Listener) -> None:
        self._rig, self._listener, settings = rig, listener, rig.settings
        self._needs = {"CPU": settings.ray_cpus, "GPU": settings.ray_gpus}
        base = pack(rig.repository, [start.tree])
        self._base = base.revisions[0]
        self._base_content = [ray.put(base.content)]  # In a list, only a node that lacks it fetches it.
        self._remote = ray.remote(_task).options(
            num_cpus=settings.ray_cpus,
            num_gpus=settings.ray_gpus,
            max_retries=_RETRIES,
            scheduling_strategy="SPREAD",
        )
        if not any(self._fits(node) for node in ray.nodes()):  # type: ignore[no-untyped-call]
            listener.warn(
                f"Warning: no node has {settings.ray_cpus:g} CPUs and {settings.ray_gpus:g} GPUs, "
                "so the loop waits for one to join. See `ray_cpus` and `ray_gpus` in the settings."
            )

    def _fits(self, node: dict[str, Any]) -> bool:
        return node["Alive"] and all(
            node["Resources"].get(name, 0) >= need for name, need in self._needs.items()
        )

    def serve(self, request: Request[Answer]) -> Answer:
        if isinstance(request, Calibrate):
            self._listener.enter(Phase.CALIBRATING, "measuring the unchanged code on a Ray node")
        elif isinstance(request, Judge):
            self._listener.enter(Phase.MEASURING)
        task = self._remote.remote(
            self._parcel([request.best, request.candidate]), self._base_content, request
        )
        try:
            result = self._await(task)
        except RayError as error:
            raise UserError(
                f"A Ray task failed for good:\n{tail(str(error), 6)}\n",
                "See that the cluster is up and that every node has git and autoresearch-tui; then start again.",
            ) from error
        except BaseException:
            ray.cancel(task)
            raise
        if isinstance(result, UserError | Rejected):
            raise result
        return cast(Answer, result)

    def _await(self, task: Any) -> object:
        while True:
            self._listener.raise_if_cancelled()
            try:
                return ray.get(task, timeout=_POLL_SECONDS)
            except GetTimeoutError:
                continue

    def _parcel(self, revisions: list[Revision]) -> Parcel:
        rig = self._rig
        repository = rig.repository
        return Parcel(
            version=__version__,
            session=workspace_name(rig),
            prefix=repository.prefix,
            project=repository.project,
            sealed=rig.sealed.for_trees(rig.files),
            settings={
                **rig.settings.model_dump(),
                **_ON_A_NODE,
                **sandbox.on_a_node(rig),
            },
            base=self._base,
            code=pack(repository, [revision.tree for revision in revisions], self._base),
            run=self._listener.run,
            home=os.environ.get("HOME") if rig.settings.ray == LOCAL else None,
        )


def workspace_name(rig: Rig) -> str:
    return digest(socket.gethostname(), rig.owner)


def clear_nodes(rig: Rig, warn: Say) -> None:
    """Failing to is worth a warning only: nothing there is needed."""
    settings = rig.settings
    home = os.environ.get("HOME") if settings.ray == LOCAL else None
    needs = {"CPU": settings.ray_cpus, "GPU": settings.ray_gpus}
    left = ["the nodes"]
    with suppress(RayError, ConnectionError):
        tasks = {
            ray.remote(_clear)
            .options(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False))
            .remote(workspace_name(rig), rig.repository.prefix, home): node["NodeManagerHostname"]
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
        warn(
            f"Workspaces may be left on {listed(left)}, under ~/.local/share/autoresearch-tui/. Nothing needs them."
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
