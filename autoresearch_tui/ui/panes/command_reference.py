from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import ClassVar

from autoresearch_tui.ui.keys import Action
from autoresearch_tui.ui.lines import Line, cell, fit, flow, hanging, hint, space, wrap
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

USAGE_WIDTH = 26
KEYS_WIDTH, COMMANDS_WIDTH = 74, 74


class CommandReference(Pane):
    KEY = "8"
    TITLE = "Command Reference"
    EXPLANATION: ClassVar = {
        "Keys": "What each key does in this dashboard. The palette offers the same by name.",
        "Commands": "What follows autoresearch-tui in a shell. Each one takes --help.",
        "Enlarged": "Describes each key and command.",
    }

    def __init__(self, view: View, groups: Mapping[str, Sequence[Action]]) -> None:
        super().__init__(view)
        self._groups = groups

    def note(self) -> Line:
        return [] if self.is_maximized else hint(self.KEY, "describe each")

    def draw(self, width: int, height: int) -> list[Line]:
        if self.is_maximized:
            return self._described(width)
        names = " ".join(usage.split()[0] for usage, _ in self.view.commands)
        keys = (
            hint(key.key_label, key.label) for group in self._groups.values() for key in group if key.label
        )
        return [*flow(keys, width, space(2)), *wrap(names, width)]

    def _described(self, width: int) -> list[Line]:
        keys: list[Line] = []
        for group, actions in self._groups.items():
            keys.append([(group, Tone.STRONG)])
            for action in actions:
                keys += hanging([(cell(action.key_label, 8), Tone.KEY)], action.purpose, width)
            keys.append([])
        if width < KEYS_WIDTH + COMMANDS_WIDTH:
            return keys + self._commands(width)
        pairs = zip_longest(keys, self._commands(width - KEYS_WIDTH), fillvalue=[space(0)])
        return [[*fit(left, KEYS_WIDTH), *right] for left, right in pairs]

    def _commands(self, width: int) -> list[Line]:
        lines: list[Line] = [[("autoresearch-tui COMMAND", Tone.STRONG)]]
        column = min(
            USAGE_WIDTH, width // 2, max((len(usage) + 2 for usage, _ in self.view.commands), default=0)
        )
        for usage, purpose in self.view.commands:
            if len(usage) < column:
                lines += hanging([(cell(usage, column), Tone.ACCENT)], purpose, width)
            else:
                lines += [*wrap(usage, width, Tone.ACCENT), *hanging([space(column)], purpose, width)]
        return lines
