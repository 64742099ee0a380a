"""Reads the session behind a row of the list. Slow for a long log, so call it off the screen's thread."""

from dataclasses import dataclass

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.ui.chart.series import PairedGainSeries, Series
from autoresearch_tui.workflows.autoreason.records import Tournament, read_tournament
from autoresearch_tui.workflows.sessions import SessionEntry


@dataclass(frozen=True)
class PastSession:
    entry: SessionEntry
    session: Session
    segment: Segment
    series: Series
    steps: dict[int, float]
    """The best so far, by the index of each run that moved it."""

    @classmethod
    def of(cls, entry: SessionEntry, session: Session) -> "PastSession":
        earlier = session.segments[entry.segment :] if entry.segment is not None else []
        segment = earlier[0] if earlier else session.segment
        series = (PairedGainSeries if segment.paired else Series)(segment)
        series.update()
        steps: dict[int, float] = {}
        level = None
        for index in range(len(segment.runs)):
            if (best := series.best_before(index + 1)) is not None and best != level:
                steps[index] = level = best
        return cls(entry, session, segment, series, steps)


LoadedEntry = PastSession | Tournament | UserError


def read_entry(entry: SessionEntry) -> LoadedEntry:
    try:
        return (
            PastSession.of(entry, load_session(entry.source)) if entry.source else read_tournament(entry.path)
        )
    except UserError as error:
        return error
