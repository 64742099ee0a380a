"""Finds a `tune:` comment on a line of any language, and the value that it marks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from autoresearch_tui.agents.tuning.spaces import (
    NUMBER,
    STRING,
    BadMarker,
    Choices,
    Range,
    is_quoted,
    is_whole,
    number,
    parse_space,
)

Span = tuple[int, int]

_OPENERS = r"<!--|/\*|\(\*|\{-|\{#|//|--|[#;%!']|\bREM\b"
# A comma or full stop leads a marker that follows other words of a comment.
_MARKER = re.compile(rf"({_OPENERS}|[,.])[-/*#;%!<]*\s*tune\s*:(?!:)", re.IGNORECASE)
_USUAL_COMMENT = r"(?<!\S)(?:#|//|--|/\*|<!--)(?!\S)"
_CLOSER = r"\*/|-->|\*\)|-\}|#\}|\s(?:#|//|--|;|%)\s"
_STRING = re.compile(rf"(?<![\w&<]')(?:(?<!\w)|(?=\")|(?<=\b[rbfuRBFU])){STRING}")
_NUMBER = re.compile(rf"(?:(?<![\w.)\]-])-|(?<![\w.])|(?<=\s-[A-Za-z])|(?<=\.\.)){NUMBER}(?!\.?[0-9])")
_ASSIGNS = re.compile(r"(?<![=!<>])[:?+]?=(?![=>])|<-|=>|(?<!:):(?=[\s\"'\d]|$)")
_NAME = r"[^\W\d][\w.-]*"
_NAME_RULES = tuple(
    re.compile(rule)
    for rule in (
        rf"#\s*define\s+({_NAME})",
        r"(?:^|[\s\"'])(--?[A-Za-z][\w.-]*)[\"',]*[\s=]*[\"']?$",
        rf"\bvar\s+({_NAME})\s+\w+\s*=[^=]*$",
        rf"\b(?:var|let|mut|const|val|static)\s+({_NAME})\s*:[^=]+=[^=]*$",
        rf"(?:^|[(,])\s*({_NAME})\s*:\s*[\w.]+(?:\[.*\])?(?:\s*\|\s*[\w.]+)*\s*=[^=]*$",
        rf".*(?<![\w.-])({_NAME})[\"'\]]*\s*(?:{_ASSIGNS.pattern})",
        rf".*(?<![\w.-])({_NAME})",
    )
)


@dataclass(frozen=True, slots=True)
class Marker:
    name: str
    """Empty where the line has no word to name the value by."""
    value: str
    span: Span
    space: Choices | Range


def read_marker(line: str) -> Marker | None:
    """The line's marker, or None if it has none that is in force. Raises BadMarker."""
    parts = _code_and_options(line)
    if parts is None:
        return None
    code, options = parts
    space = parse_space(options)
    start, end = _find_value(code, space)
    value = code[start:end]
    return Marker(_name(code[:start]), value, (start, end), _fitted(space, value))


def _masked(text: str) -> str:
    """The text with the inside of each string blanked out, so that only code and comments match."""
    return _STRING.sub(lambda found: found[0][0] + "_" * (len(found[0]) - 2) + found[0][-1], text)


def _code_and_options(line: str) -> tuple[str, str] | None:
    masked = _masked(line)
    marker = _MARKER.search(masked)
    if marker is None:
        return None
    lead, before = marker[1], masked[: marker.start()]
    if lead in ",.;":
        comment = re.search(_USUAL_COMMENT, before)
        if comment is None and lead != ";":
            return None
    else:
        comment = re.search(rf"^\s*(?:#|//)\s|\s#\s|(?<!\S){re.escape(lead)}(?![-=])", before)
    code = line[: comment.start() if comment else marker.start()].rstrip()
    closer = re.search(_CLOSER, masked[marker.end() :])
    options = line[marker.end() :][: closer.start() if closer else None].strip()
    if code:
        return re.sub(r"/\*.*?\*/", lambda found: " " * len(found[0]), code), options
    if comment is None and re.search(r",|\.\.", options):
        raise BadMarker("it stands alone, but belongs on the line of its value")
    return None  # Commented-out code, or prose.


