"""A diff for prose: wrapped, with the changed words of each changed passage picked out."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from autoresearch_tui.text import counted, printable
from autoresearch_tui.ui.lines import Line, folded, merged
from autoresearch_tui.ui.theme import Tone

Row = tuple[str, Line]
"""A sign, and one line of the document with a span for each word."""

_CONTEXT_LINES = 2
_MOST_WORDS_MATCHED = 4000
"""Matching is quadratic, and a longer passage is a rewrite anyway."""
_SIGN_TONES = {"-": Tone.BAD, "+": Tone.GOOD}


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
