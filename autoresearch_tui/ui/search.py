"""What is asked of the history: words, numbers, a verdict and an order. Only new runs are looked at again."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.numbers import number
from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.columns import WORST, Column, columns_of

FILTERS: dict[str, Callable[[Run], object]] = {
    "kept": lambda run: run.status in KEPT,
    "discarded": lambda run: run.status is Status.DISCARD,
    "crashed": lambda run: run.status is Status.CRASH,
    "flagged": lambda run: run.flag,
}
_COMMIT = re.compile("[0-9a-f]{4,}")
"""Only by its beginning, since any hash holds some short word."""
_COMPARISON = re.compile(r"([^<>=]+)(<=|>=|<|>|=)\$?([-+]?[\d,]*\.?(\d*)(?:e[-+]?\d+)?)(\D*)")
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_UNITS = {"delta": {"%": 1}, WORST: {"%": 1}, "duration": {"s": 1, "m": 60, "min": 60, "h": 3600}}
Test = tuple[Column, Callable[[float], bool]]


@dataclass
class _Index:
    """What is known of one segment's runs. Each list grows with them."""

    state: object
    texts: list[str] = field(default_factory=list)
    figures: dict[object, list[float | None]] = field(default_factory=dict)
    asked: object = None
    searched: int = 0
    found: list[int] = field(default_factory=list)

    def of(self, column: Column, count: int) -> list[float | None]:
        figures = self.figures.setdefault((column.key, column.header, column.is_change), [])
        figures += map(column.figure, range(len(figures), count))
        return figures


