"""The bodies of the dialogs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.ui.lines import Line, cell, field, hanging, wrap
from autoresearch_tui.ui.live_lines import evidence
from autoresearch_tui.ui.theme import Tone

if TYPE_CHECKING:
    from autoresearch_tui.ui.detail.diff_rows import DiffRow


def explanation(figures: Mapping[str, str], width: int) -> list[Line]:
    column = max(map(len, figures)) + 2
    lines: list[Line] = []
    for name, meaning in figures.items():
        lines += [*hanging([(cell(name, column), Tone.ACCENT)], meaning, width), []]
    return lines[:-1]


def plan(budget: str, commands: Sequence[tuple[str, str]], context: str, width: int) -> list[Line]:
    """Commands are shown whole, never cut: the user is asked to trust them."""
    lines = [*hanging(field("Budget"), budget, width), []]
    for label, command in commands:
        lines += hanging(field(label.capitalize()), visible(command), width, Tone.ACCENT)
    told = [[("What the agent is told", Tone.STRONG)], *wrap(context, width, Tone.MUTED)]
    return [*lines, [], *told] if commands else lines + told


def waiting_keep(live: LiveState, change: Sequence["DiffRow"], width: int) -> list[Line]:
    whole = (line for row in change for line in row.lines(width))
    return [*wrap(live.detail, width), *evidence(live, width), [], *whole]


def visible(command: str) -> str:
    """Spells out control characters, which could otherwise hide a part of the command."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in command)
