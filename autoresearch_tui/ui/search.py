"""Finds runs by their words and their verdict, in a few milliseconds for a key press."""

import re
from collections.abc import Callable

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import KEPT, Run, Status

FILTERS: dict[str, Callable[[Run], object]] = {
    "kept": lambda run: run.status in KEPT,
    "discarded": lambda run: run.status is Status.DISCARD,
    "crashed": lambda run: run.status is Status.CRASH,
    "flagged": lambda run: run.flag,
}
_COMMIT = re.compile("[0-9a-f]{4,}")
"""Only by its beginning, since any hash holds some short word."""


class Search:
    """Places count the history's rows from the oldest, with one for the divider after each segment."""

    def __init__(self) -> None:
        self.text = ""
        self.only = ""
        """A name in FILTERS, or empty for all."""
        self._indexed: object = None
        self._runs: list[Run | None] = []
        self._texts: list[str] = []
        self._asked: object = None
        self._found: list[int] = []

    @property
    def is_on(self) -> bool:
        return bool(self.text.strip() or self.only)

    def next_filter(self) -> None:
        names = ["", *FILTERS]
        self.only = names[(names.index(self.only) + 1) % len(names)]

    def places(self, session: Session) -> list[int] | None:
        """Of the runs that hold every word and pass the filter. None if nothing is asked."""
        if not self.is_on:
            self._indexed, self._runs, self._texts = None, [], []
            return None
        words, known = self.text.casefold().split(), self._index(session)
        if self._asked != (words, self.only) or not known:
            self._asked, self._found, known = (words, self.only), [], 0
        runs, texts = self._runs, self._texts
        places: range | list[int] = range(known, len(runs))
        for word in sorted(words, key=len, reverse=True):
            if _COMMIT.fullmatch(word):
                places = [
                    p
                    for p in places
                    if word in texts[p] or ((run := runs[p]) and run.commit.startswith(word))
                ]
            else:
                places = [place for place in places if word in texts[place]]
        if passes := FILTERS.get(self.only):
            places = [place for place in places if (run := runs[place]) and passes(run)]
        self._found = [*self._found, *places]
        return self._found

    def _index(self, session: Session) -> int:
        """Takes in new runs, and returns how many rows were known before."""
        # A decision that came without a run, such as an undo, has changed a run that is indexed.
        state = session, session.decision_count - session.total_runs
        if state != self._indexed:
            self._indexed, self._runs, self._texts = state, [], []
        known, start = len(self._runs), 0
        for segment in session.segments:
            if len(self._runs) < start:
                self._runs.append(None)
            self._runs += segment.runs[len(self._runs) - start :]
            start += len(segment.runs) + 1
        self._texts += [_words_of(run) if run else "" for run in self._runs[known:]]
        return known


def _words_of(run: Run) -> str:
    outcome = run.outcome.replace("_", " ")
    return f"{run.number} {run.description} {run.reason} {outcome} {run.flag} {run.error}".casefold()
