from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import ClassVar

from autoresearch_tui.phases import Phase
from autoresearch_tui.ui.history_rows import secondary_metrics
from autoresearch_tui.ui.keys import Action
from autoresearch_tui.ui.lines import Line, cell, fit, flow, hanging, hint, space, wrap
from autoresearch_tui.ui.milestones import has_keeps
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

USAGE_WIDTH = 26
KEYS_WIDTH, COMMANDS_WIDTH = 74, 74


class CommandReference(Pane):
    KEY = "8"
    TITLE = "Command Reference"
    EXPLANATION: ClassVar = {
        "Keys": "Those that work on this log now. The palette offers every key by name.",
        "Commands": "What follows autoresearch-tui in a shell. Each one takes --help.",
        "Enlarged": "Describes each key and command.",
    }

    def __init__(self, view: View, groups: Mapping[str, Sequence[Action]]) -> None:
        super().__init__(view)
        self._groups = groups
        self.idle: set[str] = set()
        """The names of the actions for which the layout or the chart has no use."""

    def note(self) -> Line:
        return [] if self.is_maximized else hint(self.KEY, "describe each")

    def draw(self, width: int, height: int) -> list[Line]:
        if self.is_maximized:
            return self._described(width)
        names = " ".join(usage.split()[0] for usage, _ in self.view.commands)
        groups = sorted(self._working().items(), key=lambda group: "history" not in group[0])
        keys = (hint(key.key_label, key.label) for _, group in groups for key in group if key.label)
        lines = flow(keys, width, space(2))
        if len(lines) > height:
            return lines[:height]
        return [*lines, *wrap(f"In a shell: {names}", width, Tone.MUTED, most=height - len(lines))]

    def _working(self) -> dict[str, list[Action]]:
        session, segment = self.view.session, self.view.session.segment
        live, is_ours = session.live, session.source.log == session.source.files.log
        is_steerable = bool(live or (is_ours and session.source.files.folder.is_dir()))
        works = {
            "s": is_ours and not live and not self.view.security,
            **dict.fromkeys("tiwc", is_steerable),
            **dict.fromkeys("xbo", live),
            "v": live.phase == Phase.ASKING if live else has_keeps(self.view.session),
            "u": is_steerable and segment.config.ours and segment.verdicts.kept,
            "F": is_steerable and segment.config.ours,
            "H": not segment.profile.is_empty,
            **dict.fromkeys(("enter", *"/hSCP←→+-aL"), session.total_runs),
            **dict.fromkeys("m%", secondary_metrics(segment)),
            "E": self.view.among_projects,
            "I": not session.is_ours,
            "r": segment.paired,
            "l": self.view.log_count > 1,
        }
        return {
            name: [
                action
                for action in group
                if works.get(action.key_label, True) and action.name not in self.idle
            ]
            for name, group in self._groups.items()
        }

    def _described(self, width: int) -> list[Line]:
        keys: list[Line] = []
        for group, actions in self._working().items():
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