class Search:
    """Places count the history's rows from the oldest, with one for the divider after each segment."""

    def __init__(self) -> None:
        self.as_measured = self.is_preview = False
        self.clear()

    def clear(self) -> None:
        self.text = ""
        self.only = ""
        """A name in FILTERS, or empty for all."""
        self.sort = self.sort_name = ""
        """A column's key and name, or empty for the newest first."""
        self.descending, self.changes, self.count = True, False, 0
        self._columns = cache(columns_of)
        self.words: list[str] = []
        self._compared: list[str] = []
        self._indexes: dict[Segment, _Index] = {}

    @property
    def is_on(self) -> bool:
        return bool(self.text.strip() or self.only or self.sort or self.changes)

    @property
    def advice(self) -> str:
        unclear = any(re.search("[<>]", word) for word in self.words)
        return "Compare one column with a number, as in delta>2." if unclear else ""

    def columns(self, segment: Segment) -> dict[str, Column]:
        return self._columns(segment, changes=self.changes, as_measured=self.as_measured or self.is_preview)

    def asked_columns(self, columns: dict[str, Column]) -> list[str]:
        """Those without which the answer could not be read."""
        return [key for key in (self.sort, *self._compared, WORST * self.changes) if key in columns]

    def arrow(self, key: str) -> str:
        return "" if key != self.sort else " ▼" if self.descending else " ▲"

    def next_filter(self) -> None:
        names = ["", *FILTERS]
        self.only = names[(names.index(self.only) + 1) % len(names)]

    def sort_by(self, column: Column) -> None:
        """The best or the largest first, and the other way round when it is chosen again."""
        ascends = column.key == "description" or (
            column.key == "value" and column.direction is Direction.LOWER
        )
        self.descending = not (self.descending if column.key == self.sort else ascends)
        self.sort, self.sort_name = column.key, column.name

    def places(self, session: Session) -> list[int] | None:
        """From the bottom up. Segments do not compare, so each is sorted by itself. None if nothing is asked."""
        self.words, self._compared, self.count = [], [], 0
        self._columns.cache_clear()
        is_asked = self.text.strip() or self.only or self.sort
        self._indexes = {each: self._indexes[each] for each in session.segments if each in self._indexes}
        if not is_asked:
            self._indexes = {}
            return None
        places, start = list[int](), 0
        for segment in session.segments:
            found = self._sorted(segment, self.found(session, segment))
            places += [start + index for index in found] if start else found
            start, self.count = start + len(segment.runs) + 1, self.count + len(found)
            if found and self.sort and segment is not session.segment:
                places.append(start - 1)
        return places

    def found(self, session: Session, segment: Segment) -> list[int]:
        """The indices of the runs that hold every word and pass every test, oldest first."""
        # A decision that came without a run, such as an undo, has changed a run that is indexed.
        revisions = session.decision_count - session.total_runs
        state = revisions, segment.direction, segment.paired, segment.unsure, segment.display_unit
        if (index := self._indexes.get(segment)) is None or index.state != state:
            index = self._indexes[segment] = _Index(state)
        terms = re.sub(r"\s*([<>]=?)\s*", r"\1", self.text.casefold()).split()
        if index.asked != (asked := (terms, self.only, self.as_measured)):
            index.asked, index.searched, index.found = asked, 0, []
        tests = {
            term: self._test(segment, term) for term in terms if not term.endswith((">", "<", ">=", "<="))
        }
        self.words = [term for term, test in tests.items() if not test]
        self._compared = [test[0].key for test in tests.values() if test]
        runs, texts = segment.runs, index.texts
        new: Sequence[int] = range(index.searched, len(runs))
        for word in sorted(self.words, key=len, reverse=True):
            texts += map(_words_of, runs[len(texts) :])
            if _COMMIT.fullmatch(word):
                new = [at for at in new if word in texts[at] or runs[at].commit.startswith(word)]
            else:
                new = [at for at in new if word in texts[at]]
        for column, holds in filter(None, tests.values()):
            figures = index.of(column, len(runs))
            new = [at for at in new if (figure := figures[at]) is not None and holds(figure)]
        if passes := FILTERS.get(self.only):
            new = [at for at in new if passes(runs[at])]
        index.searched, index.found = len(runs), [*index.found, *new]
        return index.found

    def _sorted(self, segment: Segment, found: list[int]) -> list[int]:
        """From the bottom up, beginning with the runs that lack the figure."""
        if self.sort == "description":
            return sorted(
                found, key=lambda at: segment.runs[at].description.casefold(), reverse=not self.descending
            )
        if not (self.sort and (column := self.columns(segment).get(self.sort))):
            return found
        figures = self._indexes[segment].of(column, len(segment.runs))
        known = [at for at in found if figures[at] is not None]
        known.sort(key=lambda at: figures[at] or 0.0, reverse=not self.descending)
        return [at for at in found if figures[at] is None] + known

    def _test(self, segment: Segment, term: str) -> Test | None:
        """None where the term names no one column, so that `lr=0.1` is still found as a word."""
        if not (match := _COMPARISON.fullmatch(term)) or (limit := number(match[3], bare=True)) is None:
            return None
        name, sign, _, decimals, unit = match.groups()
        columns = self._columns(segment, changes=unit == "%", as_measured=self.as_measured)
        named = {key.split()[0]: columns[key] for key in ("run", "duration", "cost", WORST) if key in columns}
        named |= {each.metric.casefold(): each for each in columns.values() if each.metric}
        named |= {(segment.metric or "").casefold(): columns["value"]}
        named |= {key: columns[key] for key in ("value", "delta")}
        near = {each.key: each for label, each in named.items() if name.strip("…") in label and sign != "="}
        if not (column := named.get(name) or (near.popitem()[1] if len(near) == 1 else None)):
            return None
        own = "%" if column.is_change else segment.display_unit.name.casefold() * (column.key == "value")
        if not (factor := {"": 1, own: 1, **_UNITS.get(column.key, {})}.get(unit)):
            return None
        if sign == "=":  # To the digits that were typed.
            return column, lambda figure: round(figure / factor, len(decimals)) == limit or figure == limit
        compare, bound = _OPERATORS[sign], limit * factor
        return column, lambda figure: compare(figure, bound)


def _words_of(run: Run) -> str:
    outcome, notes = (
        run.outcome.replace("_", " "),
        " ".join(map(str, run.notes.values())) if run.notes else "",
    )
    return f"{run.number} {run.description} {run.reason} {outcome} {run.flag} {run.error} {notes}".casefold()
