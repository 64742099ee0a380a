"""A run's change as a coloured diff of bounded size."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from autoresearch_tui.analysis.commit_diff import FileDiff, read_commit_diff
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.redaction import redact
from autoresearch_tui.reports.html.markup import Markup, element, joined
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.our_files import is_our_file

_MOST_LINES = 400
_LONGEST_LINE = 300
_PAGE_CHARS = 1_000_000
_KINDS = {"+": "added", "-": "removed"}


class Diffs:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._room = _PAGE_CHARS

    def of(self, commit: str) -> Markup | None:
        """None where git does not have the commit."""
        if self._room <= 0:
            return _see("The page has no room for more diffs", commit) if commit else None
        try:
            diff = read_commit_diff(self._source.files.project, commit)
        except UserError:
            return None
        rows = (row for file in diff.files if not self._is_bookkeeping(file.path) for row in _rows(file))
        shown = list(islice(rows, _MOST_LINES))
        is_cut = next(rows, None) or diff.more_files
        markup = joined(
            element("pre", *shown, class_="diff") if shown else "",
            _see("Only the start is shown", commit) if is_cut else "",
        )
        self._room -= len(markup)
        return markup

    def _is_bookkeeping(self, path: str) -> bool:
        """Other tools commit their log with each change."""
        return is_our_file(path) or PurePosixPath(path).name == self._source.log.name


def _rows(file: FileDiff) -> Iterator[Markup]:
    yield element("span", one_line(file.path), element("small", file.note), class_="file")
    for place, line in enumerate(file.lines):
        text = redact(line.text)
        text = text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE)
        if line.sign != "@":
            yield element("span", line.sign + text, class_=_KINDS.get(line.sign), data_line=line.number)
        elif place or text:
            yield element("span", f" {text}", class_="hunk", data_line="⋯")


def _see(why: str, commit: str) -> Markup:
    return element("p", f"{why}: see ", element("code", f"git show {one_line(commit)[:12]}"), class_="muted")
