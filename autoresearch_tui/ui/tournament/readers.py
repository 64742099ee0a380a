"""The panes that hold the chosen pass's long texts."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from autoresearch_tui.text import counted, printable
from autoresearch_tui.ui.lines import DOT, Line, folded, hanging, joined, merged, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.tournament.panes import TournamentPane, TournamentView
from autoresearch_tui.workflows.autoreason.records import ORIGINAL, Ballot, read_text
from autoresearch_tui.workflows.autoreason.scoring import winner_of

_wrap = lru_cache(maxsize=64)(wrap)
Row = tuple[str, Line]
"""A sign, and one line of the document with a span for each word."""

_CONTEXT_LINES = 2
_MOST_WORDS_MATCHED = 4000
"""Matching is quadratic, and a longer passage is a rewrite anyway."""
_SIGN_TONES = {"-": Tone.BAD, "+": Tone.GOOD}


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


def diff_rows(before: str, after: str) -> list[Row]:
    old, new = (printable(text).expandtabs(4).splitlines() for text in (before, after))
    rows: list[Row] = []
    shown = 0
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        rows += _gap(group[0][1] - shown)
        shown = group[-1][2]
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                rows += [
                    (" ", [(word, Tone.MUTED) for word in _words(line)]) for line in old[old_from:old_to]
                ]
            else:
                rows += _changed(old[old_from:old_to], new[new_from:new_to])
    return [*rows, *_gap(len(old) - shown)] if rows else []


def wrapped(rows: list[Row], width: int) -> list[Line]:
    lines: list[Line] = []
    for sign, words in rows:
        text = merged((f" {word}" if at else word, tone) for at, (word, tone) in enumerate(words))
        lines += [
            [(f"{sign} ", _SIGN_TONES.get(sign, Tone.MUTED)), *line] for line in folded(text, width - 2)
        ]
    return lines


def _words(line: str) -> list[str]:
    return line.rstrip().split(" ")


def _gap(lines: int) -> list[Row]:
    return [("⋯", [(f"{counted(lines, 'line')} unchanged", Tone.MUTED)])] if lines > 0 else []


def _changed(old: list[str], new: list[str]) -> Iterator[Row]:
    old_words, new_words = ([word for line in side for word in _words(line)] for side in (old, new))
    blocks = []
    if max(len(old_words), len(new_words)) <= _MOST_WORDS_MATCHED:
        blocks = SequenceMatcher(None, old_words, new_words).get_matching_blocks()
    for side, (sign, lines, kept_tone) in enumerate((("-", old, Tone.MUTED), ("+", new, Tone.PLAIN))):
        kept = {block[side] + offset for block in blocks for offset in range(block.size)}
        start = 0
        for words in map(_words, lines):
            tones = (kept_tone if start + at in kept else _SIGN_TONES[sign] for at in range(len(words)))
            yield sign, list(zip(words, tones, strict=True))
            start += len(words)
