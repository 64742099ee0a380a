"""Turns a diff into rows to read: syntax in colour, and the words that changed picked out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from rich.syntax import Syntax

from autoresearch_tui.analysis.commit_diff import CommitDiff, DiffLine, FileDiff
from autoresearch_tui.text import counted, one_line, printable
from autoresearch_tui.ui.lines import Line, folded, merged, space, width_of
from autoresearch_tui.ui.theme import Tone

LONGEST_LINE = 2000
LONGEST_COLOURED = 300
_WORD = re.compile(r"\w+|\s+|.")
_SIGNS = {"+": Tone.GOOD, "-": Tone.BAD, " ": Tone.FAINT}
_TOKENS = {
    "Token.Comment": Tone.MUTED,
    "Token.Literal.String.Doc": Tone.MUTED,
    "Token.Keyword": Tone.ACCENT,
    "Token.Operator.Word": Tone.ACCENT,
    "Token.Name.Tag": Tone.ACCENT,
    "Token.Name.Function": Tone.STRONG,
    "Token.Name.Class": Tone.STRONG,
    "Token.Literal": Tone.WARNING,
}


@dataclass(frozen=True)
class DiffRow:
    text: Line
    margin: Line = field(default_factory=list)
    sign: str = ""
    """`+` or `-` tints the row."""
    heading: bool = False

    def lines(self, width: int) -> list[Line]:
        indent = width_of(self.margin)
        first, *rest = folded(self.text, width - indent, code=bool(self.margin or self.text[1:]))
        return [[*self.margin, *first], *([space(indent), *line] for line in rest)]


def diff_rows(diff: CommitDiff) -> list[DiffRow]:
    """A diff of several commits has no first line of its own."""
    rows = [DiffRow([(diff.commit[:10] + "  ", Tone.ACCENT), (one_line(diff.subject), Tone.MUTED)])]
    if not diff.files:
        rows += [
            DiffRow([]),
            DiffRow([(f"This {'commit ' * bool(diff.commit)}changes no file.", Tone.MUTED)]),
        ]
    for file in diff.files:
        rows += [DiffRow([]), _heading(file), *_file_rows(file)]
    if diff.more_files:
        rest = f"And {counted(diff.more_files, 'more file')}" + (
            diff.commit and f": git show {diff.commit[:10]}"
        )
        rows += [DiffRow([]), DiffRow([(rest, Tone.MUTED)])]
    return rows if diff.commit else rows[2:]


def _heading(file: FileDiff) -> DiffRow:
    return DiffRow(
        [
            (one_line(file.path), Tone.STRONG),
            (f"  +{file.added:,}" if file.added else "", Tone.GOOD),
            (f"  −{file.removed:,}" if file.removed else "", Tone.BAD),
            (f"  {file.note}" if file.note else "", Tone.MUTED),
        ],
        heading=True,
    )


def _file_rows(file: FileDiff) -> Iterator[DiffRow]:
    colour = _colourer(file.path)
    digits = len(str(max((line.number for line in file.lines), default=0)))
    partners = _partners(file.lines)
    for index, line in enumerate(file.lines):
        text = _shown(line.text)
        if line.sign == "@":
            if line.number > 1:
                yield DiffRow([(text, Tone.MUTED)], [("┄" * digits, Tone.FAINT), space(3)])
            continue
        tones = colour(text)
        if index in partners and len(text) <= LONGEST_COLOURED:
            for start, end in _changed(text, _shown(partners[index])[:LONGEST_COLOURED]):
                tones[start:end] = [Tone.HEADLINE if line.sign == "+" else Tone.BAD] * (end - start)
        margin: Line = [(f"{line.number:>{digits}} ", Tone.MUTED), (f"{line.sign} ", _SIGNS[line.sign])]
        yield DiffRow(merged(zip(text, tones, strict=True)), margin, line.sign)


def _shown(text: str) -> str:
    """Escapes in code are marked, not dropped: they are a part of the change."""
    cut = text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE] + "…"
    return printable(re.sub("[\x1b\r\u2028\u2029]", "\ufffd", cut)).expandtabs(4)


def _colourer(path: str) -> Callable[[str], list[Tone]]:
    """Gives a tone for each character. Line by line, since a hunk may begin inside a string."""
    lexer = Syntax("", Syntax.guess_lexer(path)).lexer

    def colour(text: str) -> list[Tone]:
        tones = [Tone.PLAIN] * len(text)
        if lexer and len(text) <= LONGEST_COLOURED:
            for start, token, piece in lexer.get_tokens_unprocessed(text + "\n"):
                name = str(token)
                tone = next((tone for kind, tone in _TOKENS.items() if name.startswith(kind)), Tone.PLAIN)
                tones[start : start + len(piece)] = [tone] * len(piece)
        return tones[: len(text)]

    return colour


def _partners(lines: list[DiffLine]) -> dict[int, str]:
    """For each line of a block that replaces as many lines, the text of its counterpart."""
    partners = {}
    for block in re.finditer(r"(-+)(\++)", "".join(line.sign for line in lines)):
        if (size := len(block[1])) == len(block[2]):
            for old in range(*block.span(1)):
                partners[old], partners[old + size] = lines[old + size].text, lines[old].text
    return partners


def _changed(text: str, other: str) -> Iterator[tuple[int, int]]:
    """The stretches of `text` that `other` lacks; none if the two have little in common."""
    words = _WORD.findall(text)
    matcher = SequenceMatcher(None, words, _WORD.findall(other))
    if matcher.ratio() >= 0.5:
        for kind, first, last, _, _ in matcher.get_opcodes():
            if kind != "equal":
                yield len("".join(words[:first])), len("".join(words[:last]))
