"""The panes that hold the chosen pass's long texts."""

from functools import lru_cache

from autoresearch_tui.ui.lines import DOT, Line, hanging, joined, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.tournament.panes import TournamentPane
from autoresearch_tui.ui.tournament.prose_diff import diff_rows, wrapped
from autoresearch_tui.ui.tournament.view import TournamentView
from autoresearch_tui.workflows.autoreason.records import ORIGINAL, Ballot, read_text
from autoresearch_tui.workflows.autoreason.scoring import winner_of

_wrap = lru_cache(maxsize=64)(wrap)


@lru_cache(maxsize=8)
def _diff(before: str, after: str, width: int) -> list[Line]:
    return wrapped(diff_rows(before, after), width) or [[("No difference.", Tone.MUTED)]]


class TextPane(TournamentPane):
    """Starts from the top whenever it turns to another text."""

    _shown = ""

    def show(self, view: TournamentView) -> None:
        super().show(view)
        if self._shown != self.heading():
            self._shown = self.heading()
            self.scroll_home(animate=False)

    def heading(self) -> str:
        return f"{self.TITLE} · {f'pass {self.view.row + 1}' if self.view.chosen else 'result'}"


class Changes(TextPane):
    KEY, TITLE = "3", "Changes"
    other_challenger = False
    whole_text = False

    def _version(self) -> str:
        """The winner or, where the incumbent stayed, the challenger that came closest."""
        played = self.view.chosen
        first = "B"
        if played and played.winner:
            by_points = winner_of({"B": 0, "AB": 0} | played.scores, barred=["A"])
            first = by_points if played.winner == "A" else played.winner
        return ("AB" if first == "B" else "B") if self.other_challenger else first

    def heading(self) -> str:
        played, version = self.view.chosen, self._version()
        if played is None:
            return f"{self.TITLE} · the result{', whole' if self.whole_text else ' against the original'}"
        fate = "" if not played.winner else " (won)" if version == played.winner else " (lost)"
        return f"{super().heading()} · {version}{fate}{', whole' if self.whole_text else ' against A'}"

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        if view.chosen:
            before, after = view.text("A"), view.text(self._version())
        else:
            before, after = read_text(view.folder / ORIGINAL), view.text("winner", len(view.record.winners))
        if not after:
            return [[("Not written yet.", Tone.MUTED)]]
        return _wrap(after, width) if self.whole_text else _diff(before, after, width)


class Critique(TextPane):
    KEY, TITLE = "4", "Critique"

    def _number(self) -> int:
        """Beside the result stands what the last critic still found."""
        return self.view.row + 1 if self.view.chosen else max(len(self.view.record.winners), 1)

    def heading(self) -> str:
        return f"{self.TITLE} · pass {self._number()}"

    def draw(self, width: int, height: int) -> list[Line]:
        return _wrap(self.view.text("critique", self._number()), width) or [
            [("Not written yet.", Tone.MUTED)]
        ]


class Ballots(TextPane):
    KEY, TITLE = "5", "Ballots"

    def draw(self, width: int, height: int) -> list[Line]:
        played = self.view.chosen
        vote = played or self.view.record.comparison
        if not vote or not vote.ballots:
            said = "No ballot yet." if vote else "`--final-judges 7` compares the result with the original."
            return wrap(said, width, Tone.MUTED)
        lines = [_tally(ballot, vote.winner) for ballot in vote.ballots]
        if played:
            lines += hanging([("* ", Tone.WARNING)], played.ruling, width) if played.ruling else []
            for version, findings in played.findings.items():
                for finding in findings:
                    lines += hanging([(f"! {version}: ", Tone.WARNING)], finding, width)
        for ballot in vote.ballots:
            key = ", ".join(f"{label} is {version}" for label, version in ballot.labels.items())
            lines += [[], [(f"Judge {ballot.judge}", Tone.STRONG), DOT, (key, Tone.ACCENT)]]
            lines += wrap(ballot.problem, width, Tone.BAD) + _wrap(ballot.reply, width, Tone.MUTED)
        return lines


def _tally(ballot: Ballot, winner: str | None) -> Line:
    places: list[Line] = [
        [(name, Tone.HEADLINE if name == winner else Tone.PLAIN)] for name in ballot.ranking or ()
    ]
    order = joined(places, (" > ", Tone.MUTED)) or [("× not counted", Tone.BAD)]
    return [(f"Judge {ballot.judge:<3}", Tone.MUTED), *order]
