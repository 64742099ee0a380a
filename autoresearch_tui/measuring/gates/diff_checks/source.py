"""Source code as lines without comments, and a change to it. One rough reading serves every language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')"""
_HASH_COMMENTS = re.compile(rf"(?P<comment>^[ \t]*{_TRIPLE}|(?<![^\s;])#.*)|{_TRIPLE}|{STRING}", re.MULTILINE)
_SLASH_COMMENTS = re.compile(
    rf"(?P<comment>(?<![\\:])//.*|(?<![\\\[])/\*(?s:.*?)(?:\*/|\Z))|{STRING}|`[^`\n]*`"
)
_HASH_SUFFIXES = re.compile(r"\.(?:pyx?|pth|sh|bash|zsh|rb|pl|awk|mk)")
_SLASH_SUFFIXES = re.compile(r"\.(?:[cm]?[jt]sx?|[ch](?:pp|xx)?|cc|cu|go|rs|java|kt|cs|swift|zig|php)")
_DEFINITION = re.compile(
    r"\b(?:def|function\*?|fn|func(?: \([^)]*\))?) +(\w+)"
    r"|\b(\w++) *= *(?:async *)?(?:function\b|(?:\([^()]*\)|\w+) *=>)"
    r"|^\s*(?:[\w:<>*&]+ +)*+[*&]*(?!(?:if|for|while|switch|catch)\b)(\w+)\([^;()]*\) *\{"
    r"|^(?:[\w:<>*&]+ +)++[*&]*(\w+)\([^;()]*\)$"
)
_CALL = re.compile(r"\b([A-Za-z_]\w*+)\(")
_ASSIGNMENT = re.compile(
    r"\s*(?:(?:[\w:]+ +)*?)([A-Za-z_][\w.]*+(?:, *\w+)*+)(?:: *[\w\[\]]+)? *(?:[-+*/:]|//)?=(?!=)(.*)"
)
_LONGEST_LINE = 1000


class CodeLine(NamedTuple):
    number: int
    code: str
    function: str
    """The innermost function around it, going by indentation."""

    @property
    def calls(self) -> set[str]:
        return set(_CALL.findall(self.code)) - {self.defines}

    @property
    def defines(self) -> str:
        found = _DEFINITION.search(self.code)
        return "".join(found.groups("")) if found else ""

    @property
    def names(self) -> set[str]:
        return names_in(self.code)

    @property
    def assigns(self) -> tuple[set[str], str]:
        """The names, and what they are given."""
        found = _ASSIGNMENT.match(self.code)
        return (
            ({name.strip().rpartition(".")[2] for name in found[1].split(",")}, found[2])
            if found
            else (set(), "")
        )

    @property
    def bare(self) -> str:
        """What stays the same when a line is only moved or laid out anew."""
        return "".join(self.code.split())


def names_in(code: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", code))


def is_code(path: str) -> bool:
    """A file without a suffix may be a script."""
    suffix = PurePosixPath(path).suffix
    return not suffix or bool(_HASH_SUFFIXES.fullmatch(suffix) or _SLASH_SUFFIXES.fullmatch(suffix))


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[CodeLine]:
        """Those that hold code."""
        slashes = _SLASH_SUFFIXES.fullmatch(PurePosixPath(self.path).suffix)
        code = (_SLASH_COMMENTS if slashes else _HASH_COMMENTS).sub(
            lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], self.text
        )
        return list(_lines(code))

    @cached_property
    def code(self) -> str:
        return "\n".join(line.code for line in self.lines)


def _lines(code: str) -> Iterator[CodeLine]:
    around: list[tuple[int, str]] = []
    for number, whole in enumerate(code.split("\n"), 1):
        text = whole[:_LONGEST_LINE].rstrip()
        if not text:
            continue
        indent = len(text) - len(text.lstrip())
        while around and indent <= around[-1][0] and text.lstrip()[0] not in "{)#":
            around.pop()
        if name := CodeLine(number, text, "").defines:
            around.append((indent, name))
        yield CodeLine(number, text, around[-1][1] if around else "")


@dataclass(frozen=True)
class Change:
    old: SourceFile
    new: SourceFile

    @property
    def path(self) -> str:
        return self.new.path

    @cached_property
    def added(self) -> list[CodeLine]:
        """Not those that only moved within their function."""
        return _without(self.new.lines, self.old.lines)

    @cached_property
    def removed(self) -> list[CodeLine]:
        return _without(self.old.lines, self.new.lines)


def _without(lines: list[CodeLine], others: list[CodeLine]) -> list[CodeLine]:
    spare: dict[tuple[str, str], int] = {}
    for line in others:
        spare[line.function, line.bare] = spare.get((line.function, line.bare), 0) + 1
    left = []
    for line in lines:
        spare[line.function, line.bare] = count = spare.get((line.function, line.bare), 0) - 1
        if count < 0:
            left.append(line)
    return left


@dataclass(frozen=True)
class Yardstick:
    """How a change is measured."""

    sources: tuple[SourceFile, ...]
    """The benchmark's code, as it was before the change."""
    metric: str = ""
    results_file: str = ""
    holdout_files: tuple[str, ...] = ()

    @cached_property
    def code(self) -> str:
        return "\n".join(source.code for source in self.sources)

    def includes(self, path: str) -> bool:
        return any(source.path == path for source in self.sources)

    def apart_from(self, path: str) -> list[SourceFile]:
        return [source for source in self.sources if source.path != path]
