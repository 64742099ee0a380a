"""A measurer whose every job is one Ray task, so that both sides of a comparison run on one node."""

import os
from typing import Any, cast

import ray
from ray.exceptions import GetTimeoutError, RayError

from autoresearch_tui import __version__
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.agent.try_channel import Want
from autoresearch_tui.loop.measure.cluster.cleanup import workspace_name
from autoresearch_tui.loop.measure.cluster.connection import LOCAL
from autoresearch_tui.loop.measure.cluster.node import work_on_node
from autoresearch_tui.loop.measure.cluster.parcel import Parcel, pack
from autoresearch_tui.loop.measure.measurer import Baseline, Measurement, MetricSpec
from autoresearch_tui.loop.measure.tries import Tried
from autoresearch_tui.loop.sandbox import hidden
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.referee.audit import Audit
from autoresearch_tui.referee.retest import Retest
from autoresearch_tui.text import tail
from autoresearch_tui.workspace.repository import Revision

_RETRIES = 5
_POLL_SECONDS = 0.1
_ON_A_NODE = {"ray": "", "parallel": 1}


def _task(parcel: Parcel, base: list[Any], method: str, *arguments: Any) -> object:
    """Errors that are the user's to fix come back as values, so that Ray retries only a lost worker."""
    try:
        return work_on_node(parcel, lambda: cast(bytes, ray.get(base[0])), method, *arguments)
    except (UserError, Rejected) as error:
        return error


class RayMeasurer:
    def __init__(self, session: OpenSession, start: Revision) -> None:
        self._session = session
        settings = session.spec.settings
        self._needs = {"CPU": settings.ray_cpus, "GPU": settings.ray_gpus}
        base = pack(session.spec.repository, [start.tree])
        self._base = base.revisions[0]
        self._base_content = [ray.put(base.content)]  # In a list, only a node that lacks it fetches it.
        self._remote = ray.remote(_task).options(
            num_cpus=settings.ray_cpus,
            num_gpus=settings.ray_gpus,
            max_retries=_RETRIES,
            scheduling_strategy="SPREAD",
        )
        if not any(self._fits(node) for node in ray.nodes()):  # type: ignore[no-untyped-call]
            session.job.warn(
                f"Warning: no node has {settings.ray_cpus:g} CPUs and {settings.ray_gpus:g} GPUs, "
                "so the loop waits for one to join. See `ray_cpus` and `ray_gpus` in the settings."
            )

    def take_baseline(self, best: Revision, metric: MetricSpec) -> Baseline:
        self._session.status.enter(Phase.CALIBRATING, "measuring the unchanged code on a Ray node")
        return cast(Baseline, self._call("take_baseline", [best], metric))

    def measure(
        self, best: Revision, attempt: Revision, metric: MetricSpec, retest: Retest | None = None
    ) -> Measurement:
        self._session.status.enter(Phase.MEASURING)
        return cast(Measurement, self._call("measure", [best, attempt], metric, retest))

    def try_change(self, best: Revision, change: Revision, metric: MetricSpec, want: Want) -> Tried:
        return cast(Tried, self._call("try_change", [best, change], metric, want))

    def try_out(self, revision: Revision, metric: MetricSpec) -> None:
        self._call("try_out", [revision], metric)

    def check_limits(self, base: Revision, revision: Revision, metric: MetricSpec) -> None:
        self._call("check_limits", [base, revision], metric)

    def audit(
        self,
        baseline: Revision,
        best: Revision,
        metric: MetricSpec,
        seconds: float,
        exact: bool,
        fresh: bool = False,
    ) -> Audit:
        return cast(Audit, self._call("audit", [baseline, best], metric, seconds, exact, fresh))

    def _fits(self, node: dict[str, Any]) -> bool:
        return node["Alive"] and all(
            node["Resources"].get(name, 0) >= need for name, need in self._needs.items()
        )

    def _call(self, method: str, revisions: list[Revision], *arguments: object) -> object:
        task = self._remote.remote(self._parcel(revisions), self._base_content, method, *arguments)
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
        return result

    def _await(self, task: Any) -> object:
        while True:
            self._session.job.raise_if_cancelled()
            try:
                return ray.get(task, timeout=_POLL_SECONDS)
            except GetTimeoutError:
                continue

    def _parcel(self, revisions: list[Revision]) -> Parcel:
        spec = self._session.spec
        repository = spec.repository
        return Parcel(
            version=__version__,
            session=workspace_name(spec),
            prefix=repository.prefix,
            project=repository.project,
            sealed=spec.sealed.for_trees(spec.files),
            settings={
                **spec.settings.model_dump(),
                **_ON_A_NODE,
                "branch": spec.refs.branch,
                **hidden.on_a_node(spec),
            },
            base=self._base,
            code=pack(repository, [revision.tree for revision in revisions], self._base),
            run=self._session.status.run,
            home=os.environ.get("HOME") if spec.settings.ray == LOCAL else None,
        )
