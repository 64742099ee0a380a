"""Finds the columns of a table, from its header or, where it has none, from its first row."""

import csv
import re
from dataclasses import dataclass, replace

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.dialects.roles import Roles, roles_of
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.numbers import number

KARPATHY, UDITGOENKA, OTHER_TABLE = "karpathy-tsv", "uditgoenka-tsv", "other-tsv"

_SPACES = "  "
_DELIMITERS = ("\t", "\\t", ";", ",", "|", _SPACES)
_MAX_COLUMNS = 500
_GAP = re.compile(r"\s{2,}|\t")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_COMMIT = re.compile(r"[0-9a-f]{7,40}|HEAD|-|baseline")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_VERDICT_WORD = re.compile(r"keep|kept|discard|crash|baseline|revert", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Header:
    delimiter: str
    names: tuple[str, ...]
    roles: Roles
    written: bool = True
    """False where the table has no header, and the names are ours."""

    @property
    def dialect(self) -> str:
        keys = [fields.key(name) for name in self.names]
        if {"iteration", "commit", "metric", "delta", "status"} <= set(keys):
            return UDITGOENKA
        return KARPATHY if keys[0] == "commit" and "status" in keys else OTHER_TABLE


def split(text: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        cells = _GAP.split(text.strip())
    elif delimiter == "|":
        cells = text.strip().removeprefix("|").removesuffix("|").split("|")
    elif '"' not in text:
        cells = text.split(delimiter)
    elif delimiter in ",;":
        try:
            cells = next(csv.reader([text.strip()], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = text.split(delimiter)
    else:
        # Agents write quotes between tabs as they are. Only a spreadsheet quotes a whole cell.
        cells = [_unquoted(cell.strip()) for cell in text.split(delimiter)]
    return [cell.strip() for cell in cells]


def read_header(text: str) -> Header | None:
    """A header names a verdict and something else, and holds no verdict or number itself."""
    for delimiter in _DELIMITERS:
        cells = split(text, delimiter)
        if not 1 < len(cells) <= _MAX_COLUMNS or any(number(cell, bare=True) is not None for cell in cells):
            continue
        header = _header(delimiter, cells)
        roles = header.roles
        # `keep` may be the name of a column, or the verdict of a row that has no number.
        plain = roles.other and not all(map(fields.verdict_is_given, roles.verdict))
        if roles.verdict and (plain or roles.value or roles.number or roles.commit or roles.description):
            return header
    return None


def guess_header(text: str) -> Header | None:
    """Names for the cells of a row, if it is one."""
    for delimiter in _DELIMITERS[:-1]:
        cells = split(text, delimiter)
        verdicts = [index for index, cell in enumerate(cells[:_MAX_COLUMNS]) if _is_verdict(cell)]
        if not verdicts:
            continue
        # A commit or a description may say `baseline` too.
        verdict = next((i for i in verdicts if fields.verdict(cells[i]) is not Status.BASELINE), verdicts[-1])
        names: list[str] = []
        for index, cell in enumerate(cells[:verdict]):
            numbers_follow = any(number(later) is not None for later in cells[index + 1 : verdict])
            name = _name_of(cell, numbers_follow)
            names.append(name if name and name not in names else f"column_{index + 1}")
        header = replace(_header(delimiter, [*names, "status", "description"]), written=False)
        if any(number(cells[names.index(name)]) is not None for name in header.roles.other):
            return header
    return None


def _header(delimiter: str, cells: list[str]) -> Header:
    names: list[str] = []
    for cell in cells:
        names.append(f"{cell}_{len(names) + 1}" if cell and cell in names else cell)
    while not names[-1] and len(names) > 1:
        names.pop()
    return Header(delimiter, tuple(names), roles_of(tuple(names)))


def _is_verdict(cell: str) -> bool:
    return bool(_VERDICT_WORD.fullmatch(cell))


def _name_of(cell: str, numbers_follow: bool) -> str | None:
    if _DATE.match(cell):
        return "timestamp"
    return "commit" if numbers_follow and _COMMIT.fullmatch(cell) else None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
