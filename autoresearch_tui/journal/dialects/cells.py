"""Puts the cells of a table's line under their names, however the line was mangled."""

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.header import Header, split

Row = dict[str, str]

_TABS = ("\t", "\\t")


def rows_in(text: str, header: Header) -> list[Row]:
    """One row, or more where a newline was left out."""
    names = header.names
    cells = split(text, header.delimiter)
    if len(cells) == len(names):
        return [dict(zip(names, cells, strict=True))]
    place = names.index(header.roles.verdict[0])
    if header.delimiter in _TABS and len(cells) < len(names) and not _is_verdict(cells, place):
        cells = split(text.replace("\\t", "\t"), "\t")
    rows, start = [], 0
    while True:
        end = start + len(names)
        if len(cells) >= end + len(names) - 1 and _is_verdict(cells, end - 1 + place):
            last, first = _unglued(cells[end - 1], cells[start])
            rows.append(_named([*cells[start : end - 1], last], header, place))
            cells[start := end - 1] = first
        elif len(cells) >= end + len(names) and _is_verdict(cells, end + place):
            rows.append(_named(cells[start:end], header, place))
            start = end
        else:
            return [*rows, _named(cells[start:], header, place)]


def _is_verdict(cells: list[str], index: int) -> bool:
    return 0 <= index < len(cells) and fields.verdict_is_given(cells[index])


def _unglued(cell: str, above: str) -> tuple[str, str]:
    """A row's last cell and the next row's first, which is as long as the one above it or counts on from it."""
    if "\\n" in cell:
        last, _, first = cell.rpartition("\\n")
        return last, first
    following = str(int(above) + 1) if above.isdecimal() and len(above) < 10 else above
    cut = max(len(cell) - len(following if cell.endswith(following) else above), 0)
    return cell[:cut].rstrip(), cell[cut:]


def _named(cells: list[str], header: Header, place: int) -> Row:
    names, commas = header.names, header.delimiter == ","
    # A row that has gained or lost cells before its verdict gets that back under its name.
    found = place + len(cells) - len(names)
    if not commas and found >= 1 and not _is_verdict(cells, place) and _is_verdict(cells, found):
        cells = (cells[:found] + [""] * place)[:place] + cells[found:]
    last = len(names) - 1
    cells[last:] = [(", " if commas else " ").join(filter(None, cells[last:]))]
    return dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=True))