def _find_value(code: str, space: Choices | Range) -> Span:
    if isinstance(space, Range) or space.numeric:
        numbers = {found.span(): number(found[0]) for found in _NUMBER.finditer(code)}
        listed = [span for span, value in numbers.items() if value is not None and space.allows(value)]
        spans = listed or [span for span, value in numbers.items() if value is not None]
    else:
        spans = list(_listed_words(code, space)) or _unlisted_words(code, space)
    if not spans:
        raise BadMarker("no value on this line fits it")
    for preferred in _preferences(code):
        spans = [span for span in spans if preferred(span)] or spans
    if len(spans) > 1:
        values = " or ".join(f"`{code[start:end]}`" for start, end in spans[:4])
        raise BadMarker(f"it could mean {values}, so give the value a line of its own")
    return spans[0]


def _preferences(code: str) -> Iterator[Callable[[Span], object]]:
    """What makes one of several fitting values the one that is meant, weightiest first."""
    yield lambda span: not re.match(r"[\"'\]]*(?:\s*=(?!=)|:\s)", code[span[1] :])  # No key.
    strings = [found.span() for found in _STRING.finditer(code)]
    yield lambda span: all(not a < span[0] < b or span == (a + 1, b - 1) for a, b in strings)
    if code.count("=") == 1:
        yield lambda span: re.fullmatch(r".*=\s*[\"']?\0[\"']?[;,]?", f"{code[: span[0]]}\0{code[span[1] :]}")


def _listed_words(code: str, space: Choices) -> Iterator[Span]:
    strings = [found.span() for found in _STRING.finditer(code)]
    whole = [(a, b) if space.with_quotes else (a + 1, b - 1) for a, b in strings]
    options = set(_fitted_to_quotes(space, code))
    if matches := [(a, b) for a, b in whole if code[a:b] in options]:
        yield from matches
        return
    words = [
        f"(?i:{option})" if option.lower() in ("true", "false") else re.escape(option)
        for option in sorted(options, key=len, reverse=True)
        if re.search(r"\w", option)
    ]
    if words:
        for found in re.finditer(rf"(?<![\w-])(?:{'|'.join(words)})(?![\w-]|\.\w)", code):
            yield found.span()


def _fitted_to_quotes(space: Choices, code: str) -> Iterator[str]:
    for option in space.options:
        yield option
        if space.with_quotes and is_quoted(option):
            yield from (f"{quote}{option[1:-1]}{quote}" for quote in "'\"" if quote in code)


def _unlisted_words(code: str, space: Choices) -> list[Span]:
    """Where the present value is none of the choices: a lone word or string that is assigned."""
    masked = _masked(code)
    assigned = rf"(?:{_ASSIGNS.pattern}|#\s*define\s+\w+\s)\s*({STRING}|[^\s,;()\[\]{{}}\"']+)"
    spans = [found.span(1) for found in re.finditer(rf"{assigned}(?=\s*(?:[,;)}}]|$))", masked)]
    spans = spans or [found.span() for found in _STRING.finditer(code)]
    return [(a + 1, b - 1) if is_quoted(code[a:b]) and not space.with_quotes else (a, b) for a, b in spans]


def _fitted(space: Choices | Range, value: str) -> Choices | Range:
    """The space, spelled as the value is: 0.5 makes `0..1` fractions, and `True` makes `false` `False`."""
    if isinstance(space, Range):
        return replace(space, whole=space.whole and is_whole(value))

    def spelled(option: str) -> str:
        if {value.lower(), option.lower()} <= {"true", "false"}:
            return (
                option.upper() if value.isupper() else option.title() if value.istitle() else option.lower()
            )
        same_string = is_quoted(option) and is_quoted(value) and option[1:-1] == value[1:-1]
        return value if same_string else option

    return replace(space, options=tuple(map(spelled, space.options)))


def _name(before: str) -> str:
    """What the code to the left of a value calls it."""
    for rule in _NAME_RULES:
        if found := rule.search(before):
            return found[1].rstrip(".-")
    return ""
