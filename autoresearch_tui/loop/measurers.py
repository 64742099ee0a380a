"""The measurers of one loop, and the queue for them."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.measurer import LocalMeasurer, Measurer
from autoresearch_tui.measuring.trees import private_trees
from autoresearch_tui.phases import Phase
from autoresearch_tui.workspace.repository import Revision


class MeasurerPool:
    def __init__(self, session: OpenSession, first: Measurer) -> None:
        self._session = session
        self.first = first
        self._free = deque([first])
        self._queue: deque[object] = deque()

    def add_more(self, best: Revision) -> None:
        """To be called once the first has taken the baseline, so that its by-products are known."""
        session, settings = self._session, self._session.spec.settings
        for number in range(2, settings.parallel + 1):
            if settings.ray:
                self._free.append(self.first)
            elif settings.measure_in_parallel:
                trees = private_trees(
                    session.spec, session.spec.refs, session.job.warn, agents=0, measurer=number
                )
                session.on_exit.callback(trees.close)
                benchmark = Benchmark(session.spec, trees, session.benchmark.listener, number)
                trees.open(best, benchmark.set_up)
                self._free.append(LocalMeasurer(benchmark))

    @contextmanager
    def turn(self) -> Iterator[Measurer]:
        """First come, first served."""
        ticket = object()
        self._queue.append(ticket)
        try:
            while not self._is_next(ticket):
                with self._session.lock.released():
                    self._session.job.wait(Phase.QUEUED, None, lambda: self._is_next(ticket), clock_runs=True)
        finally:
            self._queue.remove(ticket)
        measurer = self._free.popleft()
        try:
            yield measurer
        finally:
            self._free.appendleft(measurer)  # It knows the latest best, and its caches are warm.

    def _is_next(self, ticket: object) -> bool:
        return bool(self._free) and self._queue[0] is ticket


def open_measurer(session: OpenSession, start: Revision) -> Measurer:
    session.workspace.open(start, session.benchmark.set_up)
    address = session.spec.settings.ray
    if not address:
        return LocalMeasurer(session.benchmark)
    from autoresearch_tui.measuring.cluster.connection import connected

    session.status.enter(Phase.PREPARING, f"joining Ray at {address}")
    session.on_exit.enter_context(connected(address))
    from autoresearch_tui.measuring.cluster.ray_measurer import RayMeasurer, clear_nodes

    if session.spec.mode != Mode.CHAT:  # There each experiment is a job, and the next needs them warm.
        session.on_exit.callback(clear_nodes, session.spec, session.job.warn)
    return RayMeasurer(session.spec, start, session.benchmark.listener)
