"""For measure.py: lines of code, and how easy prose is to read."""

from __future__ import annotations

import ast
import re

# Strings come first, so that a comment's marks inside one are passed over.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_NOT_PROSE = re.compile(
    r"^(```|~~~).*?^\1|^(?: {4}|\t)(?! *[-*+] )[^\n]*|^ *(?:#|\||\.\. )[^\n]*|`[^`\n]*`|\]\([^)\n]*\)|<[^>\n]*>|\w+://\S+",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]+[\"')*_]*(?:\s|$)|\n\s*\n|\n *[-*+] ")
_WORD = re.compile(r"[a-z]+(?:['’][a-z]+)?")


def code_lines(path: str, text: str) -> int:
    """Blank lines, comments and docstrings are free, so that removing them is no gain."""
    if not path.endswith((".py", ".pyi")):
        code = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        return sum(bool(line.strip()) for line in code.split("\n"))
    documented: set[int] = set()
    for node in ast.walk(ast.parse(text, path)):
        if (
            isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Constant)
            and node.value.value is not ...
        ):
            documented.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    numbered = enumerate((line.strip() for line in text.split("\n")), 1)
    return sum(
        bool(line) and not line.startswith("#") and number not in documented for number, line in numbered
    )


def reading_ease(text: str) -> float | None:
    """Flesch's formula for English, without code, headings, tables and links."""
    sentences = [_WORD.findall(part) for part in _SENTENCE_END.split(_NOT_PROSE.sub("", text).lower())]
    words = [word for sentence in sentences for word in sentence]
    if not words:
        return None
    words_a_sentence = len(words) / sum(map(bool, sentences))
    return 206.835 - 1.015 * words_a_sentence - 84.6 * sum(map(_syllables, words)) / len(words)


def _syllables(word: str) -> int:
    spoken = re.sub(r"(?<![^aeiouy]l)e$|(?<![td])ed$|(?<![cgsxzh])es$", "", word)
    return max(1, len(re.findall(r"[aeiouy]+", spoken)))
