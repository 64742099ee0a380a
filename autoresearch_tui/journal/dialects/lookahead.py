"""The lines that have been read from the file and are still to be parsed."""

from bisect import bisect_left

from autoresearch_tui.journal.dialects.evidence import SAMPLE_ROWS
from autoresearch_tui.journal.follower import Line


class Lookahead:
    def __init__(self) -> None:
        self.lines: list[Line] = []

    def after(self, line: int) -> list[tuple[int, str]]:
        """The next few, with their numbers."""
        start = bisect_left(self.lines, line + 1, key=lambda each: each[0])
        return [(number, text) for number, _, text in self.lines[start : start + SAMPLE_ROWS] if text]
