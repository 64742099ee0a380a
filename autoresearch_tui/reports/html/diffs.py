"""A run's change as a coloured diff of bounded size."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from autoresearch_tui.analysis.commit_diff import FileDiff, read_commit_diff
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.redaction import redact
from autoresearch_tui.reports.html.templating import fill
from autoresearch_tui.workspace.our_files import is_our_file

_MOST_LINES = 400
_LONGEST_LINE = 300
_PAGE_CHARS = 1_000_000


class Diffs:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._room = _PAGE_CHARS

    def of(self, commit: str) -> str:
        """Markup, which is empty where git does not have the commit."""
        if self._room <= 0:
            return commit and fill(
                "diff.html", rows=[], why_cut="The page has no room for more diffs", commit=commit
            )
        try:
            diff = read_commit_diff(self._source.files.project, commit)
        except UserError:
            return ""
        rows = (row for file in diff.files if not self._is_bookkeeping(file.path) for row in _rows(file))
        shown = list(islice(rows, _MOST_LINES))
        why_cut = "Only the start is shown" if next(rows, None) or diff.more_files else ""
        markup = fill("diff.html", rows=shown, why_cut=why_cut, commit=commit)
        self._room -= len(markup)
        return markup

    def _is_bookkeeping(self, path: str) -> bool:
        """Other tools commit their log with each change."""
        return is_our_file(path) or PurePosixPath(path).name == self._source.log.name


def _rows(file: FileDiff) -> Iterator[object]:
    yield file
    for place, line in enumerate(file.lines):
        text = redact(line.text)
        if line.sign != "@" or place or text:
            text = text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE)
            yield {"sign": line.sign, "number": line.number, "text": text}
