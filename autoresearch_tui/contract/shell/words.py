"""Works out shell words, as far as that is possible without running anything, and which are options."""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence

from tree_sitter import Node

# Two characters that no command holds stand for text that cannot be known.
UNKNOWN = "\ue000"
DOWNLOADED = "\ue001"

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_WORDS = 1000
_LONGEST_VALUE = 1 << 20
SUBSTITUTIONS = ("command_substitution", "process_substitution")


class TooComplex(Exception):
    """Following the command would take unreasonable time or memory."""


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class Words:
    def __init__(self, variables: Mapping[str, str], substitute: Callable[[Node], str]) -> None:
        self._variables, self._substitute = variables, substitute

    def fields(self, node: Node) -> list[str]:
        """The arguments that one word turns into."""
        value = self.value(node)
        if node.type in ("simple_expansion", "expansion", "command_substitution"):
            return value.split()
        if node.type == "concatenation" and any(child.text == b"{" for child in node.children):
            return _without_braces(value)
        return [value]

    def value(self, node: Node) -> str:
        value = self._unquoted(node)
        if len(value) > _LONGEST_VALUE:
            raise TooComplex
        if node.text and node.text.startswith(b"~"):
            user, slash, rest = value.partition("/")
            home = self._variables["PWD" if user == "~+" else "HOME"]
            return (home if user in ("~", "~+") else f"{home}/../{user[1:]}") + slash + rest
        return value

    def _unquoted(self, node: Node) -> str:
        match node.type:
            case "raw_string":
                return source(node)[1:-1]
            case "ansi_c_string":
                return _without_c_escapes(source(node)[2:-1])
            case "string":
                return self.interpolated(node)[1:].removesuffix('"')
            case "concatenation" | "translated_string":
                return "".join(map(self._unquoted, node.children))
            case "simple_expansion" | "expansion":
                return self._expansion(node)
            case kind if kind in SUBSTITUTIONS:
                return self._substitute(node)
            case _ if node.named_children:  # Arithmetic, arrays and the like, which may still run commands.
                for child in node.named_children:
                    self._unquoted(child)
                return UNKNOWN
        return re.sub(r"\\(.)", r"\1", source(node).replace("\\\n", ""))

    def interpolated(self, node: Node) -> str:
        """Text in double quotes or in a here-document, with its expansions filled in."""
        text, position, parts = node.text or b"", 0, []
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                # The grammar counts white space before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                parts += [_literal(text[position:start]), self._unquoted(child)]
                position = child.end_byte - node.start_byte
        return "".join([*parts, _literal(text[position:])])

    def _expansion(self, node: Node) -> str:
        name, *rest = node.named_children or [node]
        operators = [source(operator) for operator in node.children_by_field_name("operator")]
        operand = "".join(map(self.value, rest))
        value = self._variables.get(source(name))
        if operators in ([":-"], ["-"], [":="], ["="]):
            return value or operand
        return value if value is not None and operators in ([], [":?"], ["?"]) else UNKNOWN


def _literal(text: bytes) -> str:
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", text.decode(errors="replace"))


def _without_c_escapes(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return codecs.decode(escape[0], "unicode_escape")

    return re.sub(r"""\\(?:x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|[nt\\'"])""", character, text)


def _without_braces(word: str) -> list[str]:
    done, waiting = [], [word]
    while waiting:
        word = waiting.pop()
        if braces := _BRACES.search(word):
            choices = reversed(braces[1].split(","))
            waiting += [word[: braces.start()] + choice + word[braces.end() :] for choice in choices]
        else:
            done.append(word)
        if len(done) + len(waiting) > _MOST_WORDS:
            raise TooComplex
    return done


class Arguments:
    def __init__(self, words: Sequence[str], valued: str = "", *, options_first: bool = False) -> None:
        """`valued` lists the options that take a value. With `options_first`, an operand ends the options."""
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append((name, next(rest, "") if name in takes_value and not equals else value))
            elif word.startswith("-") and word != "-":
                for end, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[end:] or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))
            else:
                self.operands += [word, *rest] if options_first else [word]

    def values(self, names: str) -> list[str]:
        """Of the options with these names. A long name may be abbreviated, as git and GNU tools allow."""
        wanted = names.split()
        return [
            value
            for option, value in self.options
            if option in wanted or (len(option) > 2 and any(name.startswith(option) for name in wanted))
        ]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
