"""What the chart plots for each run: the metric as logged, its paired gains chained, or a secondary metric."""

from bisect import bisect_left

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import KEPT, Run


class Series:
    """The metric as it was logged."""

    def __init__(self, segment: Segment) -> None:
        self.segment = segment

    def update(self) -> None:
        """Takes in the segment's new runs."""

    def values(self, start: int, end: int) -> list[float | None]:
        return [run.value for run in self.segment.runs[start:end]]

    def best_before(self, index: int) -> float | None:
        return self.segment.best_before(index)


class _FollowingKeeps(Series):
    """A series whose line steps to the value of each keep."""

    def __init__(self, segment: Segment) -> None:
        super().__init__(segment)
        self._values: list[float | None] = []
        self._keeps: list[int] = []

    def update(self) -> None:
        # The last run may have had its verdict since. If the keeps still do not add up, one was undone.
        self._read_from(max(len(self._values) - 1, 0))
        if len(self._keeps) != self.segment.kept:
            self._read_from(0)

    def _read_from(self, start: int) -> None:
        del self._values[start:], self._keeps[bisect_left(self._keeps, start) :]
        for index, run in enumerate(self.segment.runs[start:], start):
            self._values.append(self._value(index, run))
            if run.status in KEPT:
                self._keeps.append(index)

    def _value(self, index: int, run: Run) -> float | None:
        raise NotImplementedError

    def values(self, start: int, end: int) -> list[float | None]:
        return self._values[start:end]

    def best_before(self, index: int) -> float | None:
        earlier = bisect_left(self._keeps, index)
        return self._values[self._keeps[earlier - 1]] if earlier else None


class PairedGainSeries(_FollowingKeeps):
    """Each run's gain over the best of its time, applied to that best's own place. Drift cancels out."""

    def _value(self, index: int, run: Run) -> float | None:
        return self.segment.value_at(index)


class SecondarySeries(_FollowingKeeps):
    def __init__(self, segment: Segment, metric: str) -> None:
        super().__init__(segment)
        self._metric = metric

    def _value(self, index: int, run: Run) -> float | None:
        return run.metrics.get(self._metric) if run.metrics else None
