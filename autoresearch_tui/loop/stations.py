"""The stations of one loop, and the queue for them."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from autoresearch_tui.loop.bench import Bench
from autoresearch_tui.loop.lab import Lab, private_trees
from autoresearch_tui.loop.station import LocalStation, Station
from autoresearch_tui.workspace.repository import Revision


class Stations:
    def __init__(self, lab: Lab, first: Station) -> None:
        self._lab = lab
        self.first = first
        self._free = deque([first])
        self._queue: deque[object] = deque()

    def add_more(self, best: Revision) -> None:
        """To be called once the first has surveyed the code, so that its by-products are known."""
        lab, settings = self._lab, self._lab.brief.settings
        for number in range(2, settings.parallel + 1):
            if settings.ray:
                self._free.append(self.first)
            elif settings.measure_in_parallel:
                trees = private_trees(lab.brief, lab.say, agents=0, station=number)
                lab.on_exit.callback(trees.close)
                bench = Bench(lab.brief, trees, lab.pulse, station=number)
                trees.open(best, bench.set_up)
                self._free.append(LocalStation(replace(lab, workspace=trees, bench=bench)))

    @contextmanager
    def turn(self) -> Iterator[Station]:
        """First come, first served."""
        ticket = object()
        self._queue.append(ticket)
        try:
            while not self._is_next(ticket):
                with self._lab.ledger.released():
                    self._lab.pulse.wait("queued", None, lambda: self._is_next(ticket), clock_runs=True)
        finally:
            self._queue.remove(ticket)
        station = self._free.popleft()
        try:
            yield station
        finally:
            self._free.appendleft(station)  # It knows the latest best, and its caches are warm.

    def _is_next(self, ticket: object) -> bool:
        return bool(self._free) and self._queue[0] is ticket


def open_station(lab: Lab, start: Revision) -> Station:
    lab.workspace.open(start, lab.bench.set_up)
    address = lab.brief.settings.ray
    if not address:
        return LocalStation(lab)
    from autoresearch_tui.loop.cluster.connection import connected

    lab.pulse.enter("preparing", f"joining Ray at {address}")
    lab.on_exit.enter_context(connected(address))
    from autoresearch_tui.loop.cluster.ray_station import RayStation

    return RayStation(lab, start)
