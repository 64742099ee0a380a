from typing import ClassVar

from autoresearch_tui.ui.actions import LISTED_ACTIONS
from autoresearch_tui.ui.lines import Line, cell, flow, hanging, hint, space, wrap
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone

USAGE_WIDTH = 34


class CommandReference(Pane):
    KEY = "8"
    TITLE = "Command Reference"
    EXPLANATION: ClassVar = {
        "Keys": "What each key does in this dashboard. The palette offers the same by name.",
        "Commands": "What follows autoresearch-tui in a shell. Each one takes --help.",
        "Enlarged": "Describes each key and command.",
    }

    def note(self) -> Line:
        return [] if self.is_maximized else hint(self.KEY, "describe each")

    def draw(self, width: int, height: int) -> list[Line]:
        if self.is_maximized:
            return self._described(width)
        names = " ".join(usage.split()[0] for usage, _ in self.view.commands)
        keys = (hint(action.key_label, action.label) for action in LISTED_ACTIONS)
        return [*flow(keys, width, space(2)), *wrap(names, width)]

    def _described(self, width: int) -> list[Line]:
        lines: list[Line] = [[("Keys", Tone.STRONG)]]
        for action in LISTED_ACTIONS:
            lines += hanging([(cell(action.key_label, 8), Tone.KEY)], action.purpose, width)
        lines += [[], [("autoresearch-tui COMMAND", Tone.STRONG)]]
        column = min(
            USAGE_WIDTH, width // 2, max((len(usage) + 2 for usage, _ in self.view.commands), default=0)
        )
        for usage, purpose in self.view.commands:
            if len(usage) < column:
                lines += hanging([(cell(usage, column), Tone.ACCENT)], purpose, width)
            else:
                lines += [*wrap(usage, width, Tone.ACCENT), *hanging([space(column)], purpose, width)]
        return lines
